// An event is a CUDA event, recorded once, right after its command.
#pragma once

#include "queue.hpp"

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
