// C++ operators on arrays, with the meanings that they have in Python.
#pragma once

#include "usmarray/elementwise.hpp"

namespace usmarray {

#define USMARRAY_OPERATOR(symbol, name)                                                     \
  inline Array operator symbol(const Array& x1, const Operand& x2) { return name(x1, x2); } \
  template <Element T>                                                                      \
  Array operator symbol(T x1, const Array& x2) {                                            \
    return name(x1, x2);                                                                    \
  }
#define USMARRAY_ASSIGNING_OPERATOR(symbol, name) \
  USMARRAY_OPERATOR(symbol, name)                 \
  inline Array operator symbol## = (const Array& x1, const Operand& x2) { return name(x1, x2, {.out = x1}); }

USMARRAY_ASSIGNING_OPERATOR(+, add)
USMARRAY_ASSIGNING_OPERATOR(-, subtract)
USMARRAY_ASSIGNING_OPERATOR(*, multiply)
USMARRAY_ASSIGNING_OPERATOR(/, divide)
USMARRAY_ASSIGNING_OPERATOR(%, remainder)
USMARRAY_ASSIGNING_OPERATOR(&, bitwise_and)
USMARRAY_ASSIGNING_OPERATOR(|, bitwise_or)
USMARRAY_ASSIGNING_OPERATOR(^, bitwise_xor)
USMARRAY_ASSIGNING_OPERATOR(<<, bitwise_left_shift)
USMARRAY_ASSIGNING_OPERATOR(>>, bitwise_right_shift)
USMARRAY_OPERATOR(==, equal)
USMARRAY_OPERATOR(!=, not_equal)
USMARRAY_OPERATOR(<, less)
USMARRAY_OPERATOR(<=, less_equal)
USMARRAY_OPERATOR(>, greater)
USMARRAY_OPERATOR(>=, greater_equal)

// Without these, g++ 12 takes `x == 1` for `1 == x` reversed, which must return bool.
template <Element T>
Array operator==(const Array& x1, T x2) {
  return equal(x1, x2);
}
template <Element T>
Array operator!=(const Array& x1, T x2) {
  return not_equal(x1, x2);
}

#undef USMARRAY_ASSIGNING_OPERATOR
#undef USMARRAY_OPERATOR

inline Array operator+(const Array& x) { return positive(x); }
inline Array operator-(const Array& x) { return negative(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }

}  // namespace usmarray
