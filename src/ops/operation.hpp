// What the library's own functions need beside Operation: formatted errors, and the point where they meet
// the queue.
#pragma once

#include "core/error.hpp"
#include "core/function_ref.hpp"
#include "core/promotion.hpp"
#include "ops/state.hpp"
#include "usmarray/operation.hpp"

namespace usmarray::ops {

template <class Exception, class... Args>
[[noreturn]] void fail(const Operation& op, fmt::format_string<Args...> text, Args&&... args) {
  core::fail<Exception>(op.name(), text, std::forward<Args>(args)...);
}

/// The dispatch point: everything that touches the elements of arrays is queued from inside `work`. Null
/// entries are skipped. The work is taken to be a pass over the largest array, or over `elements` if that is
/// more.
void run(const Operation& op, std::span<const Array* const> written, std::span<const Array* const> read,
         core::FunctionRef<void(runtime::Queue&)> work, int64_t elements = 0);

inline void run(const Operation& op, std::initializer_list<const Array*> written,
                std::initializer_list<const Array*> read, core::FunctionRef<void(runtime::Queue&)> work,
                int64_t elements = 0) {
  run(op, std::span{written}, std::span{read}, work, elements);
}

/// The queue of `device`, once it has all the work that this thread has asked for.
runtime::Queue& current_queue(const Device& device);

/// The dtype of an array or a typed scalar; empty for a scalar that adapts.
std::optional<DType> own_dtype(const Operand& operand);

/// Whether these are uint64 and a signed integer dtype, which promote to a float that cannot hold them.
inline bool lack_common_integer(DType a, DType b) {
  return kind(a) == Kind::integer && kind(b) == Kind::integer && kind(promote_types(a, b)) != Kind::integer;
}

/// NumPy 2's promotion of `operands` together with `dtype`, on a device that has every dtype.
DType promote(std::span<const Operand> operands, std::optional<DType> dtype = {});

}  // namespace usmarray::ops
