#include "core/value.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/overloaded.hpp"

namespace usmarray {

Kind Scalar::kind() const {
  return std::visit(core::Overloaded{[](Huge) { return Kind::integer; },
                                     []<class T>(T) { return usmarray::kind(dtype_of<T>); }},
                    value_);
}

std::complex<double> Scalar::to_complex() const {
  return std::visit(core::Overloaded{[](Huge huge) { return std::complex<double>{huge.value}; },
                                     [](auto value) { return std::complex<double>(value); }},
                    value_);
}

namespace core {
namespace {

template <Integer T>
bool in_range(const Scalar& scalar) {
  return std::visit(
      Overloaded{[](Integer auto value) { return std::in_range<T>(value); }, [](bool) { return true; },
                 [](double value) {
                   return std::trunc(value) >= static_cast<double>(std::numeric_limits<T>::min()) &&
                          value < std::ldexp(1.0, std::numeric_limits<T>::digits);
                 },
                 [](auto) { return false; }},
      scalar.value());
}

}  // namespace

bool fits(const Scalar& scalar, DType dtype) {
  bool result = true;
  with_dtype(dtype, [&]<DType D>(Tag<D>) {
    if constexpr (Integer<Type<D>>) result = in_range<Type<D>>(scalar);
  });
  return result;
}

Value encode(std::string_view function, const Scalar& scalar, DType dtype) {
  if (scalar.kind() == Kind::complex && kind(dtype) != Kind::complex && dtype != bool_) {
    fail<TypeError>(function, "{} cannot hold the complex number {}; use its real part or a complex dtype",
                    dtype, scalar);
  }
  if (!fits(scalar, dtype)) {
    if (std::isnan(scalar.to_complex().real())) {
      fail<ValueError>(function, "{} cannot hold NaN; use a floating dtype", dtype);
    }
    fail<OverflowError>(function, "{} is out of range for {}; cast to a wider dtype first", scalar, dtype);
  }
  return std::visit(Overloaded{[&](Scalar::Huge huge) { return cast(Value::of(huge.value), float64, dtype); },
                               [&]<class T>(T value) { return cast(Value::of(value), dtype_of<T>, dtype); }},
                    scalar.value());
}

Scalar decode(const Value& value, DType dtype) {
  switch (kind(dtype)) {
    case Kind::boolean: return value.as<std::uint8_t>() != 0;
    case Kind::integer:
      if (dtype == uint64) return value.as<std::uint64_t>();
      return cast(value, dtype, int64).as<std::int64_t>();
    case Kind::real: return cast(value, dtype, float64).as<double>();
    case Kind::complex: break;
  }
  const auto z = cast(value, dtype, complex128).as<Complex<double>>();
  return std::complex{z.re, z.im};
}

Value cast(const Value& value, DType from, DType to) {
  Value result;
  with_dtype(from, [&]<DType From>(Tag<From>) {
    const auto source = static_cast<Type<From>>(value.as<Stored<Type<From>>>());
    with_dtype(to, [&]<DType To>(Tag<To>) { result = Value::of(convert<Type<To>>(source)); });
  });
  return result;
}

void cast_elements(std::byte* elements, std::int64_t count, DType from, DType to) {
  for (std::int64_t i = 0; i < count; ++i) {
    Value value;
    std::memcpy(value.words.data(), elements + i * itemsize(from), itemsize(from));
    std::memcpy(elements + i * itemsize(to), cast(value, from, to).words.data(), itemsize(to));
  }
}

}  // namespace core
}  // namespace usmarray
