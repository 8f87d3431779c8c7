// Special functions of real numbers, under SciPy's names. Link usmarray::science.
//
// Operands broadcast and promote. Integers and bool compute in the device's default floating dtype. Outside a
// function's domain the result is NaN.
#pragma once

#include "usmarray/usmarray.hpp"

namespace usmarray::special {

// These are rows of the elementwise table, and so fuse.
using usmarray::erf;
using usmarray::erfc;
using usmarray::expit;

// clang-format off
//    name       in  what it computes
#define USMARRAY_SPECIAL_FUNCTIONS(ROW) \
  ROW(erfcx,     1, "exp(x**2) * erfc(x), without overflow on the way.") \
  ROW(erfinv,    1, "The inverse of erf.") \
  ROW(erfcinv,   1, "The inverse of erfc.") \
  ROW(ndtr,      1, "The distribution function of the standard normal distribution.") \
  ROW(ndtri,     1, "The inverse of ndtr.") \
  ROW(log_ndtr,  1, "log(ndtr(x)), accurate in both tails.") \
  ROW(gamma,     1, "The gamma function.") \
  ROW(gammaln,   1, "log(abs(gamma(x))).") \
  ROW(digamma,   1, "The derivative of gammaln.") \
  ROW(betaln,    2, "The logarithm of the magnitude of the beta function.") \
  ROW(gammainc,  2, "The regularised lower incomplete gamma function of shape x1, up to x2.") \
  ROW(gammaincc, 2, "1 - gammainc(x1, x2), accurate where that is small.") \
  ROW(betainc,   3, "The regularised incomplete beta function of shapes x1 and x2, up to x3.") \
  ROW(logit,     1, "log(x / (1 - x)), the inverse of expit.") \
  ROW(xlogy,     2, "x1 * log(x2), but 0 where x1 is 0 and x2 is not NaN.") \
  ROW(entr,      1, "-x * log(x); 0 at 0, and -inf below it.") \
  ROW(i0,        1, "The modified Bessel function of order 0.") \
  ROW(i0e,       1, "exp(-abs(x)) * i0(x), without overflow on the way.") \
  ROW(i1,        1, "The modified Bessel function of order 1.") \
  ROW(i1e,       1, "exp(-abs(x)) * i1(x), without overflow on the way.")
// clang-format on

#define USMARRAY_DECLARE(name, in, doc) Array name(USMARRAY_PARAMETERS_##in);
USMARRAY_SPECIAL_FUNCTIONS(USMARRAY_DECLARE)
#undef USMARRAY_DECLARE

/// `exp(x)` over its sum along some axes, without overflow on the way.
Array softmax(const Array& x, const Axes& axis = {});
Array log_softmax(const Array& x, const Axes& axis = {});

}  // namespace usmarray::special
