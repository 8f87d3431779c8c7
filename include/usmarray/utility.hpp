// Utility functions.
#pragma once

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

Array all(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array any(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});

/// The `n`-th difference of neighbours, after `prepend` and `append` have been joined to `x`.
Array diff(const Array& x, std::int64_t axis = -1, std::int64_t n = 1,
           const std::optional<Operand>& prepend = {}, const std::optional<Operand>& append = {});

/// Where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.
Array isclose(const Operand& a, const Operand& b, const Operand& rtol = 1e-5, const Operand& atol = 1e-8,
              bool equal_nan = false);

/// Whether `isclose` holds everywhere. It waits for the answer.
bool allclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

}  // namespace usmarray
