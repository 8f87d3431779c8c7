// After each call, the threads of OpenBLAS 0.3.34 spin for a tenth of a second and never yield, which leaves
// our kernels one core. Only a variable shortens that, and it is read as the library loads. This can go when
// a function does.
#include <unistd.h>

#include <cstdlib>
#include <utility>
#include <vector>

#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {

void with_brief_openblas_spin(core::FunctionRef<void()> load) {
  if (std::getenv("OPENBLAS_THREAD_TIMEOUT")) return load();
  static char setting[] = "OPENBLAS_THREAD_TIMEOUT=19";  // the logarithm of a number of cycles
  // setenv could free the list under a thread that reads it, so this one is a copy that is never freed.
  static std::vector<char*>& extended = *[] {
    auto* entries = new std::vector<char*>{setting};
    for (char** entry = environ; entry && *entry; ++entry) entries->push_back(*entry);
    entries->push_back(nullptr);
    return entries;
  }();
  struct Restorer {
    char** former;
    ~Restorer() {
      if (environ == extended.data()) environ = former;
    }
  } const restorer{std::exchange(environ, extended.data())};
  load();
}

}  // namespace usmarray::runtime
