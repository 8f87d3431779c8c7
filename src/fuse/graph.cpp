#include "fuse/graph.hpp"

#include <algorithm>
#include <map>

namespace usmarray::fusion {
namespace {

bool is_same_work(const Node& a, const Node& b) {
  if (a.formula() && b.formula()) return *a.formula() == *b.formula();
  const auto fields = [](const AxesAggregate& x) {
    return std::tie(x.reducer, x.compute, x.result, x.correction, x.axes, x.keepdims);
  };
  return a.aggregate() && b.aggregate() && fields(*a.aggregate()) == fields(*b.aggregate());
}

}  // namespace

ArrayType ArrayType::of(const Array& x) {
  return {x.device(), x.usm_type(), x.dtype(), ops::layout(x).shape};
}

bool ArrayType::describes(const Array& x, bool with_shape) const {
  return x.dtype() == dtype && x.device() == device && x.usm_type() == usm_type &&
         (with_shape ? x.shape() == shape : x.ndim() == std::ssize(shape));
}

Operation Graph::operation(const Node& node) const {
  const ArrayType& result = type(node.outputs[0]);
  return Operation::placed(node.name, {.device = result.device, .usm_type = result.usm_type});
}

std::vector<Array> Graph::run(const Node& node, const Frame& frame) const {
  std::vector<Operand> operands;
  operands.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) operands.push_back(*frame[input]);
  if (node.formula()) return {ops::evaluate(operation(node), *node.formula(), operands)};
  if (node.call()) return node.call()->run(operands);
  const Array& x = *operands[0].array();
  return {ops::evaluate(operation(node), *node.aggregate(), x,
                        ops::layout(x).select(node.aggregate()->axes).size())};
}

ValueId viewed_input(const Node& node, const Frame& frame, const Array& result) {
  const auto found = std::ranges::find_if(node.inputs, [&](ValueId input) {
    const Array* x = frame[input]->array();
    return x && x->state().storage == result.state().storage;
  });
  return found == node.inputs.end() ? none : *found;
}

// Results and the inputs of calls keep their own nodes, because their memory can be told apart.
void share_common_subexpressions(Graph& graph) {
  std::map<std::vector<ValueId>, std::vector<const Node*>> by_inputs;
  std::map<ValueId, ValueId> first_equal;
  for (Node& node : graph.nodes) {
    if (node.writes()) {
      by_inputs.clear();
      first_equal.clear();
    }
    if (node.call()) continue;
    for (ValueId& input : node.inputs) {
      if (const auto found = first_equal.find(input); found != first_equal.end()) input = found->second;
    }
    std::vector<const Node*>& earlier = by_inputs[node.inputs];
    const auto twin =
        std::ranges::find_if(earlier, [&](const Node* each) { return is_same_work(*each, node); });
    if (twin == earlier.end()) {
      earlier.push_back(&node);
    } else {
      first_equal[node.outputs[0]] = (*twin)->outputs[0];
    }
  }
}

}  // namespace usmarray::fusion
