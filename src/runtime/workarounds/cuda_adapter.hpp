#pragma once

namespace usmarray::runtime {

/// Loads the adapter through which SYCL reaches NVIDIA GPUs. It has to precede the first SYCL call:
/// the SYCL runtime looks for adapters once, and takes a loaded one by its soname.
void load_cuda_adapter();

}  // namespace usmarray::runtime
