// A queue is one CUDA stream. An out-of-order queue is too: it permits reordering but promises none.
// An event is a CUDA event, recorded once, right after its command.
#pragma once

#include <span>

#include "device.hpp"

struct ur_queue_handle_t_ : usmarray::cuda::CountedHandle {
  ur_queue_handle_t_(ur_context_handle_t context, ur_device_handle_t_& device, ur_queue_flags_t flags)
      : context(context), device(device), flags(flags) {}
  ~ur_queue_handle_t_();

  const usmarray::cuda::Retained<ur_context_handle_t_> context;
  ur_device_handle_t_& device;
  const ur_queue_flags_t flags;
  // Both are fixed before the handle is given out.
  CUstream stream = CU_STREAM_LEGACY;
  bool owns_stream = false;
};

namespace usmarray::cuda {

// The frame of every command: within it the queue's device is current, and what is put on the stream
// runs after the events in the wait list.
class Submission {
 public:
  Submission(Queue& queue, std::span<Event* const> wait_list);

  // Gives an event for the work so far, if the caller wants one.
  void finish(ur_command_t command, Event** event_out) const;

 private:
  Queue& queue_;
  ContextScope scope_;
};

}  // namespace usmarray::cuda

struct ur_event_handle_t_ : usmarray::cuda::CountedHandle {
  ur_event_handle_t_(ur_queue_handle_t queue, ur_command_t command) : queue(queue), command(command) {}
  ~ur_event_handle_t_();

  const usmarray::cuda::Retained<ur_queue_handle_t_> queue;
  const ur_command_t command;
  CUevent native = nullptr;
};

namespace usmarray::cuda {

// The queue's device must be current.
Event* record_event(Queue& queue, ur_command_t command);

}  // namespace usmarray::cuda
