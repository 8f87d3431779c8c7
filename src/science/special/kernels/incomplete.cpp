#include "incomplete.hpp"

#include "../kernels.hpp"

namespace usmarray::special::kernels {
namespace {

using namespace science;

enum class Function : std::uint8_t { betaln, gammainc, gammaincc, betainc };

/// The functions share their code, and so a kernel. It computes in `Wide`.
template <class T, class Wide>
struct Apply {
  T* result;
  Parameter<T> first;
  Parameter<T> second;
  Parameter<T> last;
  Function function;

  USMARRAY_INLINE Wide compute(Wide a, Wide b, Wide x) const {
    switch (function) {
      case Function::betaln: return math::betaln(a, b);
      case Function::gammainc: return math::gammainc(a, x);
      case Function::gammaincc: return math::gammaincc(a, x);
      default: return math::betainc(a, b, x);
    }
  }

  USMARRAY_INLINE void operator()(int64_t i) const {
    result[i] = static_cast<T>(compute(first[i], second[i], last[i]));
  }
};

/// Large exponents lose digits, so single precision is computed in double where the device has it.
void apply(Function function, const Operation& op, const Array& result, std::span<const Operand> operands) {
  constexpr int cost = 256;
  const auto launch = [&]<class T, class Wide> {
    for_each(op, {result, operands[0], operands[1], operands.back()}, result.size(), cost,
             Apply<T, Wide>{data_of<T>(result), operands[0], operands[1], operands.back(), function});
  };
  if (result.dtype() == float64) return launch.operator()<double, double>();
  op.device().has_fp64() ? launch.operator()<float, double>() : launch.operator()<float, float>();
}

}  // namespace

#define USMARRAY_DEFINE(name)                                                              \
  void name(const Operation& op, const Array& result, std::span<const Operand> operands) { \
    apply(Function::name, op, result, operands);                                           \
  }

USMARRAY_DEFINE(betaln)
USMARRAY_DEFINE(gammainc)
USMARRAY_DEFINE(gammaincc)
USMARRAY_DEFINE(betainc)

}  // namespace usmarray::special::kernels
