// While a function is traced, the public functions report their calls here instead of doing them.
//
// Their results are placeholders: arrays with a dtype, a shape and a device, but no memory.
#pragma once

#include <functional>
#include <utility>

#include "ops/formula.hpp"

namespace usmarray::ops {

/// A function that does not fuse, with all its arguments bound but the arrays and scalars.
struct Call {
  std::function<std::vector<Array>(std::span<const Operand>)> run;
  bool writes = false;  ///< to the first of them
};

class Tracer {
 public:
  virtual Array map(const Operation& op, const Formula& formula, std::span<const Operand> operands) = 0;
  virtual Array reduce(const Operation& op, const AxesAggregate& aggregate, const Array& x) = 0;
  virtual std::vector<Array> call(std::string_view name, Call call, std::span<const Operand> operands) = 0;
  virtual void assign(const Operation& op, const Array& out, const Operand& value) = 0;
  /// The function has looked at a shape, so what it does may hold for these shapes only.
  virtual void note_shape_read() = 0;

 protected:
  ~Tracer() = default;
};

/// Null unless this thread is tracing.
inline constinit thread_local Tracer* tracer = nullptr;

/// Sets `tracer` until the end of the scope.
class TracerScope {
 public:
  explicit TracerScope(Tracer* inner) : outer_{std::exchange(tracer, inner)} {}
  TracerScope(const TracerScope&) = delete;
  TracerScope& operator=(const TracerScope&) = delete;
  ~TracerScope() { tracer = outer_; }

 private:
  Tracer* outer_;
};

}  // namespace usmarray::ops
