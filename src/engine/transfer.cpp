#include "engine/transfer.hpp"

#include <cstring>

#include "engine/copies.hpp"
#include "runtime/memory/transfer.hpp"

namespace usmarray::engine {
namespace {

/// Packs the elements that `loop` visits; its operands are the destination and the source.
void pack(std::byte* to, const std::byte* from, std::span<const plan::Axis> loop, int size) {
  if (loop.empty() || (loop.size() == 1 && loop[0].strides[1] == size)) {
    std::memcpy(to, from, size * (loop.empty() ? 1 : loop[0].extent));
    return;
  }
  const plan::Axis& slowest = loop.back();
  for (int64_t i = 0; i < slowest.extent; ++i)
    pack(to + i * slowest.strides[0], from + i * slowest.strides[1], loop.first(loop.size() - 1), size);
}

/// Doubles that the device cannot read, cast in place. No dtype that it has is wider.
void narrow(const Operation& op, std::byte* elements, int64_t count, DType from, DType to) {
  if (kind(from) == Kind::complex && kind(to) != Kind::complex && to != bool_)
    fail<TypeError>(op, "casting {} to {} would drop the imaginary part; take the real part first", from, to);
  core::cast_elements(elements, count, from, to);
}

/// Whether `x` can serve without a copy.
bool suits(const Operation& op, const Array& x, DType dtype, Order order) {
  return share_memory(x.device(), op.device()) && x.dtype() == dtype && x.usm_type() == op.usm_type() &&
         (order == Order::K || (order != Order::F && layout(x).is_c_contiguous()) ||
          (order != Order::C && layout(x).is_f_contiguous()));
}

/// Why it cannot.
std::string difference(const Operation& op, const Array& x, DType dtype) {
  if (!share_memory(x.device(), op.device()))
    return fmt::format("from {} to {}", to_string(x.device()), to_string(op.device()));
  if (x.dtype() != dtype) return fmt::format("from {} to {}", x.dtype(), dtype);
  if (x.usm_type() != op.usm_type())
    return fmt::format("from {} to {} memory", to_string(x.usm_type()), to_string(op.usm_type()));
  return "to that order";
}

/// Only the viewed elements travel, by way of the host. Of the two devices, one that has both dtypes casts.
Array transfer(const Operation& op, const Array& x, DType dtype) {
  const Operation there{op.name(), x};
  const DType travelling = op.supported(x.dtype()) == x.dtype() ? x.dtype() : dtype;
  const AxisList order = core::memory_order(Order::K, x.ndim(), std::array{&layout(x)});
  const Array dense = layout(x).is_dense(order) ? cast(there, x, travelling) : copy_as(there, x, travelling);
  const auto wait = [](runtime::Queue& queue) { queue.synchronize(); };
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

}  // namespace

Array upload(const Operation& op, const Memory& memory, std::optional<DType> fallback) {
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

void download(const Operation& op, const Array& x, void* destination) {
  run(op, {}, {&x},
      [&](runtime::Queue& queue) { runtime::download(queue, destination, view(x).data, nbytes(x)); });
}

Memory describe(const Array& x, void* data, std::shared_ptr<void> owner) {
  Strides byte_strides = x.strides();
  for (int64_t& stride : byte_strides) stride *= itemsize(x.dtype());
  return {data, x.dtype(), x.shape(), std::move(byte_strides), x.state().writeable, std::move(owner)};
}

Array convert(const Operation& op, const Array& x, const Options& options, std::optional<bool> copy) {
  const DType dtype = options.dtype.value_or(x.dtype());
  const bool changes = !suits(op, x, dtype, options.order);
  if (copy == false && changes)
    fail<ExchangeError>(op, "going {} takes a copy; leave out copy=False", difference(op, x, dtype));
  if (!share_memory(x.device(), op.device()))
    return convert(op, transfer(op, x, dtype), options, std::nullopt);

  Array here = x;
  if (x.device() != op.device()) {
    ArrayState moved = x.state();
    moved.device = op.device();
    here = make_array(std::move(moved));
  }
  return copy == true || changes ? copy_as(op, here, dtype, options.order) : here;
}

}  // namespace usmarray::engine
