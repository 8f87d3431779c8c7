#pragma once

namespace usmarray::runtime {

/// Loads the adapter through which SYCL reaches NVIDIA GPUs. It has to precede the first SYCL call:
/// the SYCL runtime looks for adapters once, and takes a loaded one by its soname.
void load_cuda_adapter();

/// Answers the getenv call that the CPU driver makes at every launch. Its other calls still reach getenv.
void keep_cpu_driver_off_environment();

}  // namespace usmarray::runtime
