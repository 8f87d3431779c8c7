#include "kernels/functors/rounding.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_ROUNDING(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
