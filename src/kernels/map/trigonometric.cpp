#include "kernels/functors/trigonometric.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_TRIGONOMETRIC(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
