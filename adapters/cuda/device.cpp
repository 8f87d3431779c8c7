#include "device.hpp"

#include <string_view>

#include "loader/reply.hpp"

using usmarray::cuda::driver;

namespace {

CUdevice native_device(int ordinal) {
  CUdevice native = 0;
  driver().cuDeviceGet(&native, ordinal);
  return native;
}

usmarray::cuda::Extent limits(const ur_device_handle_t_& device, CUdevice_attribute x, CUdevice_attribute y,
                              CUdevice_attribute z) {
  const auto limit = [&](CUdevice_attribute axis) {
    return static_cast<std::size_t>(device.attribute(axis));
  };
  return {limit(x), limit(y), limit(z)};
}

}  // namespace

ur_device_handle_t_::ur_device_handle_t_(int ordinal)
    : ordinal(ordinal),
      native(native_device(ordinal)),
      max_block(limits(*this, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                       CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)),
      max_grid(limits(*this, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                      CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)) {}

int ur_device_handle_t_::attribute(CUdevice_attribute which) const {
  int value = 0;
  driver().cuDeviceGetAttribute(&value, which, native);
  return value;
}

CUcontext ur_device_handle_t_::primary_context() {
  if (CUcontext known = context_.load()) return known;
  const std::scoped_lock lock(retaining_);
  if (!is_in_use()) {
    CUcontext retained = nullptr;
    driver().cuDevicePrimaryCtxRetain(&retained, native);
    context_ = retained;
  }
  return context_;
}

bool ur_device_handle_t_::is_active() const {
  if (is_in_use()) return true;
  unsigned flags = 0;
  int active = 0;
  driver().cuDevicePrimaryCtxGetState(native, &flags, &active);
  return active != 0;
}

namespace usmarray::cuda {

// To the CUDA runtime a thread without a context is on device 0. That device's context can therefore
// stay on such a thread unnoticed, which spares every later call two switches.
ContextScope::ContextScope(Device& device) : ContextScope(device.primary_context(), device.ordinal == 0) {}

ContextScope::ContextScope(CUcontext context, bool may_stay) {
  driver().cuCtxGetCurrent(&previous_);
  if (previous_ == context) return;
  driver().cuCtxSetCurrent(context);
  must_restore_ = previous_ != nullptr || !may_stay;
}

ContextScope::~ContextScope() {
  if (must_restore_) driver().cuCtxSetCurrent.unchecked(previous_);
}

Device& device_from_native(CUdevice native) {
  for (Device* device : all_devices()) {
    if (device->native == native) return *device;
  }
  throw Error("there is no CUDA device {}; the driver shows {}", native, all_devices().size());
}

Device* current_device() {
  CUdevice native = 0;
  return driver().cuCtxGetDevice.unchecked(&native) == CUDA_SUCCESS ? &device_from_native(native) : nullptr;
}

namespace {

void get_devices(ur_platform_handle_t, ur_device_type_t type, std::uint32_t capacity, Device** out,
                 std::uint32_t* count_out) {
  const bool wanted =
      type == UR_DEVICE_TYPE_GPU || type == UR_DEVICE_TYPE_ALL || type == UR_DEVICE_TYPE_DEFAULT;
  reply_with_list(wanted ? all_devices() : std::span<Device* const>(), capacity, out, count_out);
}

void select_binary(Device*, const ur_device_binary_t* binaries, std::uint32_t count, std::uint32_t* chosen) {
  for (std::uint32_t index = 0; index < count; ++index) {
    if (std::string_view(binaries[index].pDeviceTargetSpec) == UR_DEVICE_BINARY_TARGET_NVPTX64) {
      *chosen = index;
      return;
    }
  }
  // SYCL also asks in order to learn whether a kernel suits a device, and takes this result for "no".
  throw Error(UR_RESULT_ERROR_INVALID_BINARY, CUDA_SUCCESS,
              "none of {} images is for NVIDIA GPUs; add nvptx64-nvidia-cuda to -fsycl-targets",
              fmt::make_format_args(count));
}

void get_native(Device* device, ur_native_handle_t* out) { *out = device->native; }

void from_native(ur_native_handle_t native, ur_adapter_handle_t, const ur_device_native_properties_t*,
                 Device** out) {
  *out = &device_from_native(static_cast<CUdevice>(native));
}

}  // namespace

void serve_device(DispatchTable& table) {
  table.urDeviceGet.serve<get_devices>();
  // Only sub-devices are counted, and there are none.
  table.urDeviceRetain.serve_as_satisfied();
  table.urDeviceRelease.serve_as_satisfied();
  table.urDeviceSelectBinary.serve<select_binary>();
  table.urDeviceGetNativeHandle.serve<get_native>();
  table.urDeviceCreateWithNativeHandle.serve<from_native>();
}

}  // namespace usmarray::cuda
