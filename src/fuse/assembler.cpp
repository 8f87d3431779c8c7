#include "fuse/assembler.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "core/value.hpp"
#include "fuse/slots.hpp"

namespace usmarray::fusion {
namespace {

using core::Function;
using kernels::Action;
using kernels::function_instruction;
using kernels::Instruction;
using kernels::Reducer;
using kernels::widened;
using Form = Formula::Form;

/// The dtype in which the interpreter computes on `dtype`.
DType arithmetic_dtype(DType dtype) { return dtype == bool_ ? dtype : widened(dtype); }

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

/// How the interpreter reduces: it combines elements of `dtype` with `function`, starting from `identity`.
struct Monoid {
  Function function;
  DType dtype;
  core::Value identity;
};

std::optional<Monoid> monoid_for(const AxesAggregate& aggregate, DType input) {
  const auto make = [](Function function, DType dtype, double identity) {
    return Monoid{function, dtype, core::cast(core::Value::of(identity), float64, dtype)};
  };
  const DType dtype = arithmetic_dtype(aggregate.compute);
  const bool is_real = kind(dtype) >= Kind::real;
  switch (aggregate.reducer) {
    case Reducer::count_nonzero: return make(Function::add, int32, 0);
    // So few small integers cannot overflow, which spares the program 64-bit steps.
    case Reducer::sum: return make(Function::add, !is_real && itemsize(input) < 4 ? int32 : dtype, -0.0);
    // A product of floats has to remember more than its value.
    case Reducer::prod: return is_real ? std::nullopt : std::optional{make(Function::multiply, dtype, 1)};
    case Reducer::min:
    case Reducer::max: {
      const bool largest = aggregate.reducer == Reducer::max;
      const Function function = largest ? Function::maximum : Function::minimum;
      if (is_real) return make(function, dtype, (largest ? -1 : 1) * std::numeric_limits<double>::infinity());
      const std::uint64_t ones = dtype == bool_ ? 1 : ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype));
      const std::uint64_t least = is_signed_integer(dtype) ? ones / 2 + 1 : 0;
      return Monoid{function, dtype, core::Value::of(largest ? least : least ^ ones)};
    }
    default: return std::nullopt;
  }
}

std::optional<Monoid> monoid_for(const Graph& graph, const Node& node) {
  return monoid_for(*node.aggregate(), graph.type(node.inputs[0]).dtype);
}

/// Emits each value when it is first needed, which keeps few of them alive at a time.
class Assembler {
 public:
  Assembler(const Graph& graph, const std::vector<NodeId>& nodes, const std::vector<NodeId>& results)
      : graph_{graph}, nodes_{nodes}, results_{results} {}

  std::optional<Assembly> assemble() {
    std::map<int, Term> totals;  // by operand
    for (int operand = 0; operand < std::ssize(results_); ++operand) {
      if (!result(operand).aggregate()) continue;
      const Monoid monoid = *monoid_for(graph_, result(operand));
      totals[operand] = emit(moving(Action::cast, monoid.dtype), {constant_term});
      drafts_.back().constant = repeated(monoid.identity, monoid.dtype);
    }
    const int loop_begin = length();
    for (int operand = 0; operand < std::ssize(results_); ++operand) {
      const Node& node = result(operand);
      node.aggregate() ? accumulate(node, totals[operand]) : store(operand, term(node.outputs[0]));
    }
    const int loop_end = length();
    for (const auto [operand, total] : totals) {
      const Node& node = result(operand);
      store(operand, cast(total, monoid_for(graph_, node)->dtype, stored_dtype(graph_, node)));
    }

    std::optional<kernels::Bytecode> code = allocate_slots(drafts_);
    if (!code) return std::nullopt;
    code->loop_begin = loop_begin;
    code->loop_end = loop_end;
    return Assembly{std::move(*code), std::move(inputs_), std::move(bindings_)};
  }

 private:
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

  Term emit(const Instruction& instruction, std::initializer_list<Term> terms) {
    drafts_.push_back({kernels::opcode_of(instruction)});
    std::ranges::copy(terms, drafts_.back().terms.begin());
    return length() - 1;
  }

  /// Of `a` and `b`, one may be a scalar.
  Term emit(NodeId node, const Instruction& instruction, Argument a, Argument b, Term condition = no_term) {
    const DType dtype = arithmetic_dtype(graph_.nodes[node].formula()->dtype);
    if (a.scalar != none && b.scalar != none) a = {emit(node, moving(Action::cast, dtype), a, {no_term})};
    if (const ValueId scalar = std::max(a.scalar, b.scalar); scalar != none) {
      bindings_.push_back({length(), node, scalar, dtype, std::nullopt});
      if (instruction.function == Function::pow && scalar == b.scalar)
        bindings_.back().if_two = kernels::opcode_of(function_instruction(Function::square, dtype));
    }
    return emit(instruction, {a.term, b.term, condition});
  }

  void store(int operand, Term value) {
    emit(moving(Action::store, stored_dtype(graph_, result(operand))), {value});
    drafts_.back().operand = operand;
  }

  Term load(ValueId value) {
    const Term loaded = emit(moving(Action::load, graph_.type(value).dtype), {});
    drafts_.back().operand = static_cast<int>(results_.size() + inputs_.size());
    inputs_.push_back(value);
    return loaded;
  }

  /// By way of the casts that there are instructions for, and with the roundings of the eager kernels.
  Term cast(Term value, DType from, DType to) {
    const auto by_way_of = [&](DType between) { return cast(cast(value, from, between), between, to); };
    if (core::same_bits(from, to)) return value;
    if (itemsize(from) < 4)
      return cast(emit({Action::cast, from, widened(from)}, {value}), widened(from), to);
    if (to == bool_) return emit(function_instruction(Function::not_equal, from), {value, constant_term});
    if (is_half(to))
      return kind(from) == Kind::real ? emit({Action::cast, from, to}, {value}) : by_way_of(float32);
    if (itemsize(to) < 4) {
      return emit({Action::cast, uint32, core::modular_dtype(to)}, {cast(value, from, uint32)});
    }
    const bool saturates = kind(from) == Kind::real && to == int64;
    return emit({Action::cast, from, saturates ? to : core::modular_dtype(to)}, {value});
  }

  Term term(ValueId value) { return term(value, graph_.type(value).dtype); }

  Term term(ValueId value, DType dtype) {
    if (const auto known = terms_.find({value, dtype}); known != terms_.end()) return known->second;
    const DType own = graph_.type(value).dtype;
    const Term made = dtype != own         ? cast(term(value), own, dtype)
                      : is_computed(value) ? compute(graph_.values[value].producer)
                                           : load(value);
    return terms_[{value, dtype}] = made;
  }

  Term compute(NodeId id) {
    const Node& node = graph_.nodes[id];
    const Formula& formula = *node.formula();
    if (formula.form == Form::cast) return term(node.inputs[0], formula.result);

    const DType dtype = arithmetic_dtype(formula.dtype);
    std::array<Argument, 3> in{{{no_term}, {no_term}, {no_term}}};
    // Loads come last, so that they do not occupy slots while the other operands are computed.
    for (const bool computed : {true, false}) {
      for (int i = 0; const ValueId input : node.inputs) {
        if (!graph_.values[input].type) {
          in[i] = {constant_term, input};
        } else if (is_computed(input) == computed) {
          in[i] = {term(input, formula.form == Form::where && i == 0 ? bool_ : dtype)};
        }
        ++i;
      }
    }
    const auto apply = [&](Function function, Argument a, Argument b) {
      return emit(id, function_instruction(function, dtype), a, b);
    };
    const DType bits = dtype == bool_ ? dtype : core::carrier_dtype(dtype);
    const Term value = formula.form == Form::where
                           ? emit(id, {Action::select, bits, bits}, in[1], in[2], in[0].term)
                       : formula.form == Form::clip
                           ? apply(Function::minimum, {apply(Function::maximum, in[0], in[1])}, in[2])
                           : apply(formula.function, in[0], in[1]);
    return cast(value, arithmetic_dtype(formula.result), formula.result);
  }

  void accumulate(const Node& node, Term total) {
    const Monoid monoid = *monoid_for(graph_, node);
    const Term value = node.aggregate()->reducer == Reducer::count_nonzero
                           ? cast(term(node.inputs[0], bool_), bool_, monoid.dtype)
                           : term(node.inputs[0], monoid.dtype);
    emit(function_instruction(monoid.function, monoid.dtype), {value, total});
    drafts_.back().accumulates = true;
  }

  const Graph& graph_;
  const std::vector<NodeId>& nodes_;
  const std::vector<NodeId>& results_;
  std::vector<Draft> drafts_;
  std::map<std::pair<ValueId, DType>, Term> terms_;
  std::vector<ValueId> inputs_;
  std::vector<Binding> bindings_;
};

}  // namespace

bool can_fuse(const Graph& graph, const Node& node) {
  if (node.call()) return false;
  const bool has_wide_words = graph.type(node.outputs[0]).device.has_fp64();
  const auto fits = [&](DType dtype) {
    return kind(dtype) != Kind::complex && (itemsize(dtype) < 8 || has_wide_words);
  };
  const auto input_fits = [&](ValueId input) {
    return !graph.values[input].type || fits(graph.type(input).dtype);
  };
  if (!std::ranges::all_of(node.inputs, input_fits)) return false;

  if (const AxesAggregate* aggregate = node.aggregate()) {
    const std::optional<Monoid> monoid = monoid_for(graph, node);
    return monoid && fits(monoid->dtype) && !aggregate->axes.empty();
  }
  const Formula& formula = *node.formula();
  const bool computes_in_half =
      formula.form == Form::function && is_half(core::info(formula.function).kernel_dtype(formula.dtype));
  return fits(formula.dtype) && formula.form != Form::mixed_comparison && !computes_in_half;
}

DType stored_dtype(const Graph& graph, const Node& node) {
  if (node.formula()) return node.formula()->result;
  const Reducer reducer = node.aggregate()->reducer;
  return reducer == Reducer::min || reducer == Reducer::max ? node.aggregate()->result
                                                            : monoid_for(graph, node)->dtype;
}

kernels::Bytecode Assembly::bind(const Graph& graph, const Frame& frame) const {
  kernels::Bytecode bound = code;
  for (const Binding& binding : bindings) {
    const Node& node = graph.nodes[binding.node];
    const Operand& operand = *frame[binding.scalar];
    const DType own = operand.scalar()->dtype().value_or(node.formula()->dtype);
    const core::Value value = core::encode(node.name, *operand.scalar(), own);
    kernels::Step& step = bound.steps[binding.step];
    step.constant = repeated(core::cast(value, own, binding.dtype), binding.dtype);
    if (binding.if_two && ops::is_two(operand)) step.opcode = *binding.if_two;
  }
  return bound;
}

std::optional<Assembly> assemble(const Graph& graph, const std::vector<NodeId>& nodes,
                                 const std::vector<NodeId>& results) {
  return Assembler{graph, nodes, results}.assemble();
}

}  // namespace usmarray::fusion
