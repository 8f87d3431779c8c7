#include "kernels/reduce/instances.hpp"

namespace usmarray::kernels {

const ReduceKernel& extreme_kernel(DType dtype, bool largest) {
  return ordering_kernel<reducers::Extreme>(dtype, largest);
}

}  // namespace usmarray::kernels
