#include "engine/import.hpp"

#include <algorithm>

#include "runtime/memory/exports.hpp"

namespace usmarray::engine {
namespace {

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
  if (memory.byte_strides.size() != memory.shape.size())
    fail<ValueError>(op, "shape {} and strides {} differ in length", core::tuple(memory.shape),
                     core::tuple(memory.byte_strides));
  if (std::ranges::count(memory.shape, 0) != 0) return;
  if (!memory.data)
    fail<ValueError>(op, "the data pointer is null, but shape {} has elements", core::tuple(memory.shape));
  double span = 0;
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis)
    span += std::abs(static_cast<double>(memory.byte_strides[axis])) *
            static_cast<double>(memory.shape[axis] - 1);
  if (span >= 0x1p62)
    fail<ValueError>(op, "shape {} with strides of {} bytes reaches beyond any memory",
                     core::tuple(memory.shape), core::tuple(memory.byte_strides));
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

}  // namespace usmarray::engine
