// Wording errors: "function: what is wrong; what to do".
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

#include "usmarray/core/dtype.hpp"
#include "usmarray/core/errors.hpp"
#include "usmarray/core/scalar.hpp"

namespace usmarray {

// {fmt} finds these by argument-dependent lookup.
inline std::string_view format_as(DType dtype) { return to_string(dtype); }
std::string format_as(const Scalar& scalar);

namespace core {

/// A shape as Python prints it: "(3,)".
std::string tuple(std::span<const std::int64_t> values);

[[gnu::cold]] std::string message(std::string_view function, fmt::string_view text, fmt::format_args args);

template <class Exception, class... Args>
[[noreturn]] void fail(std::string_view function, fmt::format_string<Args...> text, Args&&... args) {
  throw Exception{message(function, text.get(), fmt::make_format_args(args...))};
}

}  // namespace core
}  // namespace usmarray
