// The calling side of usmarray/waiting.hpp.
#pragma once

#include <functional>

namespace usmarray::runtime {

/// While this is set, no wait of the thread can be interrupted.
inline constinit thread_local bool is_uninterruptible = false;

bool can_be_interrupted();
void check_interrupt();
void wait_in_destructor(const std::function<void()>& wait);

}  // namespace usmarray::runtime
