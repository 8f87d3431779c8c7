#include "fuse/notes.hpp"

#include <algorithm>

#include "core/value.hpp"
#include "fuse/schedule.hpp"

namespace usmarray::fusion {
namespace {

using ops::Intent;
using ops::layout;

Blueprint blueprint_of(std::string_view function, const Array& x) {
  return {std::string{function}, x.device(), x.usm_type(), x.dtype(), layout(x)};
}

/// Unlike ==, this tells 0 from -0.
bool is_identical(const Scalar& a, const Scalar& b) {
  const auto bits = [](const Scalar& x) {
    return std::visit([](auto number) { return core::Value::of(number).words; }, x.value());
  };
  return a.value().index() == b.value().index() && a.dtype() == b.dtype() && bits(a) == bits(b);
}

}  // namespace

void Notes::add(const std::shared_ptr<runtime::DeferredWork>& owner, const Operation& op, ops::Work work,
                bool can_fuse, std::span<const Operand> operands, const Array& out) {
  const int domain = domain_of(std::holds_alternative<Formula>(work) ? out : *operands[0].array());
  Node node{std::move(work), {}, none, domain, can_fuse};
  node.inputs.reserve(operands.size());
  for (const Operand& operand : operands) {
    const Array* x = operand.array();
    if (x && find(*x) == none) x->state().storage->claims().add(owner, Intent::read);
    node.inputs.push_back(x ? read(*x) : read(*operand.scalar()));
  }

  const bool is_known = find(out) != none;
  Region target = locate(out);
  if (!std::exchange(memories_[target.memory].is_written, true))
    out.state().storage->claims().add(owner, Intent::write);
  if (is_known) order_store(node, target, out);
  target.twin = find_twin(node);
  node.output = add_value({out.dtype(), size()}, target, blueprint_of(op.name(), out));
  graph_.nodes.push_back(std::move(node));
}

bool Notes::conflict_with(const Array& x, Intent intent) const {
  const int memory = find(x);
  return memory != none && (intent == Intent::write || memories_[memory].is_written);
}

bool Notes::is_hoarding() const {
  int64_t hoarded = 0;
  int64_t spared = 0;
  for (const Memory& memory : memories_) {
    const bool is_held = memory.is_held_elsewhere();
    if (!memory.is_new && !is_held && memory.input) hoarded += memory.bytes;
    if (memory.is_new && is_held) spared = std::max(spared, memory.bytes);
  }
  return hoarded - spared > largest_ + largest_ / 4;
}

void Notes::evaluate(const runtime::DeferredWork& owner, std::vector<std::string>* explanation) {
  Failure failure;
  try {
    bind_arrays();
    failure = Schedule::of(graph_)->run(graph_, frame_, explanation);
  } catch (...) {
    failure = {std::current_exception(), std::vector<bool>(graph_.nodes.size(), true)};
  }
  // An array that had values before keeps them, as when eager code stops at an error.
  for (NodeId id = 0; failure.error && id < size(); ++id) {
    const Memory& memory = memories_[regions_[graph_.nodes[id].output].memory];
    const auto storage = memory.storage.lock();
    if (storage && memory.is_new && graph_.nodes[id].is_stored && failure.is_lost[id])
      storage->abandon(failure.error);
  }
  for (const Memory& memory : memories_) {
    if (const auto storage = memory.storage.lock()) storage->claims().remove(owner);
  }
  clear();
  if (failure.error) std::rethrow_exception(failure.error);
}

/// The lists keep their capacity for the next call.
void Notes::clear() {
  const auto clear_all = [](auto&... lists) { (lists.clear(), ...); };
  clear_all(graph_.values, graph_.nodes, graph_.buffers, frame_.blueprints, frame_.operands, regions_,
            memories_, domains_);
  largest_ = 1;
}

/// The weak pointer keeps the address from being reused.
int Notes::find(const Array& x) const {
  const auto found = std::ranges::find(memories_, x.state().storage.get(), &Memory::address);
  return found == memories_.end() ? none : static_cast<int>(found - memories_.begin());
}

Notes::Region Notes::locate(const Array& x) {
  int memory = find(x);
  if (memory == none) {
    const auto& storage = x.state().storage;
    memory = static_cast<int>(memories_.size());
    memories_.push_back({storage.get(), storage, storage->bytes(), storage->lacks_memory()});
  }
  const int size = itemsize(x.dtype());
  const auto [low, high] = layout(x).bounds();
  largest_ = std::max(largest_, (high - low) * size);
  return {memory, low * size, high * size};
}

/// For a value in the same memory as `x`.
bool Notes::is_exactly(ValueId value, const Array& x) const {
  const Blueprint& known = *frame_.blueprints[value];
  return known.dtype == x.dtype() && known.layout.offset == x.offset() && known.layout.shape == x.shape() &&
         known.layout.strides == x.strides() && known.device == x.device();
}

ValueId Notes::add_value(Value value, const Region& region, std::optional<Blueprint> blueprint) {
  graph_.values.push_back(std::move(value));
  regions_.push_back(region);
  frame_.blueprints.push_back(std::move(blueprint));
  frame_.operands.emplace_back();
  return static_cast<ValueId>(regions_.size()) - 1;
}

ValueId Notes::read(const Scalar& scalar) {
  const auto known = std::ranges::find_if(frame_.operands, [&](const std::optional<Operand>& each) {
    return each && is_identical(*each->scalar(), scalar);
  });
  if (known != frame_.operands.end()) return static_cast<ValueId>(known - frame_.operands.begin());
  const ValueId value = add_value({}, {}, std::nullopt);
  frame_.operands[value] = scalar;
  return value;
}

ValueId Notes::read(const Array& x) {
  const Region region = locate(x);
  std::vector<NodeId> writers;
  for (auto value = static_cast<ValueId>(regions_.size()) - 1; value >= 0; --value) {
    if (!regions_[value].overlaps(region)) continue;
    if (writers.empty() && is_exactly(value, x)) {
      const ValueId twin = regions_[value].twin;
      return twin == none || regions_[twin].is_overwritten ? value : twin;
    }
    if (const NodeId producer = graph_.values[value].producer;
        producer != none && graph_.nodes[producer].is_stored) {
      writers.push_back(producer);
      regions_[value].is_viewed = true;
    }
  }
  memories_[region.memory].input = x.state().storage;
  return add_value({x.dtype(), none, std::move(writers)}, region, blueprint_of({}, x));
}

/// Makes `node`, which stores to `out`, wait for the notes that use what is there now.
void Notes::order_store(Node& node, const Region& target, const Array& out) {
  enum class Hazard : std::uint8_t { safe, in_place, shifted };
  std::vector<Hazard> hazards(regions_.size());
  for (ValueId value = 0; value < std::ssize(regions_); ++value) {
    if (!regions_[value].overlaps(target)) continue;
    const bool is_same = is_exactly(value, out);
    if (const NodeId producer = graph_.values[value].producer; producer != none) {
      bool& is_stored = graph_.nodes[producer].is_stored;
      if (is_same && !regions_[value].is_viewed) is_stored = false;
      if (!is_stored) continue;
      node.after.push_back(producer);
    }
    regions_[value].is_overwritten = true;
    hazards[value] = is_same && node.formula() ? Hazard::in_place : Hazard::shifted;
  }

  // What is computed from shifted elements needs a temporary. The latest such value makes the best one.
  std::vector<bool> needs_temporary(regions_.size());
  for (NodeId id = 0; id < size(); ++id) {
    const Node& earlier = graph_.nodes[id];
    Hazard worst = Hazard::safe;
    for (const ValueId input : earlier.inputs) {
      worst = std::max(worst, hazards[input]);
      if (!regions_[earlier.output].is_viewed &&
          (hazards[input] == Hazard::shifted || needs_temporary[input]))
        needs_temporary[earlier.output] = true;
    }
    if (worst == Hazard::shifted ||
        (needs_temporary[earlier.output] && std::ranges::count(node.inputs, earlier.output) > 0)) {
      node.after.push_back(id);
    } else if (worst == Hazard::in_place) {
      node.after_or_with.push_back(id);
    }
  }
}

ValueId Notes::find_twin(const Node& node) const {
  const auto twin = std::ranges::find_if(graph_.nodes, [&](const Node& other) {
    return other.inputs == node.inputs && other.domain == node.domain && other.work == node.work;
  });
  return twin == graph_.nodes.end() ? none : twin->output;
}

int Notes::domain_of(const Array& x) {
  const auto known = std::ranges::find_if(
      domains_, [&](const auto& each) { return each.first == x.shape() && each.second == x.device(); });
  if (known != domains_.end()) return static_cast<int>(known - domains_.begin());
  domains_.emplace_back(x.shape(), x.device());
  return static_cast<int>(domains_.size()) - 1;
}

/// Decides which results are stored, and hands the memory over to the frame.
void Notes::bind_arrays() {
  const auto add_buffer = [&](int64_t bytes, bool exists_before, bool exists_after) {
    constexpr int64_t units = 64;  // in the largest array
    const int64_t weight = std::min(bytes / plan::ceil_div(largest_, units), units * units);
    graph_.buffers.push_back(
        {exists_before && exists_after ? 0 : static_cast<int>(weight), exists_before, exists_after});
    return static_cast<int>(graph_.buffers.size()) - 1;
  };
  std::vector<std::shared_ptr<runtime::Storage>> storages;
  storages.reserve(memories_.size());
  for (Memory& memory : memories_) {
    const bool is_held = memory.is_held_elsewhere();
    storages.push_back(memory.storage.lock());
    add_buffer(memory.bytes, !memory.is_new, is_held && storages.back());
    memory.input.reset();
  }
  for (ValueId id = 0; id < std::ssize(regions_); ++id) {
    Value& value = graph_.values[id];
    const int memory = value.buffer = regions_[id].memory;
    if (memory == none) continue;
    const Blueprint& like = *frame_.blueprints[id];
    if (value.producer != none) {
      bool& is_stored = graph_.nodes[value.producer].is_stored;
      is_stored = is_stored && (graph_.buffers[memory].exists_after || regions_[id].is_viewed);
      if (!is_stored) {
        value.buffer = add_buffer(like.layout.size() * itemsize(like.dtype), false, false);
        continue;
      }
    }
    frame_.operands[id] = ops::make_array({storages[memory], like.device, like.dtype, like.layout});
  }
}

}  // namespace usmarray::fusion
