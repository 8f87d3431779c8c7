// Preloaded, this makes the SYCL runtime take the CPU for the device that DISGUISE names:
//
//   single   one without fp64, on which the runtime refuses every kernel that holds a double;
//   gpu      an Intel GPU, which runs the SPIR-V kernels and so the GPU schedules.
#include <dlfcn.h>
#include <ur_api.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

ur_result_t urDeviceGetInfo(ur_device_handle_t device, ur_device_info_t name, size_t size, void* value,
                            size_t* needed) {
  static const auto real = reinterpret_cast<decltype(&urDeviceGetInfo)>(
      dlsym(dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD), "urDeviceGetInfo"));
  static const std::string_view disguise = std::getenv("DISGUISE") ? std::getenv("DISGUISE") : "";
  const ur_result_t result = real(device, name, size, value, needed);
  if (!value) return result;
  if (disguise == "single" && name == UR_DEVICE_INFO_EXTENSIONS) {
    if (char* extension = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *extension = 'x';
  }
  if (disguise == "gpu" && name == UR_DEVICE_INFO_TYPE)
    *static_cast<ur_device_type_t*>(value) = UR_DEVICE_TYPE_GPU;
  // The runtime lists an Intel GPU only if its driver's version has this form.
  if (disguise == "gpu" && name == UR_DEVICE_INFO_DRIVER_VERSION)
    std::strncpy(static_cast<char*>(value), "25.35.35096", size);
  return result;
}
