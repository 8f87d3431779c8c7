#include "runtime/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {
namespace {

namespace info = sycl::info::device;

/// 129 for "12.9" or "CUDA 12.9".
int tenths(const std::string& version) {
  std::istringstream text{version.substr(version.find(' ') + 1)};
  int major = 0;
  int minor = 0;
  char point = 0;
  text >> major >> point >> minor;
  return 10 * major + std::min(minor, 9);
}

/// Machine code serves the later cards of its generation, with any driver of its major release of CUDA. PTX
/// serves all later cards, but only with a driver that knows its version.
std::string missing_on_nvidia(int arch, const std::string& driver) {
  constexpr int oldest_arch = 70;
  const std::vector<int> cubins{USMARRAY_CUBINS};
  const std::vector<int> ptx{USMARRAY_PTX};
  const auto serves = [&](int cubin) { return cubin / 10 == arch / 10 && cubin <= arch; };
  if (arch < oldest_arch) return "use a card of compute capability 7.0 or later";
  if (std::ranges::any_of(cubins, serves))
    return tenths(driver) >= 120 ? "" : fmt::format("the driver is for {}; update it to release 525", driver);
  if (ptx.empty() || arch < ptx[0]) return fmt::format("rebuild with USMARRAY_TARGETS=sm_{}", arch);
  if (tenths(driver) >= 128) return "";
  return fmt::format("the driver is for {}; update it to release 570, or rebuild with USMARRAY_TARGETS=sm_{}",
                     driver, arch);
}

}  // namespace

bool runs_avx512(const sycl::device& device) {
  const char* setting = std::getenv("CL_CONFIG_CPU_TARGET_ARCH");  // the driver's own
  const bool is_refused = setting && std::string_view{setting} == "core-avx2";
  return device.is_cpu() && __builtin_cpu_supports("avx512vl") && !is_refused && load_avx512_math();
}

std::string missing_kernels(const sycl::device& device) {
  constexpr unsigned intel = 0x8086;
  if (device.get_backend() == sycl::backend::ext_oneapi_cuda) {
    return missing_on_nvidia(tenths(device.get_info<info::backend_version>()),
                             device.get_info<info::driver_version>());
  }
  if (device.is_cpu()) return __builtin_cpu_supports("avx2") ? "" : "the CPU kernels need AVX2";
  if (device.is_gpu() && device.get_info<info::vendor_id>() == intel)
    return USMARRAY_INTEL_GPUS ? "" : "rebuild with USMARRAY_TARGETS=intel";
  return "use a CPU, an NVIDIA GPU or an Intel GPU";
}

}  // namespace usmarray::runtime
