// What the library's own functions need beside Operation: formatted errors and promotion.
#pragma once

#include "core/error.hpp"
#include "core/promotion.hpp"
#include "core/value.hpp"
#include "engine/state.hpp"
#include "usmarray/core/operation.hpp"

namespace usmarray::engine {

template <class Exception, class... Args>
[[noreturn]] void fail(const Operation& op, fmt::format_string<Args...> text, Args&&... args) {
  core::fail<Exception>(op.name(), text, std::forward<Args>(args)...);
}

inline void check_matrices(const Operation& op, const Array& x) {
  if (x.ndim() < 2)
    fail<ValueError>(op, "needs at least 2 dimensions, but the shape is {}", core::tuple(x.shape()));
}

/// The dtype of an array or a typed scalar; empty for a scalar that adapts.
std::optional<DType> own_dtype(const Operand& operand);

/// Whether these are uint64 and a signed integer dtype, which promote to a float that cannot hold them.
inline bool lack_common_integer(DType a, DType b) {
  return kind(a) == Kind::integer && kind(b) == Kind::integer && kind(promote_types(a, b)) != Kind::integer;
}

/// NumPy 2's promotion of `operands` together with `dtype`, on a device that has every dtype.
DType promote(std::span<const Operand> operands, std::optional<DType> dtype = {});

}  // namespace usmarray::engine
