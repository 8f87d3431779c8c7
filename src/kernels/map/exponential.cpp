#include "kernels/functors/exponential.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_EXPONENTIAL(USMARRAY_DEFINE_KERNELS)
USMARRAY_POWERS(USMARRAY_DEFINE_KERNELS)
USMARRAY_SPECIAL(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
