// How many threads the CPU may use.
#pragma once

#include <optional>

namespace usmarray::runtime {

/// USMARRAY_NUM_THREADS, else OMP_NUM_THREADS, else a container's quota. Empty if nothing sets a limit.
std::optional<int> thread_limit();

}  // namespace usmarray::runtime
