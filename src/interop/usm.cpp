#include "usmarray/usm.hpp"

#include <algorithm>

#include "engine/import.hpp"
#include "runtime/foreign.hpp"

namespace usmarray {

using namespace engine;

Array from_cuda(const Memory& memory, std::optional<std::intptr_t> stream, const Options& options,
                std::optional<bool> copy, bool keeps_stream) {
  const Operation op{"asarray"};
  check_memory(op, memory);
  if (stream) check_stream(op, *stream);
  const bool is_empty = std::ranges::count(memory.shape, 0) != 0;
  const runtime::Hardware* holder =
      is_empty ? &runtime::select_hardware("cuda") : runtime::cuda_hardware_for(memory.data);
  if (!holder)
    fail<ExchangeError>(op, "no NVIDIA GPU knows the address {}; is the memory still allocated?",
                        memory.data);

  const Device home = queue_on(*holder, options);
  if (stream && *stream != runtime::no_stream) home.impl()->follow(*stream);
  return import_usm(op.name(), memory, home, options, copy, [&](runtime::Storage& storage) {
    // An owner that the storage did not take has returned our own memory, and the two would hold each other.
    storage.share_with(*home.impl(),
                       ForeignStream{stream.value_or(runtime::no_stream),
                                     keeps_stream && !storage.is_exported() ? memory.owner : nullptr});
  });
}

Array from_usm(const Memory& memory, const Device& device, const Options& options, std::optional<bool> copy,
               const void* producer) {
  return import_usm("asarray", memory, device, options, copy, [&](runtime::Storage& storage) {
    if (producer) storage.share_with(*device.impl(), runtime::copy_of_queue(producer));
  });
}

std::optional<std::intptr_t> lend_to_cuda(const Array& x) {
  if (!hardware(x.device()).is_cuda() || x.usm_type() == UsmType::host) return std::nullopt;
  runtime::Queue& queue = *x.device().impl();
  // The consumer does not name its stream, but this makes the hand-over find those that are current.
  x.state().storage->share_with(queue, ForeignStream{runtime::legacy_default_stream});
  x.state().storage->hand_over_for_good(queue);
  return queue.stream();
}

bool lend_to_sycl(const Array& x) {
  if (!runtime::usm_type_of(hardware(x.device()), x.state().storage->prepare(Intent::write))) return false;
  x.state().storage->show_for_good(*x.device().impl());
  return true;
}

Queue queue_from_handle(const void* queue) { return Device{runtime::queue_for(queue)}.queue(); }

Device device_from_handle(const void* context, const void* pointer) {
  const runtime::Hardware* holder = runtime::hardware_for(context, pointer);
  if (!holder)
    core::fail<ExchangeError>(
        "asarray", "the context does not know the address {}; is the memory still allocated?", pointer);
  return Device{runtime::Queue::default_for(*holder)};
}

void* new_queue_handle(const Queue& queue) { return runtime::new_handle(*queue.device().impl()); }
void delete_queue_handle(void* queue) { runtime::delete_handle(queue); }

}  // namespace usmarray
