// The calling side of usmarray/waiting.hpp.
#pragma once

#include <functional>

namespace usmarray::runtime {

bool can_be_interrupted();
void check_interrupt();
void wait_in_destructor(const std::function<void()>& wait);

}  // namespace usmarray::runtime
