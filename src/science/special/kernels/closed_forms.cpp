#include "closed_forms.hpp"

#include "../kernels.hpp"

namespace usmarray::special::kernels {
namespace {

using namespace science;

template <class T, class Function, int Arity>
struct Apply {
  T* result;
  Parameter<T> first;
  Parameter<T> second;

  template <int N>
  [[gnu::flatten]] USMARRAY_INLINE void operator()(const Batch<N>& batch) const {
    std::array<T, N> values = first[batch];
    if constexpr (Arity == 1) {
      unroll<N>([&](auto k) USMARRAY_INLINE { values[k] = Function{}(values[k]); });
    } else {
      const std::array<T, N> others = second[batch];
      unroll<N>([&](auto k) USMARRAY_INLINE { values[k] = Function{}(values[k], others[k]); });
    }
    batch.for_each([&](auto k, int64_t index) USMARRAY_INLINE { result[index] = values[k]; });
  }
};

/// A GPU's work-item needs 16 bytes in flight to hide the latency of memory.
template <class Function, int Arity>
void apply(const Operation& op, const Array& result, std::span<const Operand> operands) {
  dispatch<float, double>(op, result.dtype(), [&]<class T> {
    for_each_batch<1, 16 / sizeof(T)>(
        op, {result, operands.front(), operands.back()}, result.size(),
        Apply<T, Function, Arity>{data_of<T>(result), operands.front(), operands.back()});
  });
}

}  // namespace

#define USMARRAY_DEFINE(name, arity)                                                       \
  struct name##_function {                                                                 \
    USMARRAY_INLINE auto operator()(auto... x) const { return math::name(x...); }          \
  };                                                                                       \
  void name(const Operation& op, const Array& result, std::span<const Operand> operands) { \
    apply<name##_function, arity>(op, result, operands);                                   \
  }

USMARRAY_DEFINE(erfcx, 1)
USMARRAY_DEFINE(erfinv, 1)
USMARRAY_DEFINE(erfcinv, 1)
USMARRAY_DEFINE(ndtr, 1)
USMARRAY_DEFINE(ndtri, 1)
USMARRAY_DEFINE(log_ndtr, 1)
USMARRAY_DEFINE(gamma, 1)
USMARRAY_DEFINE(gammaln, 1)
USMARRAY_DEFINE(digamma, 1)
USMARRAY_DEFINE(logit, 1)
USMARRAY_DEFINE(xlogy, 2)
USMARRAY_DEFINE(entr, 1)
USMARRAY_DEFINE(i0, 1)
USMARRAY_DEFINE(i0e, 1)
USMARRAY_DEFINE(i1, 1)
USMARRAY_DEFINE(i1e, 1)

}  // namespace usmarray::special::kernels
