// Preloaded, this makes memory scarce:
//
//   allocations_left   if not negative, the driver grants only so many more allocations;
//   FAKE_ROOT          a folder whose files stand in for those of /proc and /sys that it has;
//   fake_reads         counts how often one of those is opened.
#include <dlfcn.h>
#include <unistd.h>
#include <ur_api.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" {
std::atomic<int> allocations_left = -1;
std::atomic<int> live_allocations = 0;
std::atomic<int> fake_reads = 0;
}

namespace {

template <class... Arguments>
ur_result_t call_loader(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD), name);
  return reinterpret_cast<ur_result_t (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
ur_result_t allocate(const char* name, Arguments... arguments) {
  for (int left = allocations_left;
       left >= 0 && !(left > 0 && allocations_left.compare_exchange_weak(left, left - 1));) {
    if (left == 0) return UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const ur_result_t result = call_loader(name, arguments...);
  live_allocations += result == UR_RESULT_SUCCESS;
  return result;
}

}  // namespace

ur_result_t urUSMHostAlloc(ur_context_handle_t context, const ur_usm_desc_t* description,
                           ur_usm_pool_handle_t pool, size_t size, void** memory) {
  return allocate(__func__, context, description, pool, size, memory);
}

ur_result_t urUSMDeviceAlloc(ur_context_handle_t context, ur_device_handle_t device,
                             const ur_usm_desc_t* description, ur_usm_pool_handle_t pool, size_t size,
                             void** memory) {
  return allocate(__func__, context, device, description, pool, size, memory);
}

ur_result_t urUSMSharedAlloc(ur_context_handle_t context, ur_device_handle_t device,
                             const ur_usm_desc_t* description, ur_usm_pool_handle_t pool, size_t size,
                             void** memory) {
  return allocate(__func__, context, device, description, pool, size, memory);
}

ur_result_t urUSMFree(ur_context_handle_t context, void* memory) {
  --live_allocations;
  return call_loader(__func__, context, memory);
}

// The standard library's file streams open their files with one of these.
FILE* fopen(const char* path, const char* mode) { return fopen64(path, mode); }

FILE* fopen64(const char* path, const char* mode) {
  static const auto real = reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, __func__));
  const char* root = std::getenv("FAKE_ROOT");
  const std::string fake = root ? std::string{root} + path : "";
  if (access(fake.c_str(), F_OK) != 0) return real(path, mode);
  FILE* file = real(fake.c_str(), mode);
  ++fake_reads;
  return file;
}
