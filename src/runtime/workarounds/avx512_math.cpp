// Intel's CPU driver 2025.3 loads the mathematical functions for AVX2 and for the processor that it finds. On
// Sapphire Rapids those are not the ones that an image for plain AVX-512 imports. This can go when it loads
// them all.
#include <dlfcn.h>

#include <filesystem>

#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {

bool load_avx512_math() {
  const std::optional loaded = find_cpu_driver();
  if (!loaded) return false;
  std::error_code error;
  std::filesystem::path driver = std::filesystem::canonical(loaded->dlpi_name, error);
  return !error && dlopen(driver.replace_filename("libocl_svml_z0.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
}

}  // namespace usmarray::runtime
