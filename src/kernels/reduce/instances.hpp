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

/// The kernels of R, with those that `Continuation` gives for its states.
template <class R, const ReduceKernel& (*Continuation)()>
const ReduceKernel& continued_by() {
  static constexpr ReduceKernel kernel{sizeof(typename R::Value), sizeof(typename R::State),
                                       reducers::state_dtype<R>,  holds<typename R::Value>,
                                       GpuReduce<R>::batch_for,   launch_job<CpuReduce<R>>,
                                       launch_job<GpuReduce<R>>,  Continuation};
  return kernel;
}

template <class R>
const ReduceKernel& reduce_kernel() {
  return continued_by<R, reduce_kernel<typename reducers::Continuation<R>::type>>();
}

const ReduceKernel& find_kernel(Reducer reducer, DType dtype);

// Each of these is a file, whose kernels for one dtype a CPU loads together.
const ReduceKernel& max_kernel(DType keys);
const ReduceKernel& argmax_kernel(DType keys);
const ReduceKernel& nan_skipping_kernel(Reducer reducer, DType dtype);

}  // namespace usmarray::kernels
