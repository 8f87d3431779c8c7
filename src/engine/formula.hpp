// Elementwise work and reductions once promotion is over, as data that can be run now or later.
#pragma once

#include "core/functions.hpp"
#include "engine/run.hpp"
#include "kernels/reduce/reduce.hpp"

namespace usmarray::engine {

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

  bool is_function() const { return form == Form::function || form == Form::mixed_comparison; }
  bool operator==(const Formula&) const = default;
};

Array evaluate(const Operation& op, Formula formula, std::span<const Operand> operands,
               const Output& output = {});

/// The operands broadcast to `out`, which has the formula's result dtype.
void evaluate_into(const Operation& op, const Formula& formula, std::span<const Operand> operands,
                   const Array& out);

struct Aggregate {
  kernels::Reducer reducer;
  DType compute;
  DType result;   ///< as the kernel writes it
  AxisList axes;  ///< sorted
  bool keepdims;
  bool skips_nans;
  double correction;  ///< of a variance

  bool operator==(const Aggregate&) const = default;
};

/// Each line of `x` stands for `length` elements, which are more than its own if it holds partial results.
/// `x` has elements, and does not overlap `out`.
void evaluate_into(const Operation& op, const Aggregate& aggregate, const Array& x, const Array& out,
                   int64_t length);

}  // namespace usmarray::engine
