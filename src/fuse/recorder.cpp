#include "fuse/recorder.hpp"

#include <algorithm>

#include "core/value.hpp"
#include "fuse/parameter.hpp"
#include "fuse/schedule.hpp"
#include "ops/record.hpp"
#include "usmarray/creation.hpp"

namespace usmarray::fusion {

using ops::layout;

namespace {

/// Fails when `call` does not.
Call expecting_failure(const Call& call) {
  const auto run = [run = call.run](std::span<const Operand> operands) -> std::vector<Array> {
    try {
      run(operands);
    } catch (const Error&) {
      return {};
    }
    throw ValueError{"fuse: a call that failed in the trace now succeeds"};
  };
  return {run, call.writes};
}

}  // namespace

Array Recorder::argument(const Array& x) {
  x.offset();  // refuses a placeholder that has outlived its trace
  graph_.arguments.push_back(add({ArrayType::of(x)}, x));
  return placeholder(graph_.arguments.back());
}

Scalar Recorder::parameter(const Scalar& value) {
  if (value.kind() != Kind::real)
    core::fail<TypeError>("fuse", "an Operand is {}, which is not floating-point; pass it as a plain number",
                          value);
  graph_.parameters.push_back(add({}, value));
  return disguise(graph_.parameters.back(), value.dtype());
}

Graph Recorder::finish(const std::vector<Array>& results) {
  // The caller may write to a result, so none is the trace's own array.
  for (const Array& x : results) graph_.results.push_back(value_of(base_of(x).constant ? copy(x) : x));
  share_common_subexpressions(graph_);
  return std::move(graph_);
}

Array Recorder::map(const Operation& op, const Formula& formula, std::span<const Operand> operands) try {
  Shape shape;
  for (const Operand& operand : operands) {
    if (operand.array()) {
      core::broadcast_into(op.name(), shape, layout(*operand.array()).shape);
    } else if (operand.scalar()->kind() == Kind::integer) {  // it must fit
      core::encode(op.name(), *operand.scalar(), ops::own_dtype(operand).value_or(formula.dtype));
    }
  }
  return add({std::string{op.name()}, formula, values_of(operands)},
             {op.device(), op.usm_type(), formula.result, std::move(shape)});
} catch (const ValueError&) {
  note_shape_read();  // the function may catch this
  throw;
}

Array Recorder::reduce(const Operation& op, const AxesAggregate& aggregate, const Array& x) {
  return add({std::string{op.name()}, aggregate, {value_of(x)}},
             {op.device(), x.usm_type(), aggregate.result, aggregate.result_shape(layout(x).shape)});
}

std::vector<Array> Recorder::call(std::string_view name, Call call, std::span<const Operand> operands) {
  if (call.writes) check_owned(name, *operands[0].array());
  Node node{std::string{name}, std::move(call), values_of(operands)};
  catch_up(node.writes() ||
           !std::ranges::all_of(node.inputs, [&](ValueId input) { return known_[input].has_value(); }));

  const ops::TracerScope untraced{nullptr};
  std::vector<Array> results;
  std::exception_ptr error;
  try {
    results = graph_.run(node, known_);
  } catch (const Error&) {
    // The function may catch this, and then the trace holds only while the call fails.
    error = std::current_exception();
    node.work = expecting_failure(*node.call());
  }
  const auto id = static_cast<NodeId>(graph_.nodes.size());
  for (Array& x : results) {
    node.outputs.push_back(add({ArrayType::of(x), {}, id, viewed_input(node, known_, x)}, x));
    x = placeholder(node.outputs.back(), x.flags().writeable);
  }
  if (node.writes()) {
    graph_.writes = true;
    first_pending_ = id + 1;
  }
  graph_.nodes.push_back(std::move(node));
  if (error) std::rethrow_exception(error);
  return results;
}

void Recorder::assign(const Operation& op, const Array& out, const Operand& value) {
  check_owned(op.name(), out);
  // An array that shares its memory with no other can stand for a new value instead, so `y += x` fuses.
  const ValueId old = value_of(out);
  const bool is_alone =
      graph_.values[old].viewed == none && std::ranges::count(graph_.values, old, &Value::viewed) == 0;
  if (is_alone && value.array() && value.array()->shape() == out.shape() && op.usm_type() == out.usm_type()) {
    const Array replacement =
        map(op, {Formula::Form::cast, out.dtype(), out.dtype()}, std::array<Operand, 2>{value, out});
    graph_.writes = true;
    placeholders_.at(&out.state()).value = value_of(replacement);
  } else {
    ops::record(
        "assign", +[](const Array& x, const Operand& values) { x.set({ellipsis}, values); }, out, value);
  }
}

ValueId Recorder::add(Value value, std::optional<Operand> known) {
  graph_.values.push_back(std::move(value));
  known_.push_back(std::move(known));
  return static_cast<ValueId>(known_.size()) - 1;
}

Array Recorder::add(Node node, ArrayType result) {
  Operation::placed(node.name, {.device = result.device}).check_supported(result.dtype);
  core::check_shape(node.name, result.shape, itemsize(result.dtype));
  const ValueId value = add({std::move(result), {}, static_cast<NodeId>(graph_.nodes.size())});
  node.outputs = {value};
  graph_.nodes.push_back(std::move(node));
  return placeholder(value);
}

Array Recorder::placeholder(ValueId value, bool writeable) {
  const ArrayType& type = graph_.type(value);
  auto no_memory =
      std::make_shared<runtime::Storage>(type.device.impl(), type.usm_type, nullptr, 0, nullptr, false);
  auto state = std::make_shared<const ops::ArrayState>(ops::ArrayState{
      std::move(no_memory), type.device, type.dtype, core::dense_layout(type.shape), writeable, true});
  placeholders_[state.get()] = {state, value};
  return Array{std::move(state)};
}

ValueId Recorder::value_of(const Operand& operand) {
  if (const Array* x = operand.array()) {
    const auto found = placeholders_.find(&x->state());
    return found == placeholders_.end() ? capture(*x) : found->second.value;
  }
  const Scalar& scalar = *operand.scalar();
  if (const ValueId parameter = recognise(scalar); parameter != none) {
    if (std::ranges::count(graph_.parameters, parameter) == 0)
      core::fail<TypeError>("fuse", "a traced number is used outside its function; pass it as an argument");
    return parameter;
  }
  const core::Value bits = std::visit([](auto number) { return core::Value::of(number); }, scalar.value());
  const auto [entry, is_new] = scalars_.try_emplace({scalar.value().index(), bits.words, scalar.dtype()});
  if (is_new) entry->second = add({.constant = operand}, operand);
  return entry->second;
}

std::vector<ValueId> Recorder::values_of(std::span<const Operand> operands) {
  std::vector<ValueId> values;
  for (const Operand& operand : operands) values.push_back(value_of(operand));
  return values;
}

ValueId Recorder::capture(const Array& x) {
  if (const auto found = captured_.find(&x.state()); found != captured_.end()) return found->second.second;
  const ops::TracerScope untraced{nullptr};
  const Array frozen = copy(x);
  const ValueId value = add({ArrayType::of(x), frozen}, frozen);
  captured_.emplace(&x.state(), std::pair{x, value});
  return value;
}

/// The value that owns the memory of `x`.
const Value& Recorder::base_of(const Array& x) {
  ValueId base = value_of(x);
  while (graph_.values[base].viewed != none) base = graph_.values[base].viewed;
  return graph_.values[base];
}

void Recorder::check_owned(std::string_view name, const Array& x) {
  const Value& base = base_of(x);
  if (base.producer != none) return;
  core::fail<ValueError>(name, "a fused function cannot write to {}; write to a copy, and return that",
                         base.constant ? "an array that it captured" : "its argument");
}

/// If `compute`, makes every array known that the function still holds. Once all are, forgets the others.
void Recorder::catch_up(bool compute) {
  std::erase_if(placeholders_, [](const auto& entry) { return entry.second.array.expired(); });
  std::vector<ValueId> held;
  held.reserve(placeholders_.size());
  for (const auto& [state, binding] : placeholders_) held.push_back(binding.value);
  const bool is_behind = !std::ranges::all_of(held, [&](ValueId value) { return known_[value].has_value(); });
  if (is_behind && !compute) return;

  if (is_behind) {
    const ops::TracerScope untraced{nullptr};
    Frame frame = known_;
    Schedule{graph_, first_pending_, held, known_}.run(graph_, frame);
    for (const ValueId value : held) known_[value] = frame[value];
  }
  std::ranges::sort(held);
  for (ValueId value = 0; value < std::ssize(known_); ++value) {
    if (graph_.values[value].producer != none && !std::ranges::binary_search(held, value))
      known_[value].reset();
  }
  first_pending_ = static_cast<NodeId>(graph_.nodes.size());
}

}  // namespace usmarray::fusion
