// Elementwise work and reductions once promotion is over, as data that can be run now or recorded.
#pragma once

#include "core/functions.hpp"
#include "kernels/reduce.hpp"
#include "ops/operation.hpp"

namespace usmarray::ops {

struct Formula {
  enum class Form : std::uint8_t {
    function,
    mixed_comparison,  ///< a function of int64 and uint64, which have no common integer dtype
    where,
    clip,
    cast,
  };

  Form form;
  DType dtype;  ///< that the operands are computed in, and that a scalar without one takes
  DType result;
  core::Function function{};

  bool operator==(const Formula&) const = default;
};

/// Whether `operand`, as the exponent of pow, makes it a square: correctly rounded, and several times as
/// fast.
inline bool is_two(const Operand& operand) {
  return operand.scalar() && operand.scalar()->to_complex() == 2.0;
}

Array evaluate(const Operation& op, Formula formula, std::span<const Operand> operands,
               const Output& output = {});

struct Aggregate {
  kernels::Reducer reducer;
  DType compute;
  DType result;                        ///< as the kernel writes it
  std::optional<Scalar> if_empty;      ///< the result for a line of no elements, if there is one
  std::optional<double> correction{};  ///< if given, the result is divided by the line's length less this
};

/// An Aggregate along sorted `axes`.
struct AxesAggregate : Aggregate {
  AxisList axes;
  bool keepdims;

  Shape result_shape(Shape shape) const;
};

/// Each line of `x` stands for `length` elements, which are more than its own if it holds partial results.
Array evaluate(const Operation& op, const AxesAggregate& aggregate, const Array& x, int64_t length);

}  // namespace usmarray::ops
