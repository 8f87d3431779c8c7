// Intel's SYCL runtime 2025.3 comes without an adapter for NVIDIA GPUs, and does not search for ours. This
// can go when it has its own, or takes a further one by name.
#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "core/error.hpp"
#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {
namespace {

constexpr const char* soname = "libur_adapter_cuda.so.0";

std::string beside_this_library(const char* file) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&load_cuda_adapter), &self);
  const std::string path = self.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + file;
}

/// The SYCL runtime looks for adapters once, and a program may call it before it calls us.
[[gnu::constructor]] void load_with_the_library() try { load_cuda_adapter(); } catch (const DeviceError&) {
  return;  // listing the devices tries again, and reports it
}

}  // namespace

std::string nvidia_driver_failure() {
  constexpr int stub_library = 34;
  constexpr int no_device = 100;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!driver) {
    const std::string reason = dlerror();
    return reason.starts_with("libcuda.so.1: cannot open") ? "" : "NVIDIA's driver does not load: " + reason;
  }
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const int status = start ? start(0) : stub_library;
  if (status == 0 || status == stub_library || status == no_device) return {};
  return fmt::format("NVIDIA's driver does not start (error {}); see what nvidia-smi says", status);
}

void load_cuda_adapter() {
  const char* setting = std::getenv("USMARRAY_CUDA_ADAPTER");
  const std::string choice = setting ? setting : "";
  if (choice == "system") return;
  if (choice.empty()) {
    // Without our adapter there are no NVIDIA devices, and the others still work.
    dlopen(beside_this_library(soname).c_str(), RTLD_NOW | RTLD_LOCAL);
  } else if (!dlopen(choice.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    core::fail<DeviceError>("USMARRAY_CUDA_ADAPTER", "{}; give the path of a {}, or \"system\", or unset it",
                            dlerror(), soname);
  }
}

}  // namespace usmarray::runtime
