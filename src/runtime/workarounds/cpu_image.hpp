// Intel's CPU runtime 2025.3 takes 4 to 24 microseconds to run a kernel however small, and 3 on the calling
// thread. So we link the compiler's machine code ourselves, and call it. Neither the image's layout nor the
// calling convention is documented, so both are checked for each kernel. This can go when a queue runs a
// small kernel in well under a microsecond.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace usmarray::runtime {

/// A kernel of launch.hpp as a function of this process.
class LinkedKernel {
 public:
  /// Empty unless the `image`, which the driver must have loaded, is as we know them, with a kernel of this
  /// name whose first argument has so many bytes.
  static std::optional<LinkedKernel> link(std::span<const std::byte> image, std::string_view name,
                                          std::size_t kernel_bytes);

  /// Runs the groups on this thread and the pool's, with their local memory on the stack.
  void run(const void* kernel, std::size_t local_bytes, std::size_t groups, std::size_t items) const;

 private:
  void (*entry_)(const void* arguments, const std::size_t* group) = nullptr;
  std::size_t kernel_bytes_ = 0;
  std::size_t further_arguments_ = 0;  ///< of a local accessor: its bytes, and sometimes its length
};

}  // namespace usmarray::runtime
