// Intel's CPU driver 2025.3 ignores a container's quota, and takes the number of its threads only from the
// environment, as it starts. This can go when it has a function for that.
#include <cstdlib>
#include <string>

#include "runtime/threads.hpp"
#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {

void with_thread_limit(core::FunctionRef<void()> start_driver) {
  constexpr const char* variable = "DPCPP_CPU_NUM_CUS";
  const std::optional<int> limit = thread_limit();
  if (!limit || std::getenv(variable)) return start_driver();
  struct Unsetter {
    ~Unsetter() { unsetenv(variable); }  // a child process may be given another limit
  } const unsetter;
  setenv(variable, std::to_string(*limit).c_str(), 1);
  start_driver();
}

}  // namespace usmarray::runtime
