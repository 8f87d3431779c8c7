// Where the engine meets fusion, which src/fuse/ implements.
#pragma once

#include <variant>

#include "engine/formula.hpp"

namespace usmarray::engine {

using Work = std::variant<Formula, Aggregate>;

/// The work that one thread has deferred.
class Deferral : public runtime::DeferredWork {
 public:
  /// Takes on `out = work(operands)`, which has been checked. Returns false if it is to run now.
  virtual bool defer(const Operation& op, Work work, std::span<const Operand> operands, const Array& out) = 0;

  /// Flushes if the work keeps too many arrays alive.
  virtual void before_allocation() = 0;

  /// For work that runs now.
  virtual void before_launch(const Operation& op, bool writes_shared_memory) = 0;

 protected:
  ~Deferral() = default;
};

/// Null unless this thread is in a fused function.
inline constinit thread_local Deferral* deferral = nullptr;

}  // namespace usmarray::engine
