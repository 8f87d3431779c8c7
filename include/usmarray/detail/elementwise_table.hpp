// The elementwise functions. A row gives a function its C++ declaration, its type rules, its kernels,
// its Python binding and its docstring; the arithmetic is the functor of the same name in
// src/kernels/functors/. Each family is compiled as one file.
//
// The four middle columns say what happens when the operands promote to that kind of dtype:
//   native    a kernel for each dtype; half types compute in float32
//   modular   as native, but signed and unsigned integers share a kernel
//   exact     as native, but half types have kernels of their own
//   copy      the function changes nothing
//   to_int8   computes in int8
//   to_float  computes in the smallest floating dtype that holds the operands
//   to_double computes in the device's default floating dtype
//   to_bool   computes on the operands' truth values
//   refuse    TypeError
// The result has the `same` dtype as the computation, that dtype's `real` part, or is `boolean`.
#pragma once

// clang-format off
//  name              arity  bool       integer    real     complex  result
#define USMARRAY_ARITHMETIC(ROW) \
  ROW(add,                 2, native,    modular,   native,  native,  same,    "The sum of x1 and x2.") \
  ROW(subtract,            2, refuse,    modular,   native,  native,  same,    "x1 minus x2.") \
  ROW(multiply,            2, native,    modular,   native,  native,  same,    "The product of x1 and x2.") \
  ROW(divide,              2, to_double, to_double, native,  native,  same,    "x1 divided by x2.") \
  ROW(negative,            1, refuse,    modular,   native,  native,  same,    "x with its sign changed.") \
  ROW(positive,            1, refuse,    copy,      copy,    copy,    same,    "A copy of x.") \
  ROW(square,              1, to_int8,   modular,   native,  native,  same,    "x times itself.") \
  ROW(reciprocal,          1, to_double, to_double, native,  native,  same,    "1 divided by x.") \
  ROW(abs,                 1, copy,      native,    native,  native,  real,    "The magnitude of x.") \
  ROW(conj,                1, copy,      copy,      copy,    native,  same,    "The complex conjugate of x.")

#define USMARRAY_ROUNDING(ROW) \
  ROW(floor_divide,        2, to_int8,   native,    native,  refuse,  same,    "x1 / x2 rounded down. An integer divided by 0 gives 0.") \
  ROW(remainder,           2, to_int8,   native,    native,  refuse,  same,    "What floor_divide leaves, with the sign of x2.") \
  ROW(ceil,                1, copy,      copy,      native,  refuse,  same,    "x rounded up.") \
  ROW(floor,               1, copy,      copy,      native,  refuse,  same,    "x rounded down.") \
  ROW(trunc,               1, copy,      copy,      native,  refuse,  same,    "x rounded towards zero.") \
  ROW(round,               1, copy,      copy,      native,  native,  same,    "x rounded to the nearest integer, ties to even.") \
  ROW(sign,                1, refuse,    native,    native,  native,  same,    "x divided by its magnitude; 0 where x is 0.") \
  ROW(copysign,            2, to_float,  to_float,  native,  refuse,  same,    "The magnitude of x1 with the sign of x2.") \
  ROW(nextafter,           2, to_float,  to_float,  exact,   refuse,  same,    "The floating-point number after x1 in the direction of x2.")

#define USMARRAY_COMPARISON(ROW) \
  ROW(equal,               2, native,    modular,   native,  native,  boolean, "Whether x1 == x2.") \
  ROW(not_equal,           2, native,    modular,   native,  native,  boolean, "Whether x1 != x2.") \
  ROW(less,                2, native,    native,    native,  native,  boolean, "Whether x1 < x2.") \
  ROW(less_equal,          2, native,    native,    native,  native,  boolean, "Whether x1 <= x2.") \
  ROW(greater,             2, native,    native,    native,  native,  boolean, "Whether x1 > x2.") \
  ROW(greater_equal,       2, native,    native,    native,  native,  boolean, "Whether x1 >= x2.")

#define USMARRAY_LOGIC(ROW) \
  ROW(maximum,             2, native,    native,    native,  native,  same,    "The larger of x1 and x2; NaN if either is.") \
  ROW(minimum,             2, native,    native,    native,  native,  same,    "The smaller of x1 and x2; NaN if either is.") \
  ROW(bitwise_and,         2, native,    modular,   refuse,  refuse,  same,    "The bits set in both x1 and x2.") \
  ROW(bitwise_or,          2, native,    modular,   refuse,  refuse,  same,    "The bits set in x1 or x2.") \
  ROW(bitwise_xor,         2, native,    modular,   refuse,  refuse,  same,    "The bits set in just one of x1 and x2.") \
  ROW(bitwise_invert,      1, native,    modular,   refuse,  refuse,  same,    "x with every bit flipped.") \
  ROW(bitwise_left_shift,  2, to_int8,   modular,   refuse,  refuse,  same,    "x1 shifted left by x2 bits; 0 once all are shifted out.") \
  ROW(bitwise_right_shift, 2, to_int8,   native,    refuse,  refuse,  same,    "x1 shifted right by x2 bits, keeping its sign.") \
  ROW(logical_and,         2, native,    to_bool,   to_bool, to_bool, boolean, "Whether both x1 and x2 are true.") \
  ROW(logical_or,          2, native,    to_bool,   to_bool, to_bool, boolean, "Whether x1 or x2 is true.") \
  ROW(logical_xor,         2, native,    to_bool,   to_bool, to_bool, boolean, "Whether just one of x1 and x2 is true.") \
  ROW(logical_not,         1, native,    to_bool,   to_bool, to_bool, boolean, "Whether x is false.") \
  ROW(isfinite,            1, to_float,  to_float,  native,  native,  boolean, "Whether x is neither infinite nor NaN.") \
  ROW(isinf,               1, to_float,  to_float,  native,  native,  boolean, "Whether x is infinite.") \
  ROW(isnan,               1, to_float,  to_float,  native,  native,  boolean, "Whether x is NaN.") \
  ROW(signbit,             1, to_float,  to_float,  native,  refuse,  boolean, "Whether the sign bit of x is set.")

#define USMARRAY_EXPONENTIAL(ROW) \
  ROW(pow,                 2, to_int8,   native,    native,  native,  same,    "x1 to the power x2. A negative power of an integer is rounded towards zero.") \
  ROW(sqrt,                1, to_float,  to_float,  native,  native,  same,    "The principal square root of x.") \
  ROW(rsqrt,               1, to_float,  to_float,  native,  refuse,  same,    "1 divided by the square root of x.") \
  ROW(cbrt,                1, to_float,  to_float,  native,  refuse,  same,    "The cube root of x.") \
  ROW(hypot,               2, to_float,  to_float,  native,  refuse,  same,    "sqrt(x1**2 + x2**2), without overflow on the way.") \
  ROW(exp,                 1, to_float,  to_float,  native,  native,  same,    "e to the power x.") \
  ROW(exp2,                1, to_float,  to_float,  native,  native,  same,    "2 to the power x.") \
  ROW(expm1,               1, to_float,  to_float,  native,  native,  same,    "exp(x) - 1, accurate for small x.") \
  ROW(log,                 1, to_float,  to_float,  native,  native,  same,    "The natural logarithm of x.") \
  ROW(log1p,               1, to_float,  to_float,  native,  native,  same,    "log(1 + x), accurate for small x.") \
  ROW(log2,                1, to_float,  to_float,  native,  native,  same,    "The base 2 logarithm of x.") \
  ROW(log10,               1, to_float,  to_float,  native,  native,  same,    "The base 10 logarithm of x.") \
  ROW(logaddexp,           2, to_float,  to_float,  native,  refuse,  same,    "log(exp(x1) + exp(x2)), without overflow on the way.")

#define USMARRAY_TRIGONOMETRIC(ROW) \
  ROW(sin,                 1, to_float,  to_float,  native,  native,  same,    "The sine of x, in radians.") \
  ROW(cos,                 1, to_float,  to_float,  native,  native,  same,    "The cosine of x, in radians.") \
  ROW(tan,                 1, to_float,  to_float,  native,  native,  same,    "The tangent of x, in radians.") \
  ROW(asin,                1, to_float,  to_float,  native,  native,  same,    "The inverse sine of x.") \
  ROW(acos,                1, to_float,  to_float,  native,  native,  same,    "The inverse cosine of x.") \
  ROW(atan,                1, to_float,  to_float,  native,  native,  same,    "The inverse tangent of x.") \
  ROW(atan2,               2, to_float,  to_float,  native,  refuse,  same,    "The angle of the point (x2, x1), between -pi and pi.") \
  ROW(angle,               1, to_float,  to_float,  native,  native,  real,    "The angle of x in the complex plane, between -pi and pi.") \
  ROW(sinh,                1, to_float,  to_float,  native,  native,  same,    "The hyperbolic sine of x.") \
  ROW(cosh,                1, to_float,  to_float,  native,  native,  same,    "The hyperbolic cosine of x.") \
  ROW(tanh,                1, to_float,  to_float,  native,  native,  same,    "The hyperbolic tangent of x.") \
  ROW(asinh,               1, to_float,  to_float,  native,  native,  same,    "The inverse hyperbolic sine of x.") \
  ROW(acosh,               1, to_float,  to_float,  native,  native,  same,    "The inverse hyperbolic cosine of x.") \
  ROW(atanh,               1, to_float,  to_float,  native,  native,  same,    "The inverse hyperbolic tangent of x.")

#define USMARRAY_ELEMENTWISE(ROW) \
  USMARRAY_ARITHMETIC(ROW) USMARRAY_ROUNDING(ROW) USMARRAY_COMPARISON(ROW) USMARRAY_LOGIC(ROW) \
  USMARRAY_EXPONENTIAL(ROW) USMARRAY_TRIGONOMETRIC(ROW)
// clang-format on
