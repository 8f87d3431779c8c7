// Intel's CPU driver 2025.3 loads the mathematical functions for AVX2 and for the processor that it finds. On
// Sapphire Rapids those are not the ones that an image for plain AVX-512 imports. This can go when it loads
// them all.
#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {

bool load_avx512_math() {
  std::filesystem::path driver;
  const auto find = [](dl_phdr_info* library, std::size_t, void* found) {
    *static_cast<std::filesystem::path*>(found) = library->dlpi_name;
    return int{std::string_view{library->dlpi_name}.find("libintelocl.so") != std::string_view::npos};
  };
  if (dl_iterate_phdr(find, &driver) == 0) return false;
  std::error_code error;
  driver = std::filesystem::canonical(driver, error);
  return !error && dlopen(driver.replace_filename("libocl_svml_z0.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
}

}  // namespace usmarray::runtime
