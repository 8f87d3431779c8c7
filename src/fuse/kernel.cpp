#include "fuse/kernel.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "fuse/coverage.hpp"

namespace usmarray::fusion {
namespace {

using core::Layout;
using ops::layout;

using Layouts = std::vector<const Layout*>;

Layouts layouts_of(const std::vector<ValueId>& values, const Frame& frame) {
  Layouts layouts;
  layouts.reserve(values.size());
  for (const ValueId value : values) layouts.push_back(&layout(*frame[value]->array()));
  return layouts;
}

std::optional<Shape> broadcast_shape(const Layouts& layouts) try {
  Shape shape;
  for (const Layout* each : layouts) core::broadcast_into("fuse", shape, each->shape);
  return shape;
} catch (const ValueError&) {
  return std::nullopt;  // the eager function that meets it will say so
}

/// The layouts in which the eager kernels would write the values of `nodes`, before any reduction.
std::map<ValueId, Layout> eager_layouts(const Graph& graph, const std::vector<NodeId>& nodes,
                                        const Frame& frame) {
  std::map<ValueId, Layout> layouts;
  for (const NodeId id : nodes) {
    const Node& node = graph.nodes[id];
    Layouts inputs;
    for (const ValueId input : node.inputs) {
      if (!graph.values[input].type) continue;
      inputs.push_back(layouts.contains(input) ? &layouts[input] : &layout(*frame[input]->array()));
    }
    if (node.formula() && node.formula()->form == Formula::Form::cast) inputs = {inputs.back()};
    const Shape shape = *broadcast_shape(inputs);
    layouts[node.outputs[0]] =
        core::dense_layout(shape, core::memory_order(Order::K, std::ssize(shape), inputs));
  }
  return layouts;
}

/// The elements that a kernel visits, and how it folds them.
struct Domain {
  Shape shape;
  AxisList order;  ///< from the slowest axis to the fastest
  int folded = none;
  std::vector<plan::Fold> folds = {};

  Shape partial_shape() const {
    Shape partial = shape;
    partial[folded] = 0;
    for (const plan::Fold& fold : folds) partial[folded] += fold.blocks * fold.width;
    return partial;
  }
};

/// `domain`, folded along the one of the `reduced` axes that leaves the fewest partial results.
Domain fold(const Domain& domain, const AxisList& reduced, int compute_units) {
  const auto size = [](Shape shape) { return Layout{std::move(shape), {}}.size(); };
  std::optional<Domain> best;
  int64_t inner = 1;
  for (auto axis = domain.order.rbegin(); axis != domain.order.rend(); inner *= domain.shape[*axis++]) {
    if (!std::ranges::binary_search(reduced, *axis)) continue;
    Domain folded{domain.shape, domain.order, *axis,
                  plan::plan_folds(domain.shape[*axis], inner, size(domain.shape), compute_units)};
    if (!best || size(folded.partial_shape()) < size(best->partial_shape())) best = std::move(folded);
  }
  return *best;
}

/// Memory that a kernel reads or writes.
struct Port {
  Array array;
  bool is_partial = false;

  /// In bytes, along an axis of `domain`.
  int64_t stride(const Domain& domain, int axis) const {
    const int own = axis - static_cast<int>(domain.shape.size()) + array.ndim();
    return own < 0 || array.shape()[own] == 1 ? 0 : array.strides()[own] * itemsize(array.dtype());
  }
};

void launch(runtime::Queue& queue, const kernels::Bytecode& code, const Domain& domain,
            const std::vector<Port>& ports) {
  // An axis that takes `step` elements of the domain's at a time, and `partial_step` of partial results.
  const auto along = [&](int axis, int64_t extent, int64_t step = 1, int64_t partial_step = 1) {
    plan::NestAxis result{extent, {}};
    result.strides.reserve(ports.size());
    for (const Port& port : ports)
      result.strides.push_back(
          axis == none ? 0 : port.stride(domain, axis) * (port.is_partial ? partial_step : step));
    return result;
  };
  std::vector<kernels::View> views;
  views.reserve(ports.size());
  for (const Port& port : ports) views.push_back(ops::view(port.array));

  const auto interpret = [&](const plan::Fold& fold) {
    plan::Nest nest;
    for (auto axis = domain.order.rbegin(); axis != domain.order.rend(); ++axis) {
      nest.push_back(along(*axis, *axis == domain.folded ? fold.width : domain.shape[*axis]));
      if (*axis == domain.folded)
        nest.push_back(along(*axis, fold.blocks, fold.turns * fold.width, fold.width));
    }
    if (nest.empty()) nest.push_back(along(none, 1));
    kernels::interpret(queue, code, views, std::move(nest), along(domain.folded, fold.turns, fold.width, 0));
  };
  if (domain.folds.empty()) return interpret({1, 1, 1});
  for (const plan::Fold& fold : domain.folds) {
    interpret(fold);
    const int64_t partials = fold.blocks * fold.width;
    const plan::NestAxis onward = along(domain.folded, 1, partials * fold.turns, partials);
    for (std::size_t i = 0; i < views.size(); ++i) views[i].data += onward.strides[i];
  }
}

Array finish_reduction(const Operation& op, AxesAggregate aggregate, const Array& partial,
                       const Shape& shape) {
  const bool is_complete = layout(partial).select(aggregate.axes).size() == 1 &&
                           partial.dtype() == aggregate.result && !aggregate.correction;
  if (is_complete) return ops::with_layout(partial, *layout(partial).reshape(aggregate.result_shape(shape)));
  if (aggregate.reducer == kernels::Reducer::count_nonzero) {
    aggregate.reducer = kernels::Reducer::sum;
    aggregate.compute = aggregate.result;
  }
  if (aggregate.reducer == kernels::Reducer::any || aggregate.reducer == kernels::Reducer::all)
    aggregate.compute = bool_;
  return ops::evaluate(op, aggregate, partial, Layout{core::pick(shape, aggregate.axes), {}}.size());
}

}  // namespace

Kernel::Kernel(const Graph& graph, const std::vector<NodeId>& nodes, const std::vector<NodeId>& results,
               Assembly assembly)
    : nodes_{nodes}, assembly_{std::move(assembly)} {
  std::map<ValueId, std::vector<ValueId>> depends;
  for (const ValueId input : assembly_.inputs) depends[input] = {input};
  for (const NodeId id : nodes) {
    const Node& node = graph.nodes[id];
    std::vector<ValueId>& inputs = depends[node.outputs[0]];
    for (const ValueId input : node.inputs) {
      for (const ValueId each : depends[input]) {
        if (std::ranges::count(inputs, each) == 0) inputs.push_back(each);
      }
    }
    if (std::ranges::binary_search(results, id)) results_.push_back({id, inputs});
    if (node.aggregate()) reduced_ = node.aggregate()->axes;
  }
}

bool Kernel::run(const Graph& graph, Frame& frame) const {
  const Layouts inputs = layouts_of(assembly_.inputs, frame);
  const std::optional<Shape> shape = broadcast_shape(inputs);
  const auto spans_it = [&](const Result& result) {
    return result.inputs.size() == inputs.size() ||
           broadcast_shape(layouts_of(result.inputs, frame)) == shape;
  };
  if (!shape || !std::ranges::all_of(results_, spans_it))
    return results_.size() > 1 && run_apart(graph, frame);
  if (std::ranges::count(*shape, 0) > 0) return false;
  core::check_shape("fuse", *shape, 1);

  const int ndim = static_cast<int>(shape->size());
  runtime::Queue& queue = *graph.type(assembly_.inputs[0]).device.impl();
  Domain domain{*shape, core::memory_order(Order::K, ndim, inputs)};
  if (!reduced_.empty()) domain = fold(domain, reduced_, queue.hardware().compute_units);

  // The layout of a result decides whether reshape gives a view of it, and so what a write changes.
  const auto exact = graph.writes ? eager_layouts(graph, nodes_, frame) : std::map<ValueId, Layout>{};
  std::vector<Port> ports;
  for (const Result& result : results_) {
    const Node& node = graph.nodes[result.node];
    const bool is_partial = node.aggregate();
    const AxisList order = core::memory_order(
        Order::K, ndim,
        graph.writes ? Layouts{&exact.at(node.outputs[0])} : layouts_of(result.inputs, frame));
    ports.push_back({graph.operation(node).allocate(is_partial ? domain.partial_shape() : *shape,
                                                    stored_dtype(graph, node), order),
                     is_partial});
  }
  for (const ValueId input : assembly_.inputs) ports.push_back({*frame[input]->array()});

  std::vector<runtime::Storage*> touched;
  touched.reserve(ports.size());
  for (const Port& port : ports) touched.push_back(port.array.state().storage.get());
  const kernels::Bytecode code = assembly_.bind(graph, frame);
  runtime::submit(queue, touched, Layout{*shape, {}}.size(), [&] { launch(queue, code, domain, ports); });

  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Node& node = graph.nodes[results_[i].node];
    const Array& stored = ports[i].array;
    frame[node.outputs[0]] = node.aggregate()
                                 ? finish_reduction(graph.operation(node), *node.aggregate(), stored, *shape)
                                 : stored;
  }
  return true;
}

bool Kernel::run_apart(const Graph& graph, Frame& frame) const {
  return std::ranges::all_of(results_, [&](const Result& result) {
    std::set<NodeId> needed{result.node};
    for (auto id = nodes_.rbegin(); id != nodes_.rend(); ++id) {
      for (const ValueId input : graph.nodes[*id].inputs) {
        if (needed.contains(*id) && !frame[input]) needed.insert(graph.values[input].producer);
      }
    }
    const std::vector<NodeId> nodes{needed.begin(), needed.end()};
    std::optional<Assembly> assembly = assemble(graph, nodes, {result.node});
    return assembly && Kernel{graph, nodes, {result.node}, std::move(*assembly)}.run(graph, frame);
  });
}

std::string Kernel::traffic() const {
  const std::size_t inputs = assembly_.inputs.size();
  return fmt::format("reads {} array{}, writes {}", inputs, inputs == 1 ? "" : "s", results_.size());
}

}  // namespace usmarray::fusion
