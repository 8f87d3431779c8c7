// The host's memory. Linux grants more of it than it has, and kills a process that then touches it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace usmarray::runtime {

/// In bytes, within the limits of this process's control groups.
struct HostMemory {
  std::int64_t total;
  std::int64_t available;  ///< with the file cache that would be given up, and free swap space
};

HostMemory host_memory();

/// The bytes of the whole pages in this range that are not in memory.
std::int64_t absent_bytes(const std::byte* data, std::int64_t bytes);

}  // namespace usmarray::runtime
