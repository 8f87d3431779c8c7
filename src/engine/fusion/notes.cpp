#include "engine/fusion/notes.hpp"

#include <algorithm>

#include "core/value.hpp"

namespace usmarray::fusion {
namespace {

using engine::Intent;
using engine::layout;

/// Unlike ==, this tells 0 from -0.
bool is_identical(const Scalar& a, const Scalar& b) {
  const auto bits = [](const Scalar& x) {
    return std::visit([](auto number) { return core::Value::of(number).words; }, x.value());
  };
  return a.value().index() == b.value().index() && a.dtype() == b.dtype() && bits(a) == bits(b);
}

}  // namespace

void Notes::add(const Owner& owner, std::string_view function, engine::Work work, bool can_fuse,
                std::span<const Operand> operands, const Array& out) {
  const int domain = domain_of(std::holds_alternative<Formula>(work) ? out : *operands[0].array());
  Node node{std::move(work), {}, none, domain, can_fuse};
  node.inputs.reserve(operands.size());
  for (const Operand& operand : operands)
    node.inputs.push_back(operand.array() ? read(owner, *operand.array()) : read(*operand.scalar()));

  const int buffer = buffer_of(out);
  const Record place = locate(out);
  Memory& memory = memories_[buffer];
  if (memory.input || memory.writes > 0) order_store(node, buffer, place, out);
  if (memory.writes++ == 0) memory.address->claims().add(owner, Intent::write);
  node.output = add_value(function, out, {out.dtype(), buffer, size()}, place);
  graph_.nodes.push_back(std::move(node));
}

bool Notes::conflict_with(const Array& x, Intent intent) const {
  const int buffer = find(x);
  return buffer != none && (intent == Intent::write || memories_[buffer].writes > 0);
}

bool Notes::holds_too_much() const {
  int64_t excess = 0;
  for (std::size_t buffer = 0; buffer < memories_.size(); ++buffer) {
    const Memory& memory = memories_[buffer];
    const bool is_held = memory.is_held_elsewhere();
    if (!memory.is_new && !is_held && memory.input) excess += frame_.buffers[buffer].bytes;
    if (memory.is_new && is_held) excess -= frame_.buffers[buffer].bytes;
  }
  return excess > largest_ + largest_ / 4;
}

std::vector<std::shared_ptr<runtime::Storage>> Notes::imports() const {
  std::vector<std::shared_ptr<runtime::Storage>> storages;
  for (const Memory& memory : memories_) {
    if (memory.input && memory.input->is_imported()) storages.push_back(memory.input);
  }
  return storages;
}

int Notes::find(const Array& x) const {
  const auto found = std::ranges::find(memories_, x.state().storage.get(), &Memory::address);
  return found == memories_.end() ? none : static_cast<int>(found - memories_.begin());
}

int Notes::buffer_of(const Array& x) {
  if (const int known = find(x); known != none) return known;
  const auto& storage = x.state().storage;
  memories_.push_back({storage.get(), storage, storage->lacks_memory()});
  frame_.buffers.push_back({nullptr, storage->bytes()});
  return static_cast<int>(memories_.size()) - 1;
}

Notes::Record Notes::locate(const Array& x) {
  const int size = itemsize(x.dtype());
  const auto [low, high] = layout(x).bounds();
  largest_ = std::max(largest_, (high - low) * size);
  return {low * size, high * size};
}

bool Notes::overlaps(ValueId value, int buffer, const Record& place) const {
  return graph_.values[value].buffer == buffer && records_[value].begin < place.end &&
         place.begin < records_[value].end;
}

/// For a value in the same buffer as `x`.
bool Notes::is_exactly(ValueId value, const Array& x) const {
  const ArraySpec& known = frame_.spec(value);
  return known.dtype == x.dtype() && known.layout.offset == x.offset() && known.layout.shape == x.shape() &&
         known.layout.strides == x.strides() && known.device == x.device();
}

ValueId Notes::add_value(std::string_view function, const Array& x, Value value, const Record& place) {
  frame_.values.emplace_back(
      ArraySpec{std::string{function}, x.device(), x.usm_type(), x.dtype(), layout(x), value.buffer});
  graph_.values.push_back(std::move(value));
  records_.push_back(place);
  return static_cast<ValueId>(records_.size()) - 1;
}

ValueId Notes::read(const Scalar& scalar) {
  const auto known = std::ranges::find_if(frame_.values, [&](const auto& each) {
    return std::holds_alternative<Scalar>(each) && is_identical(std::get<Scalar>(each), scalar);
  });
  const auto value = static_cast<ValueId>(known - frame_.values.begin());
  if (known == frame_.values.end()) {
    frame_.values.emplace_back(scalar);
    graph_.values.emplace_back();
    records_.emplace_back();
  }
  return value;
}

ValueId Notes::read(const Owner& owner, const Array& x) {
  const int buffer = buffer_of(x);
  const Record place = locate(x);
  std::vector<NodeId> writers;
  for (auto value = static_cast<ValueId>(records_.size()) - 1; value >= 0; --value) {
    if (!overlaps(value, buffer, place) || records_[value].is_replaced) continue;
    if (writers.empty() && is_exactly(value, x)) return value;
    if (const NodeId producer = graph_.values[value].producer; producer != none) {
      writers.push_back(producer);
      records_[value].is_viewed = true;
    }
  }
  if (!std::exchange(memories_[buffer].input, x.state().storage))
    x.state().storage->claims().add(owner, Intent::read);
  return add_value({}, x, {x.dtype(), buffer, none, std::move(writers)}, place);
}

/// Makes `node`, which stores to `out`, wait for the notes that use what is there now.
void Notes::order_store(Node& node, int buffer, const Record& place, const Array& out) {
  enum class Hazard : std::uint8_t { safe, in_place, shifted };
  std::vector<Hazard> hazards(records_.size());
  for (ValueId value = 0; value < std::ssize(records_); ++value) {
    if (!overlaps(value, buffer, place)) continue;
    const bool is_same = is_exactly(value, out);
    records_[value].is_overwritten = true;
    records_[value].is_replaced |= is_same;
    hazards[value] = is_same && node.formula() ? Hazard::in_place : Hazard::shifted;
  }

  // What is computed from shifted elements has to pass through memory, best as an operand of the store.
  std::vector<bool> is_from_shifted(records_.size());
  for (NodeId id = 0; id < size(); ++id) {
    const Node& earlier = graph_.nodes[id];
    const ValueId result = earlier.output;
    const bool is_in_memory = records_[result].is_viewed || earlier.aggregate();
    Hazard worst = hazards[result] != Hazard::safe && is_in_memory ? Hazard::shifted : hazards[result];
    for (const ValueId input : earlier.inputs) {
      worst = std::max(worst, hazards[input]);
      if (!is_in_memory && (hazards[input] == Hazard::shifted || is_from_shifted[input]))
        is_from_shifted[result] = true;
    }
    if (worst == Hazard::shifted ||
        (is_from_shifted[result] && std::ranges::count(node.inputs, result) > 0)) {
      node.after.push_back(id);
    } else if (worst == Hazard::in_place) {
      node.after_or_with.push_back(id);
    }
  }
}

int Notes::domain_of(const Array& x) {
  const auto known = std::ranges::find_if(
      domains_, [&](const auto& each) { return each.first == x.shape() && each.second == x.device(); });
  if (known != domains_.end()) return static_cast<int>(known - domains_.begin());
  domains_.emplace_back(x.shape(), x.device());
  return static_cast<int>(domains_.size()) - 1;
}

}  // namespace usmarray::fusion
