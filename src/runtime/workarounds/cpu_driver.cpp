// Intel's packages on PyPI, as of 2025.3, put the CPU's OpenCL driver beside the SYCL runtime and register it
// nowhere. This can go when the loader finds it there.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <sstream>
#include <string>

#include "core/error.hpp"
#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {
namespace {

constexpr const char* variable = "OCL_ICD_FILENAMES";

/// Empty if there is none.
std::string driver_beside_the_runtime() {
  void* runtime = dlopen("libsycl.so.8", RTLD_LAZY | RTLD_NOLOAD);
  std::array<char, PATH_MAX> folder{};
  if (!runtime || dlinfo(runtime, RTLD_DI_ORIGIN, folder.data()) != 0) return {};
  const std::string driver = std::string{folder.data()} + "/libintelocl.so";
  return access(driver.c_str(), R_OK) == 0 ? driver : "";
}

/// The OpenCL loader reads its list once, and a program may call SYCL before it calls us. Ours goes first,
/// since the first driver of a piece of hardware is the one that is used.
[[gnu::constructor]] void register_cpu_driver() {
  const char* setting = std::getenv(variable);
  const std::string listed = setting ? setting : "";
  const std::string driver = driver_beside_the_runtime();
  if (listed.starts_with(driver)) return;
  setenv(variable, (listed.empty() ? driver : driver + ":" + listed).c_str(), 1);
}

}  // namespace

std::string cpu_driver_failure() {
  const char* setting = std::getenv(variable);
  std::istringstream drivers{setting ? setting : ""};
  for (std::string driver; std::getline(drivers, driver, ':');) {
    if (!dlopen(driver.c_str(), RTLD_LAZY | RTLD_LOCAL))
      return fmt::format("the driver {} does not load: {}", driver, dlerror());
  }
  return {};
}

}  // namespace usmarray::runtime
