#include <thread>

#include "fixture.hpp"

TEST_CASE_METHOD(TwoQueues, "a driver failure names the entry point, the driver's function and its text") {
  stand_in::fail("cuStreamSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS);
  CHECK(refusal(urQueueFinish(queues[0])) ==
        "urQueueFinish: cuStreamSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS "
        "(an illegal memory access was encountered)");
}

TEST_CASE_METHOD(TwoQueues,
                 "the last error is reported as an error, which SYCL throws, and not as a warning") {
  stand_in::fail("cuStreamSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS);
  urQueueFinish(queues[0]);
  const char* message = nullptr;
  std::int32_t code = 0;
  CHECK(urAdapterGetLastError(cuda_adapter(), &message, &code) == UR_RESULT_ERROR_ADAPTER_SPECIFIC);
  CHECK(code == CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_CASE_METHOD(TwoQueues, "what is not implemented is refused by name") {
  const ur_sampler_desc_t description{};
  ur_sampler_handle_t sampler = nullptr;
  CHECK(refusal(urSamplerCreate(context, &description, &sampler))
            .starts_with("urSamplerCreate: not implemented"));
}

TEST_CASE_METHOD(TwoQueues, "each thread has its own last error") {
  int stranger = 0;
  const ur_result_t result = urUSMFree(context, &stranger);
  stand_in::fail("cuStreamSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS);
  std::thread([&] { urQueueFinish(queues[0]); }).join();
  CHECK_THAT(refusal(result), ContainsSubstring("is not a live SYCL allocation"));
}

TEST_CASE_METHOD(TwoQueues, "a command that fails half-way leaks no event") {
  stand_in::fail("cuEventRecord", CUDA_ERROR_ILLEGAL_ADDRESS);
  ur_event_handle_t event = nullptr;
  CHECK_THAT(refusal(urEnqueueEventsWait(queues[0], 0, nullptr, &event)), ContainsSubstring("cuEventRecord"));
  CHECK(count_calls("cuEventDestroy") == 1);
}

TEST_CASE_METHOD(TwoQueues, "waiting and releasing succeed after the driver has exited") {
  void* memory = nullptr;
  ur_event_handle_t event = nullptr;
  ur_native_handle_t native = 0;
  ok(urUSMDeviceAlloc(context, gpus[0], nullptr, nullptr, 8, &memory));
  ok(urEnqueueEventsWait(queues[0], 0, nullptr, &event));
  ok(urEventGetNativeHandle(event, &native));

  stand_in::fail("", CUDA_ERROR_DEINITIALIZED);
  ok(urEventWait(1, &event));
  ok(urQueueFinish(queues[0]));
  ok(urEventRelease(event));
  ok(urUSMFree(context, memory));

  // A driver that exits takes these with it.
  stand_in::reset();
  cuEventDestroy(reinterpret_cast<CUevent>(native));
  cuMemFree(reinterpret_cast<CUdeviceptr>(memory));
}
