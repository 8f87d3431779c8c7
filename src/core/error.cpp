#include "core/error.hpp"

#include <fmt/ranges.h>

#include "core/overloaded.hpp"

namespace usmarray {

std::string format_as(const Scalar& scalar) {
  return std::visit(core::Overloaded{
                        [](auto value) { return fmt::format("{}", value); },
                        [](Scalar::Huge huge) { return fmt::format("{}", huge.value); },
                        [](std::complex<double> z) { return fmt::format("({}{:+}j)", z.real(), z.imag()); },
                    },
                    scalar.value());
}

std::string core::tuple(std::span<const std::int64_t> values) {
  return fmt::format("({}{})", fmt::join(values, ", "), values.size() == 1 ? "," : "");
}

std::string core::message(std::string_view function, fmt::string_view text, fmt::format_args args) {
  return fmt::format("{}: {}", function, fmt::vformat(text, args));
}

}  // namespace usmarray
