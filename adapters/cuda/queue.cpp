#include "queue.hpp"

#include <memory>

#include "loader/reply.hpp"

ur_queue_handle_t_::~ur_queue_handle_t_() {
  // The driver lets pending work finish first, without blocking us.
  if (owns_stream) destroy_on(device, usmarray::cuda::driver().cuStreamDestroy, stream);
}

namespace usmarray::cuda {

Submission::Submission(Queue& queue, std::span<Event* const> wait_list)
    : queue_(queue), scope_(queue.device) {
  for (const Event* event : wait_list) {
    // A stream follows its own events, but the per-thread handle names another stream on each thread.
    const bool implied = event->queue.get() == &queue && queue.stream != CU_STREAM_PER_THREAD;
    if (!implied) driver().cuStreamWaitEvent(queue.stream, event->native, CU_EVENT_WAIT_DEFAULT);
  }
}

void Submission::finish(ur_command_t command, Event** event_out) const {
  if (event_out != nullptr) *event_out = record_event(queue_, command);
}

namespace {

void require_member(const Context& context, Device& device) {
  if (!context.holds(&device)) {
    throw Error("GPU {} is not in the context; use the platform's default context", device.ordinal);
  }
}

void create(Context* context, Device* device, const ur_queue_properties_t* properties, Queue** out) {
  require_member(*context, *device);
  const ur_queue_flags_t flags = properties != nullptr ? properties->flags : 0;
  if ((flags & UR_QUEUE_FLAG_PROFILING_ENABLE) != 0) {
    throw Error("profiling is not implemented; leave out enable_profiling and time a wait on the host");
  }
  auto queue = std::make_unique<Queue>(context, *device, flags);
  if ((flags & UR_QUEUE_FLAG_USE_DEFAULT_STREAM) == 0) {
    const bool blocking = (flags & UR_QUEUE_FLAG_SYNC_WITH_DEFAULT_STREAM) != 0;
    const ContextScope scope(*device);
    driver().cuStreamCreate(&queue->stream, blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
    queue->owns_stream = true;
  }
  *out = queue.release();
}

Device& device_of_created_stream(CUstream stream, const Device* claimed) {
  CUcontext owner = nullptr;
  driver().cuStreamGetCtx(stream, &owner);
  const ContextScope scope(owner);
  CUdevice native = 0;
  driver().cuCtxGetDevice(&native);
  Device& device = device_from_native(native);
  if (claimed != nullptr && claimed != &device)
    throw Error("the stream belongs to GPU {}, not to GPU {}", device.ordinal, claimed->ordinal);
  if (owner != device.primary_context()) {
    throw Error("the stream is not in the primary context of GPU {}; create it there", device.ordinal);
  }
  return device;
}

// Every device has the default streams. Unless told which is meant, read the handle as CUDA would.
Device& device_of_default_stream(const Context& context, Device* claimed) {
  if (claimed != nullptr) return *claimed;
  Device* current = current_device();
  return context.holds(current) ? *current : *context.devices.front();
}

void from_native(ur_native_handle_t native, Context* context, Device* claimed,
                 const ur_queue_native_properties_t* properties, Queue** out) {
  CUstream stream = native == 0 ? CU_STREAM_LEGACY : reinterpret_cast<CUstream>(native);
  const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  Device& device =
      is_default ? device_of_default_stream(*context, claimed) : device_of_created_stream(stream, claimed);
  require_member(*context, device);
  auto* queue = new Queue(context, device, stream == CU_STREAM_LEGACY ? UR_QUEUE_FLAG_USE_DEFAULT_STREAM : 0);
  queue->stream = stream;
  queue->owns_stream = !is_default && properties != nullptr && properties->isNativeHandleOwned;
  *out = queue;
}

void get_native(Queue* queue, ur_queue_native_desc_t*, ur_native_handle_t* out) {
  *out = reinterpret_cast<ur_native_handle_t>(queue->stream);
}

void wait_until_idle(Queue* queue) {
  unless_driver_has_exited([&] {
    if (!queue->device.is_active()) return;
    const ContextScope scope(queue->device);
    driver().cuStreamSynchronize(queue->stream);
  });
}

bool is_idle(const Queue& queue) {
  bool idle = true;
  unless_driver_has_exited([&] {
    if (!queue.device.is_active()) return;
    const ContextScope scope(queue.device);
    idle = driver().cuStreamQuery.is_ready(queue.stream);
  });
  return idle;
}

void get_info(Queue* queue, ur_queue_info_t query, std::size_t capacity, void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_QUEUE_INFO_CONTEXT: return reply.value<Context*>(queue->context.get());
    case UR_QUEUE_INFO_DEVICE: return reply.value<Device*>(&queue->device);
    case UR_QUEUE_INFO_FLAGS: return reply.value<ur_queue_flags_t>(queue->flags);
    case UR_QUEUE_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(queue->references);
    case UR_QUEUE_INFO_EMPTY: return reply.value<ur_bool_t>(is_idle(*queue));
    default: throw_unknown_query(query);
  }
}

// On a single stream every wait is a barrier, and a barrier needs no command of its own.
template <ur_command_t Command>
void enqueue_wait(Queue* queue, std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  Submission(*queue, {waits, wait_count}).finish(Command, event_out);
}

void enqueue_barrier_with_hints(Queue* queue, const ur_exp_enqueue_ext_properties_t*,
                                std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  enqueue_wait<UR_COMMAND_EVENTS_WAIT_WITH_BARRIER>(queue, wait_count, waits, event_out);
}

void enqueue_native_command(Queue* queue, ur_exp_enqueue_native_command_function_t command, void* data,
                            std::uint32_t buffer_count, const ur_mem_handle_t*,
                            const ur_exp_enqueue_native_command_properties_t*, std::uint32_t wait_count,
                            Event* const* waits, Event** event_out) {
  if (buffer_count > 0) throw Error("a native command cannot use buffers; give it USM pointers");
  const Submission submission(*queue, {waits, wait_count});
  command(queue, data);
  submission.finish(UR_COMMAND_ENQUEUE_NATIVE_EXP, event_out);
}

}  // namespace

void serve_queue(DispatchTable& table) {
  table.urQueueCreate.serve<create>();
  table.urQueueCreateWithNativeHandle.serve<from_native>();
  table.urQueueGetNativeHandle.serve<get_native>();
  table.urQueueRetain.serve<retain<Queue>>();
  table.urQueueRelease.serve<release<Queue>>();
  table.urQueueGetInfo.serve<get_info>();
  table.urQueueFinish.serve<wait_until_idle>();
  table.urQueueFlush.serve_as_satisfied();
  table.urEnqueueEventsWait.serve<enqueue_wait<UR_COMMAND_EVENTS_WAIT>>();
  table.urEnqueueEventsWaitWithBarrier.serve<enqueue_wait<UR_COMMAND_EVENTS_WAIT_WITH_BARRIER>>();
  table.urEnqueueEventsWaitWithBarrierExt.serve<enqueue_barrier_with_hints>();
  table.urEnqueueNativeCommandExp.serve<enqueue_native_command>();
}

}  // namespace usmarray::cuda
