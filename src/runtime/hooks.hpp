// The calling side of usmarray/waiting.hpp.
#pragma once

#include <functional>

namespace usmarray::runtime {

/// While this is set the thread runs none of the caller's code: it checks for no interrupt, and drops no
/// owner.
inline constinit thread_local bool is_uninterruptible = false;

bool can_be_interrupted();
void check_interrupt();
void wait_in_destructor(const std::function<void()>& wait);

}  // namespace usmarray::runtime
