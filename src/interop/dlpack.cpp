#include "usmarray/dlpack.hpp"

#include <dlpack/dlpack.h>

#include "engine/copies.hpp"
#include "engine/import.hpp"
#include "runtime/foreign.hpp"
#include "usmarray/creation.hpp"

namespace usmarray {

using namespace engine;
using runtime::no_stream;

namespace {

constexpr DLPackDevice host{kDLCPU, 0};

DLDataType to_dlpack_type(DType dtype) {
  constexpr std::array by_kind{kDLBool, kDLInt, kDLFloat, kDLComplex};
  const auto code = dtype == bfloat16            ? kDLBfloat
                    : is_unsigned_integer(dtype) ? kDLUInt
                                                 : by_kind[static_cast<int>(kind(dtype))];
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType from_dlpack_type(const Operation& op, DLDataType type) {
  for (int i = 0; i < dtype_count; ++i) {
    const DLDataType known = to_dlpack_type(static_cast<DType>(i));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return static_cast<DType>(i);
  }
  fail<ExchangeError>(
      op, "there is no dtype for DLPack type code {} with {} bits and {} lanes; cast before exporting",
      type.code, type.bits, type.lanes);
}

DLPackDevice locate(const runtime::Hardware& hardware) {
  if (hardware.is_cpu()) return host;
  // Also for shared memory, since PyTorch and JAX refuse kDLCUDAManaged.
  return hardware.is_cuda() ? DLPackDevice{kDLCUDA, hardware.backend_index}
                            : DLPackDevice{kDLOneAPI, hardware.sycl_index};
}

bool is_host(DLPackDevice device) { return device.first == kDLCPU || device.first == kDLCUDAHost; }

/// Whether `device` is a name for `hardware`. DLPack can name only the default context.
bool names(DLPackDevice device, const runtime::Hardware& hardware) {
  if (is_host(device)) return hardware.is_cpu();
  if (device.first == kDLOneAPI) return device.second == hardware.sycl_index && hardware.origin.empty();
  return (device.first == kDLCUDA || device.first == kDLCUDAManaged) && hardware.is_cuda() &&
         device.second == hardware.backend_index;
}

/// The queue that works on memory of `source`.
std::optional<Device> device_for(DLPackDevice source, const Options& options) {
  for (const runtime::Hardware* each : runtime::all_hardware()) {
    if (names(source, *each)) return queue_on(*each, options);
  }
  return std::nullopt;
}

/// What an export consists of. It owns only C++ objects, so any thread may call its deleter.
struct Export {
  std::shared_ptr<void> owner;
  Layout layout;
  DLTensor tensor{};
  std::uint64_t flags = 0;
};

Export copy_to_host(const Array& x) {
  const std::shared_ptr<std::complex<double>[]> block{
      new std::complex<double>[x.size() * itemsize(x.dtype()) / 16 + 1]};
  x.copy_to_host(block.get(), x.dtype());
  Export result{{block, block.get()}, core::dense_layout(x.shape())};
  result.tensor.data = block.get();
  result.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  return result;
}

Export share(const Array& x, DLPackDevice target, runtime::Stream stream) {
  const auto& storage = x.state().storage;
  runtime::Queue& queue = *x.device().impl();
  Export result{nullptr, layout(x)};
  for (int axis = 0; axis < x.ndim(); ++axis) {  // a stride that is never stepped along
    if (x.shape()[axis] == 1 || x.size() == 0) result.layout.strides[axis] = std::abs(x.strides()[axis]);
  }
  result.tensor.data = x.data_ptr();
  result.flags = x.flags().writeable ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  if (target.first != kDLCUDA && target.first != kDLCUDAManaged) {
    result.owner = storage->show_to_host(queue);  // there is no stream to hand over to
  } else {
    result.owner = storage->hand_to(queue, stream);
    storage->share_with(queue, ForeignStream{stream});
  }
  return result;
}

/// Whether a consumer would abort the process on this view.
bool is_hazardous(const Array& x, int alignment) {
  return layout(x).runs_backwards() || reinterpret_cast<std::intptr_t>(x.data_ptr()) % alignment != 0;
}

Export prepare(const Array& x, const ExportOptions& options, int alignment = 1) {
  const Operation op{"__dlpack__", x};
  const DLPackDevice own = dlpack_device(x);
  const DLPackDevice target = options.device.value_or(own);
  const runtime::Stream stream = options.stream.value_or(runtime::legacy_default_stream);
  if (target.first == kDLCUDA) check_stream(op, stream);
  if (target.first != kDLCUDA && options.stream.value_or(no_stream) != no_stream && own.first != kDLCUDA) {
    fail<ValueError>(op, "memory on {} has no streams, but the stream is {}; pass None", x.device().str(),
                     stream);
  }
  const runtime::Hardware& holder = hardware(x.device());
  const bool in_place = target == host ? own == host || x.usm_type() == UsmType::shared
                                       : !is_host(target) && names(target, holder) &&
                                             (own != host || runtime::usm_type_of(holder, x.data_ptr()));
  if (!in_place && options.copy == false) {
    fail<ExchangeError>(op, "going from {} to DLPack device ({}, {}) takes a copy; leave out copy=False",
                        x.device().str(), target.first, target.second);
  }

  Export result;
  if (in_place && options.copy != true) {
    const bool copies = !options.copy && is_hazardous(x, alignment);
    result = share(copies ? copy(x) : x, target, stream);
    if (copies) result.flags = DLPACK_FLAG_BITMASK_IS_COPIED | DLPACK_FLAG_BITMASK_READ_ONLY;
  } else if (target == host) {
    result = copy_to_host(x);
  } else if (const auto device =
                 is_host(target) ? std::nullopt : device_for(target, {.device = x.device()})) {
    result = share(asarray(x, {.device = device, .usm_type = UsmType::device}, true), target, stream);
    result.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  } else {
    fail<ExchangeError>(op, "DLPack device ({}, {}) is none of ours; ask for (1, 0), the host", target.first,
                        target.second);
  }
  result.tensor.device = {static_cast<DLDeviceType>(target.first), target.second};
  result.tensor.ndim = x.ndim();
  result.tensor.dtype = to_dlpack_type(x.dtype());
  return result;
}

template <class Managed>
Managed* manage(Export contents) {
  struct Holder {
    Export contents;
    Managed managed{};
  };
  auto* holder = new Holder{std::move(contents)};
  Managed& managed = holder->managed;
  managed.dl_tensor = holder->contents.tensor;
  managed.dl_tensor.shape = holder->contents.layout.shape.data();
  managed.dl_tensor.strides = holder->contents.layout.strides.data();
  managed.manager_ctx = holder;
  managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->manager_ctx); };
  return &managed;
}

template <class Managed>
std::shared_ptr<void> take_over(Managed* managed) {
  if (!managed) fail<ValueError>(Operation{"from_dlpack"}, "the tensor is null");
  return std::shared_ptr<Managed>{managed, [](Managed* self) {
                                    if (self->deleter) self->deleter(self);
                                  }};
}

Memory describe(const Operation& op, const DLTensor& tensor, std::shared_ptr<void> owner, bool writeable) {
  if (tensor.ndim < 0 || tensor.ndim > max_ndim || (tensor.ndim > 0 && !tensor.shape)) {
    fail<ValueError>(op, "the tensor has {} dimensions or no shape; an array has from 0 to {}", tensor.ndim,
                     max_ndim);
  }
  const DType dtype = from_dlpack_type(op, tensor.dtype);
  Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  core::check_shape(op.name(), shape, itemsize(dtype));
  Strides strides = tensor.strides ? Strides(tensor.strides, tensor.strides + tensor.ndim)
                                   : core::dense_layout(shape).strides;
  for (int64_t& stride : strides) {
    if (__builtin_mul_overflow(stride, itemsize(dtype), &stride))
      fail<ValueError>(op, "a stride reaches beyond any memory");
  }
  return {static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
          dtype,
          std::move(shape),
          std::move(strides),
          writeable,
          std::move(owner)};
}

Array import_tensor(const DLTensor& tensor, std::shared_ptr<void> owner, std::uint64_t flags, Options options,
                    std::optional<bool> copy, runtime::Stream stream = no_stream) {
  const Operation op{"from_dlpack"};
  const Memory memory = describe(op, tensor, std::move(owner), !(flags & DLPACK_FLAG_BITMASK_READ_ONLY));
  const DLPackDevice source{tensor.device.device_type, tensor.device.device_id};
  if (copy == false && (flags & DLPACK_FLAG_BITMASK_IS_COPIED))
    fail<ExchangeError>(op, "the producer has made a copy; leave out copy=False");
  if (copy == true && !is_host(source) && (flags & DLPACK_FLAG_BITMASK_IS_COPIED) && memory.writeable)
    copy.reset();

  const std::optional<Device> home = device_for(source, options);
  if (is_host(source)) {
    if (!options.device && !options.sycl_queue) options.device = home;
    const Defaults ignored{
        {.usm_type = UsmType::device}};  // as for its device, the result follows the producer
    return import_host(Operation::placed(op.name(), options), memory, options, copy);
  }
  if (!home)
    fail<ExchangeError>(op, "DLPack device ({}, {}) is none of ours; move the data to the host first",
                        source.first, source.second);
  const bool is_cuda = hardware(*home).is_cuda();
  if (stream != no_stream && is_cuda) {
    check_stream(op, stream);
    home->impl()->follow(stream);
  }
  return import_usm(op.name(), memory, *home, options, copy, [&](runtime::Storage& storage) {
    if (is_cuda) {
      storage.share_with(*home->impl(), ForeignStream{stream});
    } else if (stream != no_stream) {
      storage.share_with(*home->impl(), runtime::copy_of_queue(reinterpret_cast<const void*>(stream)));
    }
  });
}

}  // namespace

DLPackDevice dlpack_device(const Array& x) {
  return x.usm_type() == UsmType::host ? host : locate(hardware(x.device()));
}

DLManagedTensorVersioned* to_dlpack(const Array& x, const ExportOptions& options) {
  Export contents = prepare(x, options);
  const std::uint64_t flags = contents.flags;
  auto* managed = manage<DLManagedTensorVersioned>(std::move(contents));
  managed->version = {DLPACK_MAJOR_VERSION, 0};
  managed->flags = flags;
  return managed;
}

DLManagedTensor* to_legacy_dlpack(const Array& x, const ExportOptions& options) {
  Export contents = prepare(x, options, options.stream ? 1 : 64);
  if (contents.flags == DLPACK_FLAG_BITMASK_READ_ONLY) {  // and not copied
    core::fail<ExchangeError>("__dlpack__",
                              "DLPack before 1.0 cannot say that the array is read-only; export a copy");
  }
  return manage<DLManagedTensor>(std::move(contents));
}

void delete_dlpack(DLManagedTensorVersioned* tensor) { take_over(tensor); }
void delete_dlpack(DLManagedTensor* tensor) { take_over(tensor); }

std::optional<std::intptr_t> dlpack_stream(DLPackDevice source, const std::optional<Device>& device) {
  if (source.first != kDLCUDA && source.first != kDLCUDAManaged) return std::nullopt;
  const std::optional<Device> home = device_for(source, {.device = device});
  if (!home) return std::nullopt;
  // The producer is about to make that stream wait for its own.
  for (const ForeignStream& current : runtime::current_streams(hardware(*home)))
    runtime::refuse_capture(Operation{"from_dlpack"}.name(), current.handle);
  return home->impl()->stream();
}

std::optional<DLPackDevice> dlpack_request(DLPackDevice source, const Device& device) {
  if (names(source, hardware(device))) return source;
  return is_host(source) || device_for(source, {}) ? std::nullopt : std::optional{host};
}

Array from_dlpack(DLManagedTensorVersioned* tensor, const Options& options, std::optional<bool> copy,
                  std::optional<std::intptr_t> stream) {
  std::shared_ptr<void> owner = take_over(tensor);
  if (tensor->version.major != DLPACK_MAJOR_VERSION) {
    fail<ExchangeError>(Operation{"from_dlpack"}, "the tensor is of DLPack {}.{}; only 1.x is known",
                        tensor->version.major, tensor->version.minor);
  }
  return import_tensor(tensor->dl_tensor, std::move(owner), tensor->flags, options, copy,
                       stream.value_or(no_stream));
}

Array from_dlpack(DLManagedTensor* tensor, const Options& options, std::optional<bool> copy,
                  std::optional<std::intptr_t> stream) {
  std::shared_ptr<void> owner = take_over(tensor);
  return import_tensor(tensor->dl_tensor, std::move(owner), DLPACK_FLAG_BITMASK_READ_ONLY, options, copy,
                       stream.value_or(no_stream));
}

}  // namespace usmarray
