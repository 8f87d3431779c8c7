#pragma once

#include <utility>

namespace usmarray::core {

template <class Signature>
class FunctionRef;

/// A callable parameter that neither copies nor allocates. It must not outlive the call.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& callable)
      : callable_{static_cast<const void*>(&callable)}, call_{[](const void* f, Args... args) -> Result {
          return (*static_cast<const F*>(f))(std::forward<Args>(args)...);
        }} {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace usmarray::core
