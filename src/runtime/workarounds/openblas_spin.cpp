// After each call, the threads of OpenBLAS 0.3.34 spin for a tenth of a second and never yield, which leaves
// our kernels one core. Only a variable shortens that, and it is read as the library loads. This can go when
// a function does.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {

void with_brief_openblas_spin(core::FunctionRef<void()> load) {
  static constexpr const char* variable = "OPENBLAS_THREAD_TIMEOUT";
  static char setting[] = "OPENBLAS_THREAD_TIMEOUT=19";  // the logarithm of a number of cycles
  if (std::getenv(variable)) return load();
  // setenv could free the list under a thread that reads it. This copy is never freed, and removing its last
  // entry moves no other.
  std::size_t count = 0;
  while (environ && environ[count]) ++count;
  char** const extended = new char* [count + 2] {};
  *std::copy_n(environ, count, extended) = setting;
  environ = extended;
  const std::unique_ptr<const char, decltype(&unsetenv)> unset_afterwards{variable, unsetenv};
  load();
}

}  // namespace usmarray::runtime
