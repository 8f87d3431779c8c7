#include <dlfcn.h>

#include "fixture.hpp"

namespace {

std::string text(ur_device_handle_t device, ur_device_info_t query) {
  char answer[64] = {};
  ok(urDeviceGetInfo(device, query, sizeof answer, answer, nullptr));
  return answer;
}

}  // namespace

TEST_CASE_METHOD(TwoGpus, "every GPU is listed, in the driver's order, and as a GPU only") {
  CHECK(text(gpus[0], UR_DEVICE_INFO_NAME) == "Stand-in GPU 0");
  CHECK(text(gpus[1], UR_DEVICE_INFO_NAME) == "Stand-in GPU 1");
  std::uint32_t count = 1;
  ok(urDeviceGet(platform, UR_DEVICE_TYPE_CPU, 0, nullptr, &count));
  CHECK(count == 0);
}

TEST_CASE_METHOD(TwoGpus, "a device reports the driver's figures") {
  CHECK(text(gpus[0], UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION) == "9.0");
  CHECK(info<std::uint32_t>(urDeviceGetInfo, gpus[0], UR_DEVICE_INFO_MAX_COMPUTE_UNITS) == 132);
  CHECK(info<std::uint64_t>(urDeviceGetInfo, gpus[0], UR_DEVICE_INFO_GLOBAL_MEM_SIZE) ==
        stand_in::memory_size);
}

TEST_CASE_METHOD(TwoGpus, "an answer that does not fit is refused, not cut short") {
  char small[4] = {};
  CHECK(urDeviceGetInfo(gpus[0], UR_DEVICE_INFO_NAME, sizeof small, small, nullptr) ==
        UR_RESULT_ERROR_INVALID_SIZE);
}

TEST_CASE_METHOD(TwoQueues, "another library's current context is put back") {
  cuCtxSetCurrent(primary_context(1));
  ok(urQueueFinish(queues[0]));
  CHECK(current_context() == primary_context(1));
}

TEST_CASE_METHOD(TwoQueues, "a thread without a context stays on device 0, and stops switching") {
  cuCtxSetCurrent(nullptr);
  ok(urQueueFinish(queues[1]));
  CHECK(current_context() == nullptr);
  ok(urQueueFinish(queues[0]));
  stand_in::reset();
  ok(urQueueFinish(queues[0]));
  CHECK(count_calls("cuCtxSetCurrent") == 0);
}

TEST_CASE_METHOD(TwoGpus, "only a GPU that is used gets a context", "[.lazy-context]") {
  CHECK_FALSE(stand_in::is_context_retained(1));
  void* device_memory = nullptr;
  void* host_memory = nullptr;
  ok(urUSMDeviceAlloc(context, gpus[1], nullptr, nullptr, 8, &device_memory));
  ok(urUSMHostAlloc(context, nullptr, nullptr, 8, &host_memory));
  CHECK(stand_in::is_context_retained(1));
  CHECK_FALSE(stand_in::is_context_retained(0));
  ok(urUSMFree(context, device_memory));
  ok(urUSMFree(context, host_memory));
}

TEST_CASE("without a GPU there is no platform and no error", "[.no-device]") {
  stand_in::fail("cuInit", CUDA_ERROR_NO_DEVICE);
  std::uint32_t count = 1;
  ok(urPlatformGet(cuda_adapter(), 0, nullptr, &count));
  CHECK(count == 0);
}

TEST_CASE("a runtime of another version gets no table", "[.unknown-runtime]") {
  void* adapter = dlopen(ADAPTER_PATH, RTLD_NOW);
  REQUIRE(adapter != nullptr);
  const auto get_table =
      reinterpret_cast<ur_result_t (*)(ur_api_version_t, void*)>(dlsym(adapter, "urGetQueueProcAddrTable"));
  std::array<void*, 64> table{};
  CHECK(get_table(static_cast<ur_api_version_t>(UR_API_VERSION_CURRENT + 1), static_cast<void*>(&table)) ==
        UR_RESULT_ERROR_UNSUPPORTED_VERSION);
  CHECK(table.front() == nullptr);
}
