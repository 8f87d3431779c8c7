// For a library that keeps arrays between calls.
#pragma once

#include <functional>

namespace usmarray {

/// From now on `release_memory` first calls `clear`, which should let go of what can be made again.
void on_release_memory(std::function<void()> clear);

}  // namespace usmarray
