// Which of the notes are evaluated and stored, and what becomes of the others.
#include <algorithm>

#include "engine/fusion/coverage.hpp"
#include "engine/fusion/execution_plan.hpp"
#include "engine/fusion/notes.hpp"

namespace usmarray::fusion {
namespace {

/// Extends the marks to the nodes that the marked ones are computed from, apart from those that are `known`.
void mark_sources(const Graph& graph, std::vector<bool>& marks, auto known) {
  for (auto id = static_cast<NodeId>(marks.size()) - 1; id >= 0; --id) {
    if (!marks[id]) continue;
    for (const ValueId input : graph.nodes[id].inputs) {
      if (const NodeId source = graph.values[input].producer; source != none && !known(source))
        marks[source] = true;
    }
  }
}

}  // namespace

void Notes::evaluate(const Owner& owner, const runtime::Claims* wanted,
                     std::vector<std::string>* explanation) {
  std::vector<std::pair<std::weak_ptr<runtime::Storage>, engine::Intent>> claims;
  claims.reserve(memories_.size());
  for (const Memory& memory : memories_) {
    if (memory.input) claims.emplace_back(memory.storage, engine::Intent::read);
    if (memory.writes > 0) claims.emplace_back(memory.storage, engine::Intent::write);
  }

  bind_buffers();
  const std::vector<Leftover> leftovers =
      wanted && size() <= plan::max_postponing_operations ? postpone(*wanted) : std::vector<Leftover>{};
  for (Memory& memory : memories_) memory.input.reset();
  const auto [error, is_lost] = ExecutionPlan::of(graph_)->run(graph_, frame_, explanation);
  if (error) abandon_lost_arrays(is_lost, error);

  // The lists keep their capacity for the next call.
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(graph_.values, graph_.nodes, graph_.buffers, frame_.values, frame_.buffers, records_, memories_,
        domains_);
  largest_ = 1;
  for (const auto& [function, work, operands, out, was_computed] : leftovers) {
    if (!out.state().storage->lacks_memory()) continue;  // it had to pass through memory after all
    add(owner, function, work, true, operands, out);
    records_.back().was_computed = was_computed;
  }
  // Only now, so that no other thread finds a leftover without a claim.
  for (const auto& [claimed, intent] : claims) {
    if (const auto storage = claimed.lock()) storage->claims().remove(*owner, intent);
  }
  if (error) std::rethrow_exception(error);
}

/// Hands the memory to the frame, and marks the results that can still be read from it.
void Notes::bind_buffers() {
  constexpr int64_t units = 64;  // of weight, in the largest array
  for (std::size_t buffer = 0; buffer < memories_.size(); ++buffer) {
    const Memory& memory = memories_[buffer];
    auto& [storage, bytes] = frame_.buffers[buffer];
    const bool is_held = memory.is_held_elsewhere();
    storage = memory.storage.lock();
    const bool stays = is_held && !memory.is_new;
    const int64_t weight = stays ? 0 : std::min(bytes / plan::ceil_div(largest_, units), units * units);
    graph_.buffers.push_back({static_cast<int>(weight), !memory.is_new, is_held});
  }
  for (Node& node : graph_.nodes) {
    const Record& record = records_[node.output];
    node.is_stored = record.is_viewed ||
                     (!record.is_replaced && graph_.buffers[graph_.values[node.output].buffer].exists_after);
  }
}

/// The nodes that could be computed again afterwards, cheaply and with the same result.
std::vector<bool> Notes::find_postponable(const runtime::Claims& wanted) const {
  std::vector<bool> postponable;
  const auto stays_available = [&](ValueId input) {
    const NodeId source = graph_.values[input].producer;
    return !records_[input].is_overwritten &&
           (source == none || postponable[source] || graph_.nodes[source].is_stored);
  };
  for (const Node& node : graph_.nodes) {
    const int buffer = graph_.values[node.output].buffer;
    const Memory& memory = memories_[buffer];
    const auto& storage = frame_.buffers[buffer].storage;
    postponable.push_back(is_cheap(node) && memory.is_new && memory.writes == 1 && !memory.input &&
                          !(storage && &storage->claims() == &wanted) &&
                          std::ranges::all_of(node.inputs, stays_available));
  }
  return postponable;
}

/// In the middle of a function, variables hold results that may never be used again. Those that are cheap are
/// not stored, but noted anew. One that is then needed a second time is stored.
std::vector<Notes::Leftover> Notes::postpone(const runtime::Claims& wanted) {
  const std::vector<bool> postponable = find_postponable(wanted);
  std::vector<bool> is_computed(postponable.size());
  for (NodeId id = 0; id < size(); ++id) is_computed[id] = graph_.nodes[id].is_stored && !postponable[id];
  mark_sources(graph_, is_computed, [](NodeId) { return false; });

  std::vector<bool> is_left(postponable.size());
  for (NodeId id = 0; id < size(); ++id) {
    Node& node = graph_.nodes[id];
    is_left[id] =
        node.is_stored && postponable[id] && !(is_computed[id] && records_[node.output].was_computed);
    if (is_left[id]) node.is_stored = false;
  }
  mark_sources(graph_, is_left, [&](NodeId source) { return graph_.nodes[source].is_stored; });

  // In a frame of their own, the leftovers keep none of this evaluation's temporaries alive.
  std::vector<Leftover> leftovers;
  std::optional<Frame> frame;
  for (NodeId id = 0; id < size(); ++id) {
    const Node& node = graph_.nodes[id];
    if (!is_left[id]) continue;
    if (!frame) frame = frame_;
    leftovers.push_back({frame->spec(node.output).function, node.work, frame->operands(node),
                         frame->array(node.output), is_computed[id] || records_[node.output].was_computed});
  }
  return leftovers;
}

/// An array that had values before keeps them, as when eager code stops at an error.
void Notes::abandon_lost_arrays(const std::vector<bool>& is_lost, const std::exception_ptr& error) const {
  for (NodeId id = 0; id < size(); ++id) {
    const ValueId result = graph_.nodes[id].output;
    const Memory& memory = memories_[graph_.values[result].buffer];
    const auto storage = memory.storage.lock();
    if (is_lost[id] && storage && memory.is_new && !records_[result].is_replaced) storage->abandon(error);
  }
}

}  // namespace usmarray::fusion
