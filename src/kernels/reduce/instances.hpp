// From a reducer to its kernels.
#pragma once

#include "kernels/reduce/cpu.hpp"
#include "kernels/reduce/gpu.hpp"

namespace usmarray::kernels {

struct ReduceKernel {
  int value_size;
  int state_size;
  DType state_dtype;  ///< meaningful if the states are numbers
  bool (*holds_values)(DType);
  int (*gpu_batch)(DType, const plan::Loop& reduced);
  void (*on_cpu)(runtime::Queue&, int64_t groups, const CpuReduceJob&);
  void (*on_gpu)(runtime::Queue&, int64_t groups, const GpuReduceJob&);
  const ReduceKernel& (*continuation)();  ///< the kernel that reduces this one's states
};

template <class R>
const ReduceKernel& reduce_kernel() {
  using State = typename R::State;
  static constexpr ReduceKernel kernel{
      sizeof(typename R::Value), sizeof(State),
      reducers::state_dtype<R>,  holds<typename R::Value>,
      GpuReduce<R>::batch_for,   launch_job<CpuReduce<R>>,
      launch_job<GpuReduce<R>>,  reduce_kernel<typename reducers::Continuation<R>::type>};
  return kernel;
}

/// The kernel of `Reducer<T, Largest>` for any dtype. A bool is ordered as the byte 0 or 1.
template <template <class, bool> class Reducer>
const ReduceKernel& ordering_kernel(DType dtype, bool largest) {
  const ReduceKernel* kernel = nullptr;
  core::with_dtype(dtype, [&]<DType D>(Tag<D>) {
    using T = Stored<Type<core::compute_dtype(D)>>;
    kernel = largest ? &reduce_kernel<Reducer<T, true>>() : &reduce_kernel<Reducer<T, false>>();
  });
  return *kernel;
}

// These are compiled in files of their own, in parallel.
const ReduceKernel& extreme_kernel(DType dtype, bool largest);
const ReduceKernel& arg_extreme_kernel(DType dtype, bool largest);

}  // namespace usmarray::kernels
