// Which devices this build has kernels for.
#pragma once

#include <string>
#include <sycl/sycl.hpp>

namespace usmarray::runtime {

/// Why this build cannot run on `device`, and the remedy; empty if it can.
std::string missing_kernels(const sycl::device& device);

bool runs_avx512(const sycl::device& device);

}  // namespace usmarray::runtime
