#include <algorithm>

#include "fuse/recorder.hpp"
#include "fuse/schedule.hpp"
#include "usmarray/fuse.hpp"

namespace usmarray {
namespace fusion {

struct Program {
  explicit Program(Graph traced)
      : graph{std::move(traced)}, schedule{graph, 0, graph.results, Frame(graph.values.size())} {}

  const Graph graph;
  const Schedule schedule;
};

}  // namespace fusion

using namespace fusion;

Trace::Trace(const Function& function, const std::vector<Array>& arguments) {
  Recorder recorder;
  std::vector<Array> placeholders;
  placeholders.reserve(arguments.size());
  for (const Array& x : arguments) placeholders.push_back(recorder.argument(x));
  const ops::TracerScope tracing{&recorder};
  program_ = std::make_shared<const Program>(recorder.finish(function(placeholders)));
}

bool Trace::is_recording() { return ops::tracer != nullptr; }

Scalar Trace::parameter(const Scalar& value) {
  return ops::tracer ? static_cast<Recorder*>(ops::tracer)->parameter(value) : value;
}

bool Trace::accepts(const std::vector<Array>& arguments) const {
  const Graph& graph = program_->graph;
  return std::ranges::equal(graph.arguments, arguments, [&](ValueId traced, const Array& x) {
    return graph.type(traced).describes(x, graph.reads_shapes);
  });
}

std::optional<std::vector<Array>> Trace::run(const std::vector<Array>& arguments,
                                             const std::vector<Scalar>& parameters) const {
  const Graph& graph = program_->graph;
  if (parameters.size() != graph.parameters.size()) {
    core::fail<ValueError>("fuse", "the trace has {} parameters, but {} are given; give one for each",
                           graph.parameters.size(), parameters.size());
  }
  if (!accepts(arguments)) return std::nullopt;

  Frame frame(graph.values.size());
  std::ranges::transform(graph.values, frame.begin(), &Value::constant);
  for (std::size_t i = 0; i < arguments.size(); ++i) frame[graph.arguments[i]] = arguments[i];
  for (std::size_t i = 0; i < parameters.size(); ++i) frame[graph.parameters[i]] = parameters[i];
  const ops::TracerScope untraced{nullptr};
  try {
    if (!program_->schedule.run(graph, frame)) return std::nullopt;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;  // the function must meet the error itself, since it may catch it
  }

  std::vector<Array> results;
  results.reserve(graph.results.size());
  for (const ValueId result : graph.results) results.push_back(*frame[result]->array());
  return results;
}

std::string Trace::explain() const { return program_->schedule.explain(program_->graph); }

}  // namespace usmarray
