#include "queue.hpp"

#include <memory>

#include "loader/reply.hpp"

ur_event_handle_t_::~ur_event_handle_t_() {
  if (native != nullptr) destroy_on(queue->device, usmarray::cuda::driver().cuEventDestroy, native);
}

namespace usmarray::cuda {

Event* record_event(Queue& queue, ur_command_t command) {
  auto event = std::make_unique<Event>(&queue, command);
  driver().cuEventCreate(&event->native, CU_EVENT_DISABLE_TIMING);
  driver().cuEventRecord(event->native, queue.stream);
  return event.release();
}

namespace {

void wait(std::uint32_t count, Event* const* events) {
  unless_driver_has_exited([&] {
    for (const Event* event : std::span(events, count)) {
      const ContextScope scope(event->queue->device);
      driver().cuEventSynchronize(event->native);
    }
  });
}

// The driver cannot tell a waiting command from a running one.
ur_event_status_t status(const Event& event) {
  bool complete = true;
  unless_driver_has_exited([&] {
    const ContextScope scope(event.queue->device);
    complete = driver().cuEventQuery.is_ready(event.native);
  });
  return complete ? UR_EVENT_STATUS_COMPLETE : UR_EVENT_STATUS_SUBMITTED;
}

void get_info(Event* event, ur_event_info_t query, std::size_t capacity, void* out, std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_EVENT_INFO_COMMAND_QUEUE: return reply.value<Queue*>(event->queue.get());
    case UR_EVENT_INFO_CONTEXT: return reply.value<Context*>(event->queue->context.get());
    case UR_EVENT_INFO_COMMAND_TYPE: return reply.value<ur_command_t>(event->command);
    case UR_EVENT_INFO_COMMAND_EXECUTION_STATUS: return reply.value<ur_event_status_t>(status(*event));
    case UR_EVENT_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(event->references);
    default: throw_unknown_query(query);
  }
}

void get_native(Event* event, ur_native_handle_t* out) {
  *out = reinterpret_cast<ur_native_handle_t>(event->native);
}

}  // namespace

void serve_event(DispatchTable& table) {
  table.urEventRetain.serve<retain<Event>>();
  table.urEventRelease.serve<release<Event>>();
  table.urEventWait.serve<wait>();
  table.urEventGetInfo.serve<get_info>();
  table.urEventGetNativeHandle.serve<get_native>();
}

}  // namespace usmarray::cuda
