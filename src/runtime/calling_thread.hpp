// What decides whether work may run on the calling thread.
#pragma once

#include <atomic>
#include <cstddef>

#include "core/function_ref.hpp"

namespace usmarray::runtime {

/// The calls under way in which other people's code has one of our SYCL queues, and may submit to it unseen.
inline constinit std::atomic<int> queue_loans = 0;

/// The bytes that are left of this thread's stack; 0 on a stack that is not the thread's own.
std::size_t stack_room();

/// Calls `work` where so many bytes of stack are left: here, or else on a new thread, for which this waits.
void with_stack_room(std::size_t bytes, core::FunctionRef<void()> work);

}  // namespace usmarray::runtime
