// What keeps the pools from running the host out of memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/hardware.hpp"

namespace usmarray::runtime {

/// Linux counts memory as available until it is touched, so the pools report each of the CPU's blocks.
void note_untouched(const std::byte* data, std::int64_t bytes);
void forget_untouched(const std::byte* data);

/// Whether the host can back a further block of `hardware`, besides those that nothing has touched yet.
bool host_has_room(const Hardware& hardware, std::int64_t bytes);

/// While the pools of `cpu` keep much, a thread trims them as soon as the host's memory runs low.
void watch_pressure(const Hardware& cpu);

/// After this, that thread leaves the drivers alone.
void stop_watching_pressure();

}  // namespace usmarray::runtime
