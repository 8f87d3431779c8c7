// What the parts of the second library share on the host.
#pragma once

#include <fmt/format.h>

#include <usmarray/usmarray.hpp>

#pragma GCC visibility push(hidden)

namespace usmarray::science {

using std::int64_t;

template <class Exception, class... Args>
[[noreturn]] void fail(const Operation& op, fmt::format_string<Args...> text, Args&&... args) {
  op.fail<Exception>(fmt::format(text, std::forward<Args>(args)...));
}

/// As Python prints it: "(3,)".
std::string tuple(const Shape& shape);

/// The dtype in which numbers of `dtype` are computed: of single or double precision.
DType working_dtype(const Operation& op, DType dtype);

/// `operand` for a kernel that walks the dense array `result`: a scalar, one element of `dtype`, or an array
/// of `dtype` that lies as `result` does.
Operand laid_out_as(const Array& result, const Operand& operand, DType dtype);

constexpr int64_t ceil_div(int64_t n, int64_t d) { return n / d + (n % d > 0); }

}  // namespace usmarray::science

#pragma GCC visibility pop
