#include "driver/driver.hpp"

#include <dlfcn.h>

#include "loader/error.hpp"

namespace usmarray::cuda {
namespace {

constinit Driver functions;

template <class Function>
bool resolve(void* library, const char* symbol, Function& function) {
  function.unchecked = reinterpret_cast<decltype(function.unchecked)>(dlsym(library, symbol));
  return function.unchecked != nullptr;
}

}  // namespace

bool open_driver() {
  // Never closed: the driver has threads and exit handlers of its own.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return false;

// cuda.h renames functions to the version that it declares (cuMemAlloc is cuMemAlloc_v2), so the name
// has to be expanded before it is quoted.
#define QUOTED(symbol) #symbol
#define DRIVER_FUNCTION(function) \
  if (!resolve(library, QUOTED(function), functions.function)) return false;
#include "driver/driver.def"
#undef DRIVER_FUNCTION
#undef QUOTED

  return functions.cuInit.unchecked(0) == CUDA_SUCCESS;
}

const Driver& driver() { return functions; }

void throw_driver_error(const char* function, CUresult result) {
  const auto look_up = [result](const auto& describe) {
    const char* text = nullptr;
    return describe.unchecked(result, &text) == CUDA_SUCCESS ? text : "unknown";
  };
  const char* name = look_up(functions.cuGetErrorName);
  const char* text = look_up(functions.cuGetErrorString);
  throw Error(UR_RESULT_ERROR_ADAPTER_SPECIFIC, result, "{} failed with {} ({})",
              fmt::make_format_args(function, name, text));
}

}  // namespace usmarray::cuda
