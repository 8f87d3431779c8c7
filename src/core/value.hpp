// Scalars as the bytes of one element.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "usmarray/core/scalar.hpp"

namespace usmarray::core {

/// One element of any dtype, small enough to be a kernel argument.
struct Value {
  std::array<std::uint64_t, 2> words{};

  template <class T>
  T as() const {
    T result;
    __builtin_memcpy(&result, words.data(), sizeof(T));
    return result;
  }

  template <class T>
  static Value of(T element) {
    Value value;
    __builtin_memcpy(value.words.data(), &element, sizeof(T));
    return value;
  }
};

/// False only if `dtype` is an integer dtype and `scalar` lies outside its range.
bool fits(const Scalar& scalar, DType dtype);

/// `scalar` as an element of `dtype`. Throws if it does not fit or would lose an imaginary part.
Value encode(std::string_view function, const Scalar& scalar, DType dtype);

Scalar decode(const Value& value, DType dtype);

/// The element `value` of dtype `from`, cast as a kernel would cast it.
Value cast(const Value& value, DType from, DType to);

/// The same for consecutive elements, in place. `to` is no wider than `from`.
void cast_elements(std::byte* elements, std::int64_t count, DType from, DType to);

}  // namespace usmarray::core
