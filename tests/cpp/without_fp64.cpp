// Preloaded, this hides fp64 from the SYCL runtime, which then refuses every kernel that holds a double.
#include <dlfcn.h>
#include <ur_api.h>

#include <cstring>

ur_result_t urDeviceGetInfo(ur_device_handle_t device, ur_device_info_t name, size_t size, void* value,
                            size_t* needed) {
  static const auto real = reinterpret_cast<decltype(&urDeviceGetInfo)>(
      dlsym(dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD), "urDeviceGetInfo"));
  const ur_result_t result = real(device, name, size, value, needed);
  if (name == UR_DEVICE_INFO_EXTENSIONS && value) {
    if (char* extension = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *extension = 'x';
  }
  return result;
}
