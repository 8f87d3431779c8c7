// The CPU's threads for work that the caller waits for.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.hpp"

namespace usmarray::runtime {

/// The stack of each thread of the pool.
inline constexpr std::size_t pool_stack_bytes = 16 << 20;

/// Calls `task(0)` to `task(count - 1)` on this thread and the pool's, in this one's floating-point mode, and
/// returns when all have ended. If some throw, this throws what the first of those did.
void parallel_for(std::int64_t count, core::FunctionRef<void(std::int64_t)> task);

}  // namespace usmarray::runtime
