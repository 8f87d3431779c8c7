// Initialisation, error texts, devices and contexts.
#include <cstdio>
#include <cstdlib>

#include "state.hpp"

using namespace stand_in;

namespace {

struct ErrorText {
  CUresult result;
  const char* name;
  const char* description;
};

constexpr ErrorText error_texts[] = {
    {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {CUDA_ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {CUDA_ERROR_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available"},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
};

CUresult look_up(CUresult result, const char* ErrorText::* field, const char** out) {
  for (const ErrorText& text : error_texts) {
    if (text.result != result) continue;
    *out = text.*field;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

int setting(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value ? static_cast<int>(std::strtol(value, nullptr, 10)) : otherwise;
}

// Those of an H100, unless the environment says otherwise.
int attribute_value(CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 50 << 20;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return max_shared_memory;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return setting("STAND_IN_CUDA_ARCH", 90) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return setting("STAND_IN_CUDA_ARCH", 90) % 10;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY: return 1;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
      return setting("STAND_IN_CUDA_CONCURRENT_MANAGED_ACCESS", 1);
    default: return 0;
  }
}

}  // namespace

CUresult cuInit(unsigned) {
  return call(__func__, [] {});
}

CUresult cuDriverGetVersion(int* version) {
  return call(__func__, [&] { *version = setting("STAND_IN_CUDA_VERSION", CUDA_VERSION); });
}

CUresult cuGetErrorName(CUresult result, const char** out) { return look_up(result, &ErrorText::name, out); }

CUresult cuGetErrorString(CUresult result, const char** out) {
  return look_up(result, &ErrorText::description, out);
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, [&] { *count = device_count; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, [&] { *device = ordinal; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return call(__func__, [&] { *value = attribute_value(which); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return call(__func__, [&] { std::snprintf(name, size, "Stand-in GPU %d", device); });
}

CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice device) {
  return call(__func__, [&] { std::snprintf(address, size, "0000:%02x:00.0", device + 1); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return call(__func__, [&] { *uuid = {{'G', 'P', 'U', static_cast<char>(device)}}; });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
  return call(__func__, [&] { *bytes = memory_size; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call(__func__, [&] {
    *context = &state().contexts.at(device);
    (*context)->retained = true;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return call(__func__, [&] {
    *flags = 0;
    *active = state().contexts.at(device).retained;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(__func__, [&] { *context = current_context(); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call(__func__, [&] { current_context() = context; });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call_in_context(__func__, [&] { *device = current_context()->device; });
}
