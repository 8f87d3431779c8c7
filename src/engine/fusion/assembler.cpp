#include "engine/fusion/assembler.hpp"

#include <algorithm>
#include <map>

#include "engine/fusion/coverage.hpp"

namespace usmarray::fusion {
namespace {

using core::Function;
using kernels::Action;
using kernels::function_instruction;
using kernels::Instruction;
using kernels::Reducer;
using kernels::widened;
using Form = Formula::Form;

/// An instruction that only moves elements of `dtype`.
Instruction moving(Action action, DType dtype) {
  return {action, core::carrier_dtype(dtype), core::carrier_dtype(dtype)};
}

/// An element of `dtype` as the constant of a step.
std::uint64_t repeated(const core::Value& value, DType dtype) {
  std::uint64_t bits = value.words[0];
  for (int filled = 8 * itemsize(dtype); filled < 64; filled *= 2) bits |= bits << filled;
  return bits;
}

/// Emits each value when it is first needed, which keeps few of them alive at a time. Equal steps are emitted
/// once.
class Assembler {
 public:
  Assembler(const Graph& graph, const std::vector<NodeId>& nodes, const std::vector<NodeId>& results)
      : graph_{graph}, nodes_{nodes}, results_{results} {}

  std::optional<Assembly> assemble() {
    std::map<int, Term> totals;  // by operand
    for (int operand = 0; operand < std::ssize(results_); ++operand) {
      if (!result(operand).aggregate()) continue;
      const Monoid monoid = monoid_for(graph_, result(operand));
      totals[operand] = append(moving(Action::cast, monoid.dtype), {constant_term, no_term, no_term});
      drafts_.back().constant = repeated(monoid.identity, monoid.dtype);
    }
    const int loop_begin = length();
    for (int operand = 0; operand < std::ssize(results_); ++operand) {
      const Node& node = result(operand);
      if (node.aggregate()) {
        accumulate(node, totals[operand]);
        continue;
      }
      for (const NodeId user : users_of_destination(node)) term(graph_.nodes[user].output);
      store(operand, term(node.output));
    }
    const int loop_end = length();
    for (const auto [operand, total] : totals) {
      const Node& node = result(operand);
      store(operand, cast(total, monoid_for(graph_, node).dtype, stored_dtype(graph_, node)));
    }

    std::optional<kernels::Bytecode> code = allocate_slots(drafts_);
    if (!code) return std::nullopt;
    code->loop_begin = loop_begin;
    code->loop_end = loop_end;
    return Assembly{std::move(*code), std::move(inputs_), std::move(bindings_)};
  }

 private:
  using Terms = std::array<Term, 3>;

  /// An input of a node: a term, or else a scalar.
  struct Argument {
    Term term;
    ValueId scalar = none;
  };

  const Node& result(int operand) const { return graph_.nodes[results_[operand]]; }
  int length() const { return static_cast<int>(drafts_.size()); }
  bool is_computed(ValueId value) const {
    return std::ranges::binary_search(nodes_, graph_.values[value].producer);
  }

  /// The elementwise nodes of this program that use what `node` overwrites. Reductions come in their order.
  std::vector<NodeId> users_of_destination(const Node& node) const {
    std::vector<NodeId> users;
    std::ranges::set_intersection(node.after_or_with, nodes_, std::back_inserter(users));
    std::erase_if(users, [&](NodeId id) { return graph_.nodes[id].aggregate(); });
    return users;
  }

  Term append(const Instruction& instruction, const Terms& terms) {
    drafts_.push_back({kernels::opcode_of(instruction), terms});
    return length() - 1;
  }

  /// A step whose result depends on nothing but its terms and `constant`.
  Term emit(const Instruction& instruction, const Terms& terms, Binding constant = {}) {
    const auto [known, is_new] = emitted_.try_emplace(
        {kernels::opcode_of(instruction), terms, constant.scalar, constant.given, constant.read}, length());
    if (!is_new) return known->second;
    constant.step = length();
    if (constant.scalar != none) bindings_.push_back(constant);
    return append(instruction, terms);
  }

  Term emit(const Instruction& instruction, Term a, Term b = no_term) {
    return emit(instruction, Terms{a, b, no_term});
  }

  /// Of `a` and `b`, one may be a scalar.
  Term emit(const Formula& formula, const Instruction& instruction, Argument a, Argument b,
            Term condition = no_term) {
    const DType dtype = arithmetic_dtype(formula.dtype);
    if (a.scalar != none && b.scalar != none) a = {emit(formula, moving(Action::cast, dtype), a, {no_term})};
    return emit(instruction, {a.term, b.term, condition},
                {std::max(a.scalar, b.scalar), formula.dtype, dtype});
  }

  void store(int operand, Term value) {
    append(moving(Action::store, stored_dtype(graph_, result(operand))), {value, no_term, no_term});
    drafts_.back().operand = operand;
  }

  Term load(ValueId value) {
    const Term loaded = append(moving(Action::load, graph_.dtype(value)), {no_term, no_term, no_term});
    drafts_.back().operand = static_cast<int>(results_.size() + inputs_.size());
    inputs_.push_back(value);
    return loaded;
  }

  /// By way of the casts that there are instructions for, and with the roundings of the eager kernels.
  Term cast(Term value, DType from, DType to) {
    const auto by_way_of = [&](DType between) { return cast(cast(value, from, between), between, to); };
    if (core::same_bits(from, to)) return value;
    if (itemsize(from) < 4) return cast(emit({Action::cast, from, widened(from)}, value), widened(from), to);
    if (to == bool_) return emit(function_instruction(Function::not_equal, from), value, constant_term);
    if (is_half(to))
      return kind(from) == Kind::real ? emit({Action::cast, from, to}, value) : by_way_of(float32);
    if (itemsize(to) < 4)
      return emit({Action::cast, uint32, core::modular_dtype(to)}, cast(value, from, uint32));
    const bool saturates = kind(from) == Kind::real && to == int64;
    return emit({Action::cast, from, saturates ? to : core::modular_dtype(to)}, value);
  }

  Term term(ValueId value) { return term(value, graph_.dtype(value)); }

  Term term(ValueId value, DType dtype) {
    if (const auto known = terms_.find({value, dtype}); known != terms_.end()) return known->second;
    const DType own = graph_.dtype(value);
    const Term made = dtype != own         ? cast(term(value), own, dtype)
                      : is_computed(value) ? compute(graph_.values[value].producer)
                                           : load(value);
    return terms_[{value, dtype}] = made;
  }

  Term copy(NodeId id, ValueId source, DType dtype) {
    if (!graph_.values[source].dtype)
      return emit(moving(Action::cast, dtype), {constant_term, no_term, no_term}, {source, dtype, dtype});
    // A CPU loads by pointing at the memory, so a copy that has to outlast a store there takes a step.
    const bool is_overwritten = std::ranges::any_of(results_, [&](NodeId result) {
      return std::ranges::binary_search(graph_.nodes[result].after_or_with, id);
    });
    return is_overwritten ? emit(moving(Action::cast, dtype), term(source, dtype)) : term(source, dtype);
  }

  Term compute(NodeId id) {
    const Node& node = graph_.nodes[id];
    const Formula& formula = *node.formula();
    if (formula.form == Form::cast) return copy(id, node.inputs[0], formula.result);

    const DType dtype = arithmetic_dtype(formula.dtype);
    std::array<Argument, 3> in{{{no_term}, {no_term}, {no_term}}};
    // Loads come last, so that they do not occupy slots while the other operands are computed.
    for (const bool computed : {true, false}) {
      for (int i = 0; const ValueId input : node.inputs) {
        if (!graph_.values[input].dtype) {
          in[i] = {constant_term, input};
        } else if (is_computed(input) == computed) {
          in[i] = {term(input, formula.form == Form::where && i == 0 ? bool_ : dtype)};
        }
        ++i;
      }
    }
    const auto apply = [&](Function function, Argument a, Argument b) {
      return emit(formula, function_instruction(function, dtype), a, b);
    };
    const DType bits = dtype == bool_ ? dtype : core::carrier_dtype(dtype);
    const Term value = formula.form == Form::where
                           ? emit(formula, {Action::select, bits, bits}, in[1], in[2], in[0].term)
                       : formula.form == Form::clip
                           ? apply(Function::minimum, {apply(Function::maximum, in[0], in[1])}, in[2])
                           : apply(formula.function, in[0], in[1]);
    return cast(value, arithmetic_dtype(formula.result), formula.result);
  }

  void accumulate(const Node& node, Term total) {
    const Monoid monoid = monoid_for(graph_, node);
    const Term value = node.aggregate()->reducer == Reducer::count_nonzero
                           ? cast(term(node.inputs[0], bool_), bool_, monoid.dtype)
                           : term(node.inputs[0], monoid.dtype);
    append(function_instruction(monoid.function, monoid.dtype), {value, total, no_term});
    drafts_.back().accumulates = true;
  }

  const Graph& graph_;
  const std::vector<NodeId>& nodes_;
  const std::vector<NodeId>& results_;
  std::vector<Draft> drafts_;
  std::map<std::pair<ValueId, DType>, Term> terms_;
  std::map<std::tuple<kernels::Opcode, Terms, ValueId, DType, DType>, Term> emitted_;
  std::vector<ValueId> inputs_;
  std::vector<Binding> bindings_;
};

}  // namespace

kernels::Bytecode Assembly::bind(const Frame& frame) const {
  kernels::Bytecode bound = code;
  for (const Binding& binding : bindings) {
    const auto& scalar = std::get<Scalar>(frame.values[binding.scalar]);
    const DType own = scalar.dtype().value_or(binding.given);
    const core::Value value = core::cast(core::encode("fuse", scalar, own), own, binding.read);
    bound.steps[binding.step].constant = repeated(value, binding.read);
  }
  return bound;
}

std::optional<Assembly> assemble(const Graph& graph, const std::vector<NodeId>& nodes,
                                 const std::vector<NodeId>& results) {
  return Assembler{graph, nodes, results}.assemble();
}

}  // namespace usmarray::fusion
