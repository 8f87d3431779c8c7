#include "kernels/functors/logic.hpp"

#include "kernels/map/instances.hpp"

namespace usmarray::kernels {

USMARRAY_LOGIC(USMARRAY_DEFINE_KERNELS)

}  // namespace usmarray::kernels
