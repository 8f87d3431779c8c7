#pragma once

#include <link.h>

#include <optional>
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

/// Intel's CPU driver, if it is loaded.
std::optional<dl_phdr_info> find_cpu_driver();

/// Makes the CPU's driver obey `thread_limit`, and leave the environment alone at a launch. It has to follow
/// the listing of the devices, and precede the first context.
void replace_cpu_drivers_imports();

/// Loads the mathematical functions that our kernels for AVX-512 import, from beside the CPU's driver. False
/// if they are not there.
bool load_avx512_math();

/// Calls `load`, so that the idle threads of an OpenBLAS that it loads soon go to sleep.
void with_brief_openblas_spin(core::FunctionRef<void()> load);

}  // namespace usmarray::runtime
