// Intel's SYCL runtime 2025.3 comes without an adapter for NVIDIA GPUs, and does not search for ours. This
// can go when it has its own, or takes a further one by name.
#pragma once

namespace usmarray::runtime {

/// Loads the adapter through which SYCL reaches NVIDIA GPUs. It has to precede the first SYCL call:
/// the SYCL runtime looks for adapters once, and takes a loaded one by its soname.
void load_cuda_adapter();

}  // namespace usmarray::runtime
