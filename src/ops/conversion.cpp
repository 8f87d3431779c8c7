// Arrays to other dtypes, devices and the host, and from the host's memory.
#include <utility>

#include "engine/import.hpp"
#include "ops/chapter.hpp"

namespace usmarray {

Array asarray(const Array& x, const Options& options, std::optional<bool> copy) {
  return convert(Operation::placed("asarray", options, &x), x, options, copy);
}

Array asarray(const Memory& memory, const Options& options, std::optional<bool> copy) {
  Options wanted = options;  // a copy of pinned memory would otherwise keep its kind
  if (copy != false && !wanted.usm_type) wanted.usm_type = Defaults::current().usm_type;
  return import_host(Operation::placed("asarray", wanted), memory, wanted, copy.value_or(true));
}

Array astype(const Array& x, DType dtype, bool copy, Options options) {
  options.dtype = dtype;
  return convert(Operation::placed("astype", options, &x), x, options,
                 copy ? std::optional{true} : std::nullopt);
}

Array detail::placeholder(const Shape& shape, const Options& options) {
  const auto op = Operation::placed("pickle", options);
  auto storage =
      std::make_shared<runtime::Storage>(op.device().impl(), op.usm_type(), nullptr, 0, nullptr, false);
  return make_array(
      {std::move(storage), op.device(), options.dtype.value_or(float32), core::dense_layout(shape)});
}

Memory host_view(const Array& x) {
  if (x.usm_type() == UsmType::device) {
    fail<TypeError>(Operation{"host_view"},
                    "the host cannot see device memory; copy it out, or use shared memory");
  }
  return describe(x, x.data_ptr(), x.state().storage->show_to_host(*x.device().impl()));
}

Array Array::to_device(const Device& device) const {
  return convert(Operation::placed("to_device", {.device = device}, this), *this, {}, std::nullopt);
}

Array Array::to_device(const Device& device, const Queue& stream) const {
  if (!share_memory(stream, device) && !share_memory(stream, this->device())) {
    fail<PlacementError>(Operation{"to_device"}, "the stream is on {}; use one on {} or {}",
                         to_string(stream), to_string(this->device()), to_string(device));
  }
  // The memory remembers the stream's queue, so later work on it waits for that one.
  const Array moved = to_device(stream);
  run(Operation{"to_device", moved}, {}, {&moved}, [](runtime::Queue&) {});
  return moved.to_device(device);
}

Array Array::to_device(const Device& device, std::intptr_t stream) const {
  if (stream == runtime::no_stream) return to_device(device);
  const Operation op{"to_device"};
  const Device& gpu = hardware(device).is_cuda() ? device : this->device();
  if (!hardware(gpu).is_cuda())
    fail<ValueError>(op, "{} has no streams, but the stream is {}; pass a Queue or None", gpu.str(), stream);
  check_stream(op, stream);
  // Between the two hand-overs, the move is ordered as if it were on the stream itself.
  gpu.impl()->follow(stream);
  Array moved = to_device(device);
  if (gpu == device) moved.state().storage->hand_to(*gpu.impl(), stream);
  return moved;
}

void Array::copy_to_host(void* destination, DType dtype) const {
  const Operation op{"copy_to_host", *this};
  download(op, contiguous(op, *this, dtype), destination);
}

void Array::check_room(std::size_t elements) const {
  if (std::cmp_not_equal(size(), elements)) {
    fail<ValueError>(Operation{"copy_to"}, "shape {} has {} elements, but the destination has {}; resize it",
                     core::tuple(shape()), size(), elements);
  }
}

void Array::check_single() const {
  if (size() != 1)
    fail<ValueError>(Operation{"item"}, "shape {} is not a single element; index or reduce first",
                     core::tuple(shape()));
}

Scalar Array::item() const {
  check_single();
  core::Value value;
  download(Operation{"item", *this}, *this, &value);
  return core::decode(value, dtype());
}

}  // namespace usmarray
