#include "fixture.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

namespace {

ur_adapter_handle_t load_adapter() {
  REQUIRE(dlopen(ADAPTER_PATH, RTLD_NOW) != nullptr);
  REQUIRE(urLoaderInit(0, nullptr) == UR_RESULT_SUCCESS);
  std::uint32_t count = 0;
  urAdapterGet(0, nullptr, &count);
  std::vector<ur_adapter_handle_t> adapters(count);
  urAdapterGet(count, adapters.data(), nullptr);
  const auto found = std::ranges::find(adapters, UR_BACKEND_CUDA, [](ur_adapter_handle_t adapter) {
    ur_backend_t backend = UR_BACKEND_UNKNOWN;
    urAdapterGetInfo(adapter, UR_ADAPTER_INFO_BACKEND, sizeof backend, &backend, nullptr);
    return backend;
  });
  REQUIRE(found != adapters.end());
  return *found;
}

std::string last_message() {
  const char* message = "";
  std::int32_t code = 0;
  urAdapterGetLastError(cuda_adapter(), &message, &code);
  return message;
}

}  // namespace

ur_adapter_handle_t cuda_adapter() {
  static ur_adapter_handle_t adapter = load_adapter();
  return adapter;
}

void ok(ur_result_t result) {
  INFO((result == UR_RESULT_SUCCESS ? "" : last_message()));
  REQUIRE(result == UR_RESULT_SUCCESS);
}

std::string refusal(ur_result_t result) {
  REQUIRE(result == UR_RESULT_ERROR_ADAPTER_SPECIFIC);
  return last_message();
}

long count_calls(std::string_view function) { return std::ranges::count(stand_in::calls(), function); }

CUcontext primary_context(int device) {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, device);
  return context;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

TwoGpus::TwoGpus() {
  stand_in::reset();
  cuCtxSetCurrent(nullptr);
  ok(urPlatformGet(cuda_adapter(), 1, &platform, nullptr));
  REQUIRE(platform != nullptr);
  ok(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, gpus.size(), gpus.data(), nullptr));
  ok(urContextCreate(gpus.size(), gpus.data(), nullptr, &context));
}

TwoGpus::~TwoGpus() {
  urContextRelease(context);
  CHECK(stand_in::live_resources() == 0);
}

TwoQueues::TwoQueues() {
  for (std::size_t i = 0; i < gpus.size(); ++i) ok(urQueueCreate(context, gpus[i], nullptr, &queues[i]));
  stand_in::reset();
}

TwoQueues::~TwoQueues() {
  stand_in::reset();
  for (ur_queue_handle_t queue : queues) urQueueRelease(queue);
}
