#include "engine/fusion/kernel.hpp"

#include <algorithm>

#include "engine/fusion/coverage.hpp"

namespace usmarray::fusion {
namespace {

using engine::layout;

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
  for (const Port& port : ports) views.push_back(engine::view(port.array));

  const auto interpret = [&](const plan::Fold& fold) {
    plan::Nest nest;
    for (auto axis = domain.order.rbegin(); axis != domain.order.rend(); ++axis) {
      nest.push_back(along(*axis, *axis == domain.folded ? fold.width : domain.shape[*axis]));
      if (*axis == domain.folded)
        nest.push_back(along(*axis, fold.blocks, fold.iterations * fold.width, fold.width));
    }
    if (nest.empty()) nest.push_back(along(none, 1));
    kernels::interpret(queue, code, views, std::move(nest),
                       along(domain.folded, fold.iterations, fold.width, 0));
  };
  if (domain.folds.empty()) return interpret({1, 1, 1});
  for (const plan::Fold& fold : domain.folds) {
    interpret(fold);
    const int64_t partials = fold.blocks * fold.width;
    const plan::NestAxis onward = along(domain.folded, 1, partials * fold.iterations, partials);
    for (std::size_t i = 0; i < views.size(); ++i) views[i].data += onward.strides[i];
  }
}

/// Where the interpreter writes the partial results of a reduction: in its destination, if they are complete.
Array partial_results(const Graph& graph, const Node& node, Frame& frame, const Domain& domain) {
  const Aggregate& aggregate = *node.aggregate();
  const Shape shape = domain.partial_shape();
  const DType dtype = stored_dtype(graph, node);
  if (Layout{core::pick(shape, aggregate.axes), {}}.size() > 1 || dtype != aggregate.result ||
      aggregate.reducer == kernels::Reducer::mean)
    return frame.spec(node.output).operation().allocate(shape, dtype, domain.order);
  const Array out = frame.array(node.output);
  return engine::with_layout(out, *layout(out).reshape(shape));
}

void finish_reduction(const Node& node, Frame& frame, const Array& partial, const Domain& domain) {
  const Array out = frame.array(node.output);
  if (out.state().storage == partial.state().storage) return;
  Aggregate aggregate = *node.aggregate();
  if (aggregate.reducer == kernels::Reducer::count_nonzero) {
    aggregate.reducer = kernels::Reducer::sum;
    aggregate.compute = aggregate.result;
  }
  if (aggregate.reducer == kernels::Reducer::any || aggregate.reducer == kernels::Reducer::all)
    aggregate.compute = bool_;
  engine::evaluate_into(frame.spec(node.output).operation(), aggregate, partial, out,
                        Layout{core::pick(domain.shape, aggregate.axes), {}}.size());
}

}  // namespace

Kernel::Kernel(const Graph& graph, const Cluster& cluster, Assembly assembly)
    : results_{cluster.results}, assembly_{std::move(assembly)} {
  // Converting a half type takes as long as moving the float that it becomes.
  const auto bytes = [&](ValueId value) {
    const std::optional<DType> dtype = graph.values[value].dtype;
    return dtype ? itemsize(core::compute_dtype(*dtype)) : 0;
  };
  for (const NodeId id : cluster.nodes) {
    const Node& node = graph.nodes[id];
    for (const ValueId input : node.inputs) eager_bytes_ += bytes(input);
    if (const Aggregate* aggregate = node.aggregate()) {
      reduced_ = aggregate->axes;
    } else {
      eager_bytes_ += bytes(node.output);
      ++eager_launches_;
    }
  }
}

/// Costs are in bytes that could be moved meanwhile. Preparing a pass takes as long as its launch. The
/// interpreter loses on few elements, and on small integers, which it widens.
bool Kernel::pays(const runtime::Hardware& hardware, int64_t elements, int64_t passes) const {
  const kernels::Bytecode& code = assembly_.code;
  const double launch = hardware.is_cpu() ? plan::cpu::launch_bytes : plan::gpu::launch_bytes;
  const double step =
      (hardware.is_cpu() ? plan::cpu::step_bytes : plan::gpu::step_bytes) * (code.wide ? 2 : 1);
  const auto count = [](int64_t n) { return static_cast<double>(n); };
  const double fused =
      2 * count(passes) * launch + count(elements) * (code.loop_end - code.loop_begin) * step;
  const double eager = count(eager_launches_) * launch + count(elements) * count(eager_bytes_);
  return fused <= 1.1 * eager;  // a tie spares the temporaries
}

bool Kernel::run(const Graph& graph, Frame& frame) const {
  const Node& first = graph.nodes[results_[0]];
  const ArraySpec& spec = frame.spec(first.output);
  const Layout& like = first.aggregate() ? frame.spec(first.inputs[0]).layout : spec.layout;
  const runtime::Hardware& hardware = engine::hardware(spec.device);
  if (!pays(hardware, like.size(), 1)) return false;
  Domain domain{like.shape, core::memory_order(Order::K, like.ndim(), std::array{&like})};
  if (!reduced_.empty()) domain = fold(domain, reduced_, hardware.compute_units);
  if (!pays(hardware, like.size(), std::ssize(domain.folds))) return false;

  std::vector<Port> ports;
  ports.reserve(results_.size() + assembly_.inputs.size());
  for (const NodeId id : results_) {
    const Node& node = graph.nodes[id];
    ports.push_back(node.aggregate() ? Port{partial_results(graph, node, frame, domain), true}
                                     : Port{frame.array(node.output)});
  }
  for (const ValueId input : assembly_.inputs) ports.push_back({frame.array(input)});
  std::vector<const Array*> arrays(ports.size());
  std::ranges::transform(ports, arrays.begin(), [](const Port& port) { return &port.array; });
  const kernels::Bytecode code = assembly_.bind(frame);
  engine::run(
      spec.operation(), std::span{arrays}.first(results_.size()), std::span{arrays}.subspan(results_.size()),
      [&](runtime::Queue& queue) { launch(queue, code, domain, ports); }, like.size());

  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (ports[i].is_partial) finish_reduction(graph.nodes[results_[i]], frame, ports[i].array, domain);
  }
  return true;
}

std::string Kernel::traffic() const {
  const std::size_t inputs = assembly_.inputs.size();
  return fmt::format("reads {} array{}, writes {}", inputs, inputs == 1 ? "" : "s", results_.size());
}

}  // namespace usmarray::fusion
