#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <thread>
#include <vector>

#include "fixture.hpp"

namespace {

using Sizes = std::vector<std::size_t>;
using Dimensions = std::array<unsigned, 3>;

thread_local long allocations = 0;

// An image for both GPUs, in which the kernel "fixed" requires groups of 64 by 2.
struct Kernels : TwoQueues {
  Kernels() {
    std::array<std::uint32_t, 4> required{64, 0, 64, 2};  // a length in bits, then the sizes
    const ur_program_metadata_t metadata{"fixed@reqd_work_group_size",
                                         UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY,
                                         sizeof required,
                                         {.pData = required.data()}};
    const ur_program_properties_t properties{UR_STRUCTURE_TYPE_PROGRAM_PROPERTIES, nullptr, 1, &metadata};
    const std::uint8_t image = 0;
    std::array images{&image, &image};
    std::array sizes{sizeof image, sizeof image};
    ok(urProgramCreateWithBinary(context, 2, gpus.data(), sizes.data(), images.data(), &properties,
                                 &program));
    stand_in::observe_launches([this](const stand_in::Launch& launch) { last = launch; });
  }

  ~Kernels() {
    if (kernel != nullptr) urKernelRelease(kernel);
    urProgramRelease(program);
  }

  void build(const char* name = "any") {
    ok(urProgramBuildExp(program, gpus.size(), gpus.data(), ""));
    ok(urKernelCreate(program, name, &kernel));
  }

  ur_result_t launch(const Sizes& global, const Sizes& group = {}, int gpu = 0) {
    return urEnqueueKernelLaunch(queues[gpu], kernel, global.size(), nullptr, global.data(),
                                 group.empty() ? nullptr : group.data(), 0, nullptr, 0, nullptr, nullptr);
  }

  ur_program_handle_t program = nullptr;
  ur_kernel_handle_t kernel = nullptr;
  stand_in::Launch last{};
};

template <class T>
T argument(const stand_in::Launch& launch, int index) {
  T value;
  std::memcpy(static_cast<void*>(&value), launch.arguments[index], sizeof value);
  return value;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE_METHOD(Kernels, "a launch runs on the queue's GPU, with up to 2^31 - 1 groups") {
  build();
  ok(launch({std::size_t{INT32_MAX} * 256}, {256}, 1));
  CHECK(last.device == 1);
  CHECK(last.grid == Dimensions{INT32_MAX, 1, 1});
  CHECK(last.block == Dimensions{256, 1, 1});
}

TEST_CASE_METHOD(Kernels, "a plain range gets a block that divides it, in whole warps if possible") {
  build();
  ok(launch({8000}));
  CHECK(last.block == Dimensions{160, 1, 1});
  ok(launch({1, 3, 1000}));
  CHECK(last.block == Dimensions{1, 3, 50});
}

TEST_CASE_METHOD(Kernels, "an empty range launches nothing") {
  build();
  ok(launch({0}));
  CHECK(count_calls("cuLaunchKernel") == 0);
}

TEST_CASE_METHOD(Kernels, "a required group size is used, and any other refused") {
  build("fixed");
  ok(launch({128, 4}));
  CHECK(last.block == Dimensions{64, 2, 1});
  CHECK_THAT(refusal(launch({128, 4}, {32, 4})), ContainsSubstring("requires work-groups of 64x2x1"));
}

TEST_CASE_METHOD(Kernels, "an impossible nd-range is refused with its figures") {
  build();
  CHECK_THAT(refusal(launch({100}, {32})), ContainsSubstring("32 do not divide the range 100"));
  CHECK_THAT(refusal(launch({64, 64}, {64, 64})), ContainsSubstring("at most 1024 items, not 4096"));
  CHECK_THAT(refusal(launch({std::size_t{1} << 32}, {1})), ContainsSubstring("split the launch"));
}

TEST_CASE_METHOD(Kernels, "local accessors get aligned offsets, and may exceed 48 KiB") {
  build();
  std::uint32_t second_offset = 0;
  stand_in::observe_launches([&](const stand_in::Launch& launch) {
    last = launch;
    second_offset = argument<std::uint32_t>(launch, 1);
  });
  ok(urKernelSetArgLocal(kernel, 0, 3, nullptr));
  ok(urKernelSetArgLocal(kernel, 1, 100'000, nullptr));
  ok(launch({32}));
  CHECK(second_offset == 16);
  CHECK(last.shared_memory == 100'016);
  ok(urKernelSetArgLocal(kernel, 1, stand_in::max_shared_memory, nullptr));
  CHECK_THAT(refusal(launch({32})), ContainsSubstring("has room for"));
}

TEST_CASE_METHOD(Kernels, "a warm eventless launch allocates nothing and makes two driver calls") {
  build();
  const std::array<char, 2048> functor{};
  const Sizes range{256};
  const auto submit = [&] {
    urKernelSetArgValue(kernel, 0, sizeof functor, nullptr, functor.data());
    return launch(range, range);
  };
  ok(submit());
  stand_in::reset();
  allocations = 0;
  submit();
  const long made = allocations;
  CHECK(made == 0);
  CHECK(stand_in::calls() == std::vector<std::string_view>{"cuCtxGetCurrent", "cuLaunchKernel"});
}

TEST_CASE_METHOD(Kernels, "threads that share a kernel never launch half of an argument") {
  using Functor = std::array<int, 512>;
  build();
  int whole = 0;
  stand_in::observe_launches([&](const stand_in::Launch& launch) {
    const auto functor = argument<Functor>(launch, 0);
    whole += std::ranges::count(functor, functor[0]) == std::ssize(functor);
  });
  const auto work = [&](int gpu) {
    Functor functor;
    functor.fill(gpu);
    for (int i = 0; i < 5000; ++i) {
      urKernelSetArgValue(kernel, 0, sizeof functor, nullptr, &functor);
      launch({32}, {32}, gpu);
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  CHECK(whole == 10'000);
}

TEST_CASE_METHOD(Kernels, "an image for another GPU fails to build, and the log says what to do") {
  stand_in::fail("cuModuleLoadDataEx", CUDA_ERROR_NO_BINARY_FOR_GPU);
  CHECK(urProgramBuildExp(program, 1, gpus.data(), "") == UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
  char log[256] = {};
  ok(urProgramGetBuildInfo(program, gpus[0], UR_PROGRAM_BUILD_INFO_LOG, sizeof log, log, nullptr));
  CHECK_THAT(log, ContainsSubstring("CUDA_ERROR_NO_BINARY_FOR_GPU") && ContainsSubstring("--cuda-gpu-arch"));
}

TEST_CASE_METHOD(Kernels, "a buffer argument is its address on the GPU of each launch") {
  build();
  ur_mem_handle_t buffer = nullptr;
  ok(urMemBufferCreate(context, 0, 64, nullptr, &buffer));
  ok(urKernelSetArgMemObj(kernel, 0, nullptr, buffer));
  ok(urKernelSetArgMemObj(kernel, 1, nullptr, nullptr));
  std::array<void*, 2> seen{};
  stand_in::observe_launches([&](const stand_in::Launch& launch) {
    seen = {argument<void*>(launch, 0), argument<void*>(launch, 1)};
  });
  for (const int gpu : {1, 0}) {
    ok(launch({1}, {}, gpu));
    CHECK(info<ur_device_handle_t>(urUSMGetMemAllocInfo, context, seen[0], UR_USM_ALLOC_INFO_DEVICE) ==
          gpus[gpu]);
    CHECK(seen[1] == nullptr);
  }
  ok(urKernelSetArgPointer(kernel, 0, nullptr, &seen));
  ok(launch({1}));
  CHECK(seen[0] == &seen);
  ok(urMemRelease(buffer));
}
