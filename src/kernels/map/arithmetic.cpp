#include "kernels/functors/arithmetic.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_ARITHMETIC(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
