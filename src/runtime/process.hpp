// The start and the end of the process.
#pragma once

namespace usmarray::runtime {

/// From now on, `is_forked` is true in child processes.
void watch_for_fork();

/// A forked child has the parent's queues but none of the threads that run them.
bool is_forked();

/// Throws in a forked child, which would otherwise hang.
void refuse_if_forked();

/// Makes the process wait for every queue before the SYCL runtime is torn down.
void finish_at_exit();

}  // namespace usmarray::runtime
