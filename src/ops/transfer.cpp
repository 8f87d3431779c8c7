#include "ops/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/map.hpp"
#include "runtime/exports.hpp"
#include "runtime/process.hpp"
#include "runtime/transfer.hpp"
#include "usmarray/creation.hpp"
#include "usmarray/data_types.hpp"

namespace usmarray {
namespace ops {
namespace {

/// Packs the elements that `loop` visits; its operands are the destination and the source.
void pack(std::byte* to, const std::byte* from, std::span<const plan::Axis> loop, int size) {
  if (loop.empty() || (loop.size() == 1 && loop[0].strides[1] == size)) {
    std::memcpy(to, from, size * (loop.empty() ? 1 : loop[0].extent));
    return;
  }
  const plan::Axis& slowest = loop.back();
  for (int64_t i = 0; i < slowest.extent; ++i) {
    pack(to + i * slowest.strides[0], from + i * slowest.strides[1], loop.first(loop.size() - 1), size);
  }
}

/// Doubles that the device cannot read, cast in place. No dtype that it has is wider.
void narrow(const Operation& op, std::byte* elements, int64_t count, DType from, DType to) {
  if (kind(from) == Kind::complex && kind(to) != Kind::complex && to != bool_)
    fail<TypeError>(op, "casting {} to {} would drop the imaginary part; take the real part first", from, to);
  core::cast_elements(elements, count, from, to);
}

/// A copy of host memory with the same order of axes. If the device lacks its dtype, it becomes `fallback`.
Array upload(const Operation& op, const Memory& memory, std::optional<DType> fallback = {}) {
  const int size = itemsize(memory.dtype);
  const DType dtype =
      op.supported(memory.dtype) == memory.dtype ? memory.dtype : fallback.value_or(memory.dtype);
  const Layout bytes{memory.shape, memory.byte_strides};
  Array out =
      op.allocate(memory.shape, dtype, core::memory_order(Order::K, bytes.ndim(), std::array{&bytes}));
  if (out.size() == 0) return out;

  plan::Loop loop = plan::loop_over(out.shape());
  plan::follow(loop, 0, layout(out), size);
  plan::follow(loop, 1, bytes, 1);
  loop = plan::simplify(std::move(loop));
  const auto* source = static_cast<const std::byte*>(memory.data);
  std::unique_ptr<std::byte[]> packed;
  if (dtype != memory.dtype || loop.size() > 1 || (loop.size() == 1 && loop[0].strides[1] != size)) {
    packed = std::make_unique_for_overwrite<std::byte[]>(out.size() * size);
    pack(packed.get(), source, loop, size);
    if (dtype != memory.dtype) narrow(op, packed.get(), out.size(), memory.dtype, dtype);
    source = packed.get();
  }
  run(op, {&out}, {}, [&](runtime::Queue& queue) {
    runtime::upload(queue, out.data_ptr(), source, out.size() * itemsize(dtype));
  });
  return out;
}

/// Copies the block that `x` fills without gaps.
void download(const Operation& op, const Array& x, void* destination) {
  run(op, {}, {&x}, [&](runtime::Queue& queue) {
    runtime::download(queue, destination, view(x).data, x.size() * itemsize(x.dtype()));
  });
}

Memory describe(const Array& x, void* data, std::shared_ptr<void> owner) {
  Strides byte_strides = x.strides();
  for (int64_t& stride : byte_strides) stride *= itemsize(x.dtype());
  return {data, x.dtype(), x.shape(), std::move(byte_strides), x.state().writeable, std::move(owner)};
}

/// Only the viewed elements travel, by way of the host. Of the two devices, one that has both dtypes casts.
Array transfer(const Operation& op, const Array& x, DType dtype) {
  const Operation there{op.name(), x};
  const DType travelling = op.supported(x.dtype()) == x.dtype() ? x.dtype() : dtype;
  const AxisList order = core::memory_order(Order::K, x.ndim(), std::array{&layout(x)});
  const Array dense = layout(x).is_dense(order) ? cast(there, x, travelling) : copy_as(there, x, travelling);
  const auto wait = [](runtime::Queue& queue) { queue.wait(); };
  // Any memory of a CPU is the host's.
  if (hardware(x.device()).is_cpu()) {
    run(there, {}, {&dense}, wait);
    return upload(op, describe(dense, view(dense).data, nullptr));
  }
  if (hardware(op.device()).is_cpu()) {
    Array out = op.allocate_like(dense, travelling, Order::K);
    run(op, {&out}, {}, wait);
    download(there, dense, out.data_ptr());
    return out;
  }
  const auto staging = std::make_unique_for_overwrite<std::byte[]>(dense.size() * itemsize(travelling));
  download(there, dense, staging.get());
  return upload(op, describe(dense, staging.get(), nullptr));
}

/// What a copy of `x` would change, or nothing.
std::string difference(const Operation& op, const Array& x, DType dtype, Order order) {
  const Flags flags = x.flags();
  const bool in_order = order == Order::K || (order != Order::F && flags.c_contiguous) ||
                        (order != Order::C && flags.f_contiguous);
  if (!share_memory(x.device(), op.device()))
    return fmt::format("from {} to {}", to_string(x.device()), to_string(op.device()));
  if (x.dtype() != dtype) return fmt::format("from {} to {}", x.dtype(), dtype);
  if (x.usm_type() != op.usm_type())
    return fmt::format("from {} to {} memory", to_string(x.usm_type()), to_string(op.usm_type()));
  return in_order ? "" : "to that order";
}

/// Whether every element lies at a multiple of its size, as kernels need.
bool is_aligned(const Memory& memory) {
  auto bits = reinterpret_cast<std::intptr_t>(memory.data);
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis) {
    if (memory.shape[axis] == 0) return true;
    if (memory.shape[axis] > 1) bits |= memory.byte_strides[axis];
  }
  return bits % itemsize(memory.dtype) == 0;
}

/// An array over aligned `memory` that the operation's device can reach.
Array adopt(const Operation& op, const Memory& memory, UsmType usm_type, Owner owner) {
  op.check_supported(memory.dtype);
  const int size = itemsize(memory.dtype);
  Layout elements{memory.shape, memory.byte_strides};
  for (int64_t& stride : elements.strides) stride /= size;
  const auto [low, high] = elements.bounds();
  auto* const first = static_cast<std::byte*>(memory.data);
  std::byte* const lowest = first + low * size;
  const int64_t bytes = (high - low) * size;

  // Only NVIDIA has streams by which another library's later work could be ordered.
  const runtime::Hardware& here = hardware(op.device());
  const bool seen_by_host = owner == Owner::is_on_host || (owner == Owner::is_independent &&
                                                           (!here.is_cuda() || usm_type == UsmType::host));
  // Memory that comes back needs no further owner, which would hold all those before it.
  auto storage =
      owner == Owner::joins_our_order || bytes == 0 ? nullptr : runtime::find_export(lowest, bytes);
  if (!storage || !storage->hardware().shares_memory_with(here) || (first - storage->data()) % size != 0 ||
      (seen_by_host && !storage->is_seen_by_host())) {
    storage = std::make_shared<runtime::Storage>(op.device().impl(), usm_type, lowest, bytes,
                                                 bytes > 0 ? memory.owner : nullptr, seen_by_host);
  }
  elements.offset = (first - storage->data()) / size;
  return make_array({std::move(storage), op.device(), memory.dtype, std::move(elements), memory.writeable});
}

}  // namespace

void check_memory(const Operation& op, const Memory& memory) {
  core::check_shape(op.name(), memory.shape, itemsize(memory.dtype));
  if (memory.byte_strides.size() != memory.shape.size()) {
    fail<ValueError>(op, "shape {} and strides {} differ in length", core::tuple(memory.shape),
                     core::tuple(memory.byte_strides));
  }
  if (std::ranges::count(memory.shape, 0) != 0) return;
  if (!memory.data)
    fail<ValueError>(op, "the data pointer is null, but shape {} has elements", core::tuple(memory.shape));
  double span = 0;
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis) {
    span += std::abs(static_cast<double>(memory.byte_strides[axis])) *
            static_cast<double>(memory.shape[axis] - 1);
  }
  if (span >= 0x1p62) {
    fail<ValueError>(op, "shape {} with strides of {} bytes reaches beyond any memory",
                     core::tuple(memory.shape), core::tuple(memory.byte_strides));
  }
}

Array import_host(const Operation& op, const Memory& memory, const Options& options,
                  std::optional<bool> copy) {
  check_memory(op, memory);
  const runtime::Hardware& target = hardware(op.device());
  const std::optional<UsmType> known = runtime::usm_type_of(target, memory.data);
  const bool reachable = target.is_cpu() || known;
  const bool narrows = options.dtype && op.supported(memory.dtype) != memory.dtype && copy != false;
  if (reachable && is_aligned(memory) && !narrows) {
    const Array shared = adopt(op, memory, known.value_or(UsmType::host), Owner::is_on_host);
    if (copy == true && !known) return convert(op, shared, options, true);
    return convert(Operation::placed(op.name(), options, &shared), shared, options, copy);
  }
  if (copy == false) {
    fail<ExchangeError>(op, "{} cannot use this memory in place, because it is {}; leave out copy=False",
                        target.str(), reachable ? "not aligned to its elements" : "ordinary host memory");
  }
  return convert(op, upload(op, memory, options.dtype), options, std::nullopt);
}

Array share_usm(const Operation& op, const Memory& memory, Owner owner) {
  const Device& home = op.device();
  check_memory(op, memory);
  std::optional<UsmType> usm_type = runtime::usm_type_of(hardware(home), memory.data);
  if (const auto [low, high] = Layout{memory.shape, memory.byte_strides}.bounds(); low < high) {
    for (const int64_t offset : {int64_t{0}, low, high - 1}) {
      const void* address = static_cast<const std::byte*>(memory.data) + offset;
      if (offset == 0 ? usm_type : runtime::usm_type_of(hardware(home), address)) continue;
      fail<ExchangeError>(
          op, "{} does not know the address {}; is the memory still allocated, and as large as shape {}?",
          to_string(home), address, core::tuple(memory.shape));
    }
  }
  if (!is_aligned(memory))
    fail<ExchangeError>(op, "the address {} is not aligned for {}; copy before exporting", memory.data,
                        memory.dtype);
  return adopt(op, memory, usm_type.value_or(UsmType::device), owner);
}

Array import_usm(std::string_view name, const Memory& memory, const Device& home, const Options& options,
                 std::optional<bool> copy, core::FunctionRef<void(runtime::Storage&)> join_producer) {
  const Array shared = share_usm(Operation::placed(name, {.device = home}), memory, Owner::is_independent);
  join_producer(*shared.state().storage);
  return convert(Operation::placed(name, options, &shared), shared, options, copy);
}

Device queue_on(const runtime::Hardware& holder, const Options& options) {
  const std::optional<Device> wanted = options.sycl_queue ? options.sycl_queue->device() : options.device;
  return wanted && hardware(*wanted).shares_memory_with(holder) ? *wanted
                                                                : Device{runtime::Queue::default_for(holder)};
}

void check_stream(const Operation& op, runtime::Stream stream) {
  if (stream == 0 || stream < runtime::no_stream)
    fail<ValueError>(op, "stream {} is not a CUDA stream; the legacy default stream is 1", stream);
  runtime::refuse_capture(op.name(), stream);
}

Array convert(const Operation& op, const Array& x, const Options& options, std::optional<bool> copy) {
  const DType dtype = options.dtype.value_or(x.dtype());
  const std::string change = difference(op, x, dtype, options.order);
  if (copy == false && !change.empty())
    fail<ExchangeError>(op, "going {} takes a copy; leave out copy=False", change);
  if (!share_memory(x.device(), op.device()))
    return convert(op, transfer(op, x, dtype), options, std::nullopt);

  ArrayState moved = x.state();
  moved.device = op.device();
  const Array here = x.device() == op.device() ? x : make_array(std::move(moved));
  return copy == true || !change.empty() ? copy_as(op, here, dtype, options.order) : here;
}

}  // namespace ops

using namespace ops;

Array asarray(const Array& x, const Options& options, std::optional<bool> copy) {
  return convert(Operation::placed("asarray", options, &x), x, options, copy);
}

Array asarray(const Memory& memory, const Options& options, std::optional<bool> copy) {
  return import_host(Operation::placed("asarray", options), memory, options, copy.value_or(true));
}

Array astype(const Array& x, DType dtype, bool copy, Options options) {
  options.dtype = dtype;
  return convert(Operation::placed("astype", options, &x), x, options,
                 copy ? std::optional{true} : std::nullopt);
}

std::optional<Array> stand_in_if_forked(const Shape& shape, const Options& options) {
  if (!runtime::is_forked()) return std::nullopt;
  const auto op = Operation::placed("pickle", options);
  auto storage =
      std::make_shared<runtime::Storage>(op.device().impl(), op.usm_type(), nullptr, 0, nullptr, false);
  return make_array(
      {std::move(storage), op.device(), options.dtype.value_or(float32), core::dense_layout(shape)});
}

Memory host_view(const Array& x) {
  if (x.usm_type() == UsmType::device) {
    core::fail<TypeError>("host_view",
                          "the host cannot see device memory; copy it out, or use shared memory");
  }
  return describe(x, x.data_ptr(), x.state().storage->show_to_host(*x.device().impl()));
}

Array Array::to_device(const Device& device) const {
  return convert(Operation::placed("to_device", {.device = device}, this), *this, {}, std::nullopt);
}

Array Array::to_device(const Device& device, const Queue& stream) const {
  if (!share_memory(stream, device) && !share_memory(stream, this->device())) {
    core::fail<PlacementError>("to_device", "the stream is on {}; use one on {} or {}", to_string(stream),
                               to_string(this->device()), to_string(device));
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
    core::fail<ValueError>("copy_to", "shape {} has {} elements, but the destination has {}; resize it",
                           core::tuple(shape()), size(), elements);
  }
}

void Array::check_single() const {
  if (size() != 1)
    core::fail<ValueError>("item", "shape {} is not a single element; index or reduce first",
                           core::tuple(shape()));
}

Scalar Array::item() const {
  check_single();
  core::Value value;
  download(Operation{"item", *this}, *this, &value);
  return core::decode(value, dtype());
}

}  // namespace usmarray
