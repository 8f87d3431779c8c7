// What concerns the whole process: forks, its exit, and the hooks of usmarray/waiting.hpp.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace usmarray::runtime {

/// From now on, `is_forked` is true in child processes.
void watch_for_fork();

/// A forked child has the parent's queues but none of the threads that run them.
bool is_forked();

/// Throws in a forked child, which would otherwise hang.
void refuse_if_forked();

/// A recursive mutex for tables of the whole process. A forked child that finds it taken throws, since
/// it may lack the thread that has it.
class GlobalMutex {
 public:
  void lock() {
    if (!is_forked()) return mutex_.lock();
    if (!mutex_.try_lock()) refuse_if_forked();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::recursive_mutex mutex_;
};

/// Makes the process wait for every queue before the SYCL runtime is torn down.
void wait_at_exit();

/// While this is set the thread runs none of the caller's code: it checks for no interrupt, and drops no
/// owner.
inline constinit thread_local bool is_uninterruptible = false;

/// Whether other code has had a SYCL queue that we work on or follow, and so may have put host tasks before
/// our work.
inline std::atomic<bool> has_shared_a_queue = false;

bool can_be_interrupted();
void check_interrupt();
void wait_in_destructor(const std::function<void()>& wait);

}  // namespace usmarray::runtime
