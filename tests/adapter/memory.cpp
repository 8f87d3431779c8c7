#include <catch2/generators/catch_generators.hpp>
#include <numeric>
#include <vector>

#include "fixture.hpp"

namespace {

ur_usm_type_t kind_of(ur_context_handle_t context, const void* pointer) {
  return info<ur_usm_type_t>(urUSMGetMemAllocInfo, context, pointer, UR_USM_ALLOC_INFO_TYPE);
}

}  // namespace

TEST_CASE_METHOD(TwoGpus, "each kind of memory is aligned as asked and recognised from within") {
  const ur_usm_desc_t aligned{UR_STRUCTURE_TYPE_USM_DESC, nullptr, 0, GENERATE(16U, 1U << 16)};
  const ur_usm_type_t kind = GENERATE(UR_USM_TYPE_DEVICE, UR_USM_TYPE_SHARED, UR_USM_TYPE_HOST);
  const auto allocate = kind == UR_USM_TYPE_DEVICE ? urUSMDeviceAlloc : urUSMSharedAlloc;
  void* memory = nullptr;
  ok(kind == UR_USM_TYPE_HOST ? urUSMHostAlloc(context, &aligned, nullptr, 100, &memory)
                              : allocate(context, gpus[1], &aligned, nullptr, 100, &memory));
  CHECK(reinterpret_cast<std::uintptr_t>(memory) % aligned.align == 0);
  CHECK(kind_of(context, static_cast<char*>(memory) + 99) == kind);
  ok(urUSMFree(context, memory));
}

TEST_CASE_METHOD(TwoGpus, "another library's memory is recognised, and ordinary memory is not") {
  cuCtxSetCurrent(primary_context(1));
  CUdeviceptr address = 0;
  cuMemAlloc(&address, 64);
  const auto* foreign = reinterpret_cast<const void*>(address);
  CHECK(kind_of(context, foreign) == UR_USM_TYPE_DEVICE);
  CHECK(info<ur_device_handle_t>(urUSMGetMemAllocInfo, context, foreign, UR_USM_ALLOC_INFO_DEVICE) ==
        gpus[1]);
  CHECK(kind_of(context, &address) == UR_USM_TYPE_UNKNOWN);
  cuMemFree(address);
}

TEST_CASE_METHOD(TwoGpus, "running out of memory gives its own result and a null pointer") {
  void* memory = this;
  CHECK(urUSMDeviceAlloc(context, gpus[0], nullptr, nullptr, 2 * stand_in::memory_size, &memory) ==
        UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  CHECK(memory == nullptr);
}

TEST_CASE_METHOD(TwoQueues, "a fill repeats a pattern of any size at any alignment, and no further") {
  const std::size_t size = GENERATE(1, 2, 3, 4, 6, 8, 16, 129);
  const std::size_t offset = GENERATE(0, 1, 2);
  const std::size_t count = GENERATE(0, 1, 37);
  std::vector<unsigned char> pattern(size);
  std::iota(pattern.begin(), pattern.end(), 1);
  std::vector<unsigned char> memory(offset + count * size + 8);
  std::vector<unsigned char> expected = memory;
  for (std::size_t i = 0; i < count * size; ++i) expected[offset + i] = pattern[i % size];
  ok(urEnqueueUSMFill(queues[1], &memory[offset], size, pattern.data(), count * size, 0, nullptr, nullptr));
  CHECK(memory == expected);
}

TEST_CASE_METHOD(TwoQueues, "zeroing wide elements takes one memset") {
  const double zero = 0;
  std::vector<double> memory(100, 1.0);
  ok(urEnqueueUSMFill(queues[0], memory.data(), sizeof zero, &zero, 800, 0, nullptr, nullptr));
  CHECK(memory.back() == 0);
  CHECK(count_calls("cuMemsetD8Async") == 1);
  CHECK(count_calls("cuMemcpyAsync") == 0);
}

TEST_CASE_METHOD(TwoQueues, "a copy waits only if it is blocking") {
  const bool blocking = GENERATE(false, true);
  const int from = 42;
  int to = 0;
  ok(urEnqueueUSMMemcpy(queues[0], blocking, &to, &from, sizeof from, 0, nullptr, nullptr));
  CHECK(to == 42);
  CHECK(count_calls("cuStreamSynchronize") == (blocking ? 1 : 0));
}
