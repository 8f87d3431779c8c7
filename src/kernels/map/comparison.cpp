#include "kernels/functors/comparison.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_COMPARISON(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
