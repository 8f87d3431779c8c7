// Fusion: elementwise work is deferred, and runs in as few passes over memory as it can.
//
//     const auto distance = usmarray::fuse([](const Array& a, const Array& b, double scale) {
//       return sum(sqrt(a * a + b * b) * scale, -1);
//     });
//     Array d = distance(a, b, 0.5);
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "usmarray/array.hpp"

namespace usmarray {

namespace fusion {
class ThreadDeferral;
}

struct FuseOptions {
  /// A promise that no other library writes meanwhile to the memory that it shares with us. Without it, an
  /// operation that reads such memory runs at once.
  bool exclusive = false;
};

/// While one of these lasts, the elementwise work of the thread that made it is fused. They nest.
class Fusing {
 public:
  explicit Fusing(FuseOptions options = {});
  Fusing(const Fusing&) = delete;
  Fusing& operator=(const Fusing&) = delete;
  /// Calls `end`, and throws what that does unless an exception is already on its way.
  ~Fusing() noexcept(false);

  /// Queues the work that is still deferred, unless an outer guard goes on. A second call does nothing.
  void end();

 private:
  std::shared_ptr<fusion::ThreadDeferral> deferral_;
  FuseOptions options_;
  int exceptions_ = std::uncaught_exceptions();
};

/// Fuses `work`, and returns a line for each of its fused kernels and for each function that ran on its own.
/// The arrays that it is to compute must outlive it.
std::string explain_fusion(const std::function<void()>& work, FuseOptions options = {});

/// A function that is called under a `Fusing` guard.
template <class F>
class Fused {
 public:
  explicit Fused(F function, FuseOptions options = {}) : function_{std::move(function)}, options_{options} {}

  template <class... Args>
  auto operator()(Args&&... args) const {
    Fusing fusing{options_};
    if constexpr (std::is_void_v<std::invoke_result_t<F&, Args...>>) {
      std::invoke(function_, std::forward<Args>(args)...);
    } else {
      auto result = std::invoke(function_, std::forward<Args>(args)...);
      fusing.end();  // Clang would leak the result if the destructor threw
      return result;
    }
  }

  /// Calls the function, and returns `explain_fusion` of that call.
  template <class... Args>
  std::string explain(Args&&... args) const {
    const auto call = [&] { return std::invoke(function_, std::forward<Args>(args)...); };
    if constexpr (std::is_void_v<decltype(call())>) {
      return explain_fusion(call, options_);
    } else {
      std::optional<decltype(call())> result;
      return explain_fusion([&] { result.emplace(call()); }, options_);
    }
  }

 private:
  mutable F function_;
  FuseOptions options_;
};

template <class F>
Fused<F> fuse(F function, FuseOptions options = {}) {
  return Fused<F>{std::move(function), options};
}

}  // namespace usmarray
