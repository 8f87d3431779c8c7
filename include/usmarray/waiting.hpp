// How a language binding takes part in the library's waits.
#pragma once

#include <functional>

namespace usmarray {

/// Either may be null. Both are called on any thread, and with none of the library's locks held.
struct WaitHooks {
  /// Called every 50 ms while the caller waits for much queued work. What it throws ends that wait and
  /// the operation; the work stays queued.
  void (*check_interrupt)() = nullptr;

  /// Has to call `wait`, which a destructor needs. It may let go of an interpreter's lock meanwhile.
  void (*around_destructor_wait)(const std::function<void()>& wait) = nullptr;
};

/// For the whole process.
void set_wait_hooks(WaitHooks hooks);

}  // namespace usmarray
