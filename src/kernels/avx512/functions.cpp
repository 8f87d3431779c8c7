#include "kernels/avx512/avx512.hpp"
#include "kernels/functors/exponential.hpp"
#include "kernels/functors/rounding.hpp"
#include "kernels/functors/trigonometric.hpp"
#include "kernels/map/instances.hpp"

namespace usmarray::kernels::avx512 {
namespace {

template <class F, class T, int Arity>
constexpr MapKernel kernel{.outputs = 1,
                           .operands = 1 + Arity,
                           .dtypes = {dtype_for<T>, dtype_for<T>, dtype_for<T>},
                           .tiles = launch_job<Copy<TileMap<F, Types<T>, Repeated<T, Arity>>>>};

const MapKernel* transcendental(core::Function function, DType dtype) {
#define USMARRAY_CASE(name, arity, ...) \
  case core::Function::name:            \
    return dtype == float64 ? &kernel<functors::name, double, arity> : &kernel<functors::name, float, arity>;
  switch (function) {
    USMARRAY_EXPONENTIAL(USMARRAY_CASE)
    USMARRAY_POWERS(USMARRAY_CASE)
    USMARRAY_TRIGONOMETRIC(USMARRAY_CASE)
    USMARRAY_SPECIAL(USMARRAY_CASE)
    default: return nullptr;
  }
#undef USMARRAY_CASE
}

}  // namespace

const MapKernel* function_kernel(core::Function function, DType dtype) {
  using enum core::Function;
  if (is_half(dtype)) {
    if (function == add) return &kernel<functors::add, float, 2>;
    if (function == subtract) return &kernel<functors::subtract, float, 2>;
    if (function == multiply) return &kernel<functors::multiply, float, 2>;
    if (function == divide) return &kernel<functors::divide, float, 2>;
  }
  if (dtype == int32 && function == floor_divide) return &kernel<functors::floor_divide, std::int32_t, 2>;
  if (dtype == int32 && function == remainder) return &kernel<functors::remainder, std::int32_t, 2>;
  return kind(dtype) == Kind::real ? transcendental(function, dtype) : nullptr;
}

}  // namespace usmarray::kernels::avx512
