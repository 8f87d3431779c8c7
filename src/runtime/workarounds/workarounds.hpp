#pragma once

#include <string>

#include "core/function_ref.hpp"

namespace usmarray::runtime {

/// Loads the adapter through which SYCL reaches NVIDIA GPUs. It has to precede the first SYCL call:
/// the SYCL runtime looks for adapters once, and takes a loaded one by its soname.
void load_cuda_adapter();

/// Why a registered OpenCL driver does not load, which OpenCL's loader keeps to itself; empty if all do.
std::string cpu_driver_failure();

/// The same for NVIDIA's driver, if it is installed.
std::string nvidia_driver_failure();

/// Makes the CPU's driver obey `thread_limit`, if it starts within `start_driver`.
void with_thread_limit(core::FunctionRef<void()> start_driver);

/// Answers the getenv call that the CPU driver makes at every launch. Its other calls still reach getenv.
void keep_cpu_driver_off_environment();

}  // namespace usmarray::runtime
