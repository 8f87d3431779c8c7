#include "device.hpp"

#include <vector>

#include "loader/reply.hpp"

struct ur_adapter_handle_t_ : usmarray::cuda::Handle {
  std::atomic<std::uint32_t> references{0};
};

struct ur_platform_handle_t_ : usmarray::cuda::Handle {};

namespace usmarray::cuda {
namespace {

ur_adapter_handle_t adapter() {
  static ur_adapter_handle_t_ the_adapter;
  return &the_adapter;
}

std::vector<Device*> discover_devices() {
  int count = 0;
  if (!open_driver() || driver().cuDeviceGetCount.unchecked(&count) != CUDA_SUCCESS) return {};
  std::vector<Device*> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) devices[ordinal] = new Device(ordinal);
  return devices;
}

void get_adapter(std::uint32_t capacity, ur_adapter_handle_t* out, std::uint32_t* count_out) {
  if (out != nullptr && capacity > 0) retain(adapter());
  reply_with_list<ur_adapter_handle_t_>(std::array{adapter()}, capacity, out, count_out);
}

void release_adapter(ur_adapter_handle_t handle) { --handle->references; }

// The result says how grave the message is. After success here, SYCL would take the failure for a warning
// and carry on.
ur_result_t get_last_error(ur_adapter_handle_t, const char** message, std::int32_t* code) {
  *message = last_error().message;
  *code = last_error().cause;
  return **message != '\0' ? UR_RESULT_ERROR_ADAPTER_SPECIFIC : UR_RESULT_SUCCESS;
}

void get_adapter_info(ur_adapter_handle_t handle, ur_adapter_info_t query, std::size_t capacity, void* out,
                      std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_ADAPTER_INFO_BACKEND: return reply.value<ur_backend_t>(UR_BACKEND_CUDA);
    case UR_ADAPTER_INFO_REFERENCE_COUNT: return reply.value<std::uint32_t>(handle->references);
    case UR_ADAPTER_INFO_VERSION: return reply.value<std::uint32_t>(1);
    default: throw_unknown_query(query);
  }
}

void get_platforms(ur_adapter_handle_t, std::uint32_t capacity, ur_platform_handle_t* out,
                   std::uint32_t* count_out) {
  ur_platform_handle_t only = platform();
  reply_with_list<ur_platform_handle_t_>({&only, all_devices().empty() ? 0U : 1U}, capacity, out, count_out);
}

void get_platform_info(ur_platform_handle_t, ur_platform_info_t query, std::size_t capacity, void* out,
                       std::size_t* size_out) {
  const Reply reply{capacity, out, size_out};
  switch (query) {
    case UR_PLATFORM_INFO_NAME: return reply.text("NVIDIA CUDA (usmarray adapter)");
    case UR_PLATFORM_INFO_VENDOR_NAME: return reply.text("NVIDIA Corporation");
    case UR_PLATFORM_INFO_VERSION: return reply.text(driver_version());
    case UR_PLATFORM_INFO_EXTENSIONS: return reply.text("");
    case UR_PLATFORM_INFO_PROFILE: return reply.text("FULL_PROFILE");
    case UR_PLATFORM_INFO_BACKEND: return reply.value<ur_backend_t>(UR_BACKEND_CUDA);
    case UR_PLATFORM_INFO_ADAPTER: return reply.value<ur_adapter_handle_t>(adapter());
    default: throw_unknown_query(query);
  }
}

void get_api_version(ur_platform_handle_t, ur_api_version_t* out) { *out = UR_API_VERSION_CURRENT; }

// Images arrive compiled, so no front-end option has a counterpart here.
void get_backend_option(ur_platform_handle_t, const char*, const char** out) { *out = ""; }

}  // namespace

ur_platform_handle_t platform() {
  static ur_platform_handle_t_ the_platform;
  return &the_platform;
}

std::span<Device* const> all_devices() {
  // Never destroyed: SYCL releases its handles from static destructors, in an order that we cannot set.
  static const auto* const devices = new std::vector(discover_devices());
  return *devices;
}

std::string driver_version() {
  int version = 0;
  driver().cuDriverGetVersion(&version);
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

void serve_platform(DispatchTable& table) {
  table.urAdapterGet.serve<get_adapter>();
  table.urAdapterRetain.serve<retain<ur_adapter_handle_t_>>();
  table.urAdapterRelease.serve<release_adapter>();
  table.urAdapterGetLastError.serve<get_last_error>();
  table.urAdapterGetInfo.serve<get_adapter_info>();
  // The adapter logs nothing, so any logger has all of it.
  table.urAdapterSetLoggerCallback.serve_as_satisfied();
  table.urAdapterSetLoggerCallbackLevel.serve_as_satisfied();
  table.urPlatformGet.serve<get_platforms>();
  table.urPlatformGetInfo.serve<get_platform_info>();
  table.urPlatformGetApiVersion.serve<get_api_version>();
  table.urPlatformGetBackendOption.serve<get_backend_option>();
}

}  // namespace usmarray::cuda
