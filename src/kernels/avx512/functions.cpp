#include "kernels/avx512/avx512.hpp"
#include "kernels/functors/exponential.hpp"
#include "kernels/functors/trigonometric.hpp"
#include "kernels/map/instances.hpp"

namespace usmarray::kernels::avx512 {
namespace {

template <class T, int Arity>
using Inputs = std::conditional_t<Arity == 1, Types<T>, Types<T, T>>;

template <class F, class T, int Arity>
constexpr MapKernel kernel{.outputs = 1,
                           .operands = 1 + Arity,
                           .dtypes = {dtype_for<T>, dtype_for<T>, dtype_for<T>},
                           .tiles = launch_job<Copy<TileMap<F, Types<T>, Inputs<T, Arity>>>>};

}  // namespace

const MapKernel* function_kernel(core::Function function, DType dtype) {
  if (kind(dtype) != Kind::real) return nullptr;
#define USMARRAY_CASE(name, arity, ...) \
  case core::Function::name:            \
    return dtype == float64 ? &kernel<functors::name, double, arity> : &kernel<functors::name, float, arity>;
  switch (function) {
    USMARRAY_EXPONENTIAL(USMARRAY_CASE)
    USMARRAY_TRIGONOMETRIC(USMARRAY_CASE)
    USMARRAY_SPECIAL(USMARRAY_CASE)
    default: return nullptr;
  }
#undef USMARRAY_CASE
}

}  // namespace usmarray::kernels::avx512
