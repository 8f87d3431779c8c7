// The kernels of the distributions. A result is in C order and not empty, and parameters come from
// `laid_out_as`. None uses more of the stream than a block for each element, rounded up to 16.
#pragma once

#include <usmarray/usmarray.hpp>

#include "philox.hpp"

#pragma GCC visibility push(hidden)

namespace usmarray::random::kernels {

/// With what their two parameters are. The first four need no rejection.
enum class Continuous : std::uint8_t {
  uniform,      ///< low, high
  normal,       ///< mean, deviation
  lognormal,    ///< the same of its logarithm
  exponential,  ///< 0, scale
  gamma,        ///< shape, scale
  beta,         ///< a, b
  student,      ///< degrees of freedom, unused
};

/// The result and the parameters have one dtype, of single or double precision.
void by_transform(const Operation& op, Continuous distribution, Stream stream, const Array& result,
                  const Operand& first, const Operand& second);
void by_rejection(const Operation& op, Continuous distribution, Stream stream, const Array& result,
                  const Operand& first, const Operand& second);

/// From `low` to `high`, both included. They are uint64, and wrap.
void integers(const Operation& op, Stream stream, const Array& result, const Operand& low,
              const Operand& high);

/// The results and `trials` are int64, and the other parameter is of the device's default floating dtype.
void poisson(const Operation& op, Stream stream, const Array& result, const Operand& mean);
void binomial(const Operation& op, Stream stream, const Array& result, const Operand& trials,
              const Operand& chance);

}  // namespace usmarray::random::kernels

#pragma GCC visibility pop
