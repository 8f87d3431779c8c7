#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "fixture.hpp"

namespace {

using Bytes = std::vector<unsigned char>;

Bytes counting(std::size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

struct Buffers : TwoQueues {
  ~Buffers() {
    for (ur_mem_handle_t buffer : made) urMemRelease(buffer);
  }

  ur_mem_handle_t create(std::size_t size, ur_mem_flags_t flags = 0, void* host = nullptr) {
    const ur_buffer_properties_t properties{UR_STRUCTURE_TYPE_BUFFER_PROPERTIES, nullptr, host};
    ok(urMemBufferCreate(context, flags, size, &properties, &made.emplace_back()));
    return made.back();
  }

  ur_mem_handle_t holding(Bytes bytes) {
    return create(bytes.size(), UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, bytes.data());
  }

  ur_mem_handle_t part(ur_mem_handle_t parent, std::size_t origin, std::size_t size) {
    const ur_buffer_region_t region{UR_STRUCTURE_TYPE_BUFFER_REGION, nullptr, origin, size};
    ok(urMemBufferPartition(parent, 0, UR_BUFFER_CREATE_TYPE_REGION, &region, &made.emplace_back()));
    return made.back();
  }

  ur_result_t wrap(void* memory, std::size_t size, ur_mem_handle_t* out) {
    const std::array handle{reinterpret_cast<std::uintptr_t>(memory), size};
    return urMemBufferCreateWithNativeHandle(reinterpret_cast<ur_native_handle_t>(&handle), context, nullptr,
                                             out);
  }

  Bytes contents(ur_mem_handle_t buffer, int gpu = 0) {
    Bytes bytes(info<std::size_t>(urMemGetInfo, buffer, UR_MEM_INFO_SIZE));
    ok(urEnqueueMemBufferRead(queues[gpu], buffer, true, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr));
    return bytes;
  }

  ur_result_t fill(ur_mem_handle_t buffer, unsigned char value, std::size_t offset, std::size_t size,
                   int gpu = 0) {
    return urEnqueueMemBufferFill(queues[gpu], buffer, &value, 1, offset, size, 0, nullptr, nullptr);
  }

  std::vector<ur_mem_handle_t> made;
};

}  // namespace

TEST_CASE_METHOD(Buffers, "a buffer takes memory at its first command, on that command's GPU") {
  ur_mem_handle_t buffer = create(4);
  CHECK(count_calls("cuMemAlloc") == 0);
  ok(fill(buffer, 7, 0, 4, 1));
  ur_native_handle_t address = 0;
  ok(urMemGetNativeHandle(buffer, nullptr, &address));
  CHECK(info<ur_device_handle_t>(urUSMGetMemAllocInfo, context, reinterpret_cast<void*>(address),
                                 UR_USM_ALLOC_INFO_DEVICE) == gpus[1]);
  CHECK(count_calls("cuMemAlloc") == 1);
}

TEST_CASE_METHOD(Buffers, "writes, copies and fills of a buffer heed their offsets, and do not wait") {
  ur_mem_handle_t first = holding(Bytes(6));
  ur_mem_handle_t second = holding(Bytes(6));
  stand_in::reset();
  const Bytes values = counting(3);
  ok(urEnqueueMemBufferWrite(queues[0], first, false, 2, 3, values.data(), 0, nullptr, nullptr));
  ok(urEnqueueMemBufferCopy(queues[0], first, second, 3, 1, 2, 0, nullptr, nullptr));
  ok(fill(second, 9, 4, 1));
  CHECK(count_calls("cuStreamSynchronize") + count_calls("cuCtxSynchronize") == 0);
  CHECK(contents(second) == Bytes{0, 2, 3, 0, 9, 0});
  CHECK(count_calls("cuStreamSynchronize") == 1);
}

TEST_CASE_METHOD(Buffers, "a sub-buffer is a window on its parent, and outlives it") {
  ur_mem_handle_t parent = holding(counting(6));
  ur_mem_handle_t window = part(parent, 2, 3);
  ok(fill(window, 0, 1, 1));
  CHECK(contents(parent) == Bytes{1, 2, 3, 0, 5, 6});
  ok(urMemRelease(parent));
  std::erase(made, parent);
  CHECK(contents(window) == Bytes{3, 0, 5});
  CHECK_THAT(refusal(fill(window, 0, 2, 2)),
             ContainsSubstring("2 bytes at offset 2 do not fit a buffer of 3"));
}

TEST_CASE_METHOD(Buffers, "a box is read, written and copied between any pitches") {
  ur_mem_handle_t cube = holding(counting(60));  // 3 slices of 4 rows of 5
  const ur_rect_region_t box{2, 2, 2};
  Bytes dense(8);
  ok(urEnqueueMemBufferReadRect(queues[0], cube, true, {3, 2, 1}, {}, box, 5, 20, 0, 0, dense.data(), 0,
                                nullptr, nullptr));
  CHECK(dense == Bytes{34, 35, 39, 40, 54, 55, 59, 60});

  ur_mem_handle_t target = holding(Bytes(18));  // 2 slices of 3 rows of 3
  if (GENERATE(false, true)) {
    ok(urEnqueueMemBufferCopyRect(queues[0], cube, target, {3, 2, 1}, {1, 1, 0}, box, 5, 20, 3, 9, 0, nullptr,
                                  nullptr));
  } else {
    Bytes host = counting(60);
    ok(urEnqueueMemBufferWriteRect(queues[0], target, true, {1, 1, 0}, {3, 2, 1}, box, 3, 9, 5, 20,
                                   host.data(), 0, nullptr, nullptr));
  }
  CHECK(contents(target) == Bytes{0, 0, 0, 0, 34, 35, 0, 39, 40, 0, 0, 0, 0, 54, 55, 0, 59, 60});
}

TEST_CASE_METHOD(Buffers, "a box without gaps is one plain copy, and one that does not fit is refused") {
  ur_mem_handle_t matrix = holding(counting(12));
  Bytes rows(8);
  const auto read = [&](std::size_t first_row, std::size_t pitch) {
    return urEnqueueMemBufferReadRect(queues[0], matrix, true, {0, first_row, 0}, {}, {4, 2, 1}, pitch, 0, 0,
                                      0, rows.data(), 0, nullptr, nullptr);
  };
  ok(read(1, 4));
  CHECK(rows == Bytes{5, 6, 7, 8, 9, 10, 11, 12});
  CHECK(count_calls("cuMemcpy3DAsync") == 0);
  CHECK_THAT(refusal(read(2, 4)), ContainsSubstring("do not fit"));
  CHECK_THAT(refusal(read(0, 3)), ContainsSubstring("pitches of 3 and 0 bytes"));
}

TEST_CASE_METHOD(Buffers, "a buffer follows its commands to another GPU, once the first is idle") {
  ur_mem_handle_t buffer = holding(counting(4));
  ok(fill(part(buffer, 0, 2), 8, 0, 1, 0));
  stand_in::reset();
  ok(fill(part(buffer, 2, 2), 9, 0, 1, 1));
  const auto calls = stand_in::calls();
  CHECK(std::ranges::find(calls, "cuCtxSynchronize") < std::ranges::find(calls, "cuMemcpyAsync"));
  CHECK(contents(buffer, 1) == Bytes{8, 2, 9, 4});
  CHECK(count_calls("cuMemFree") == 1);
}

TEST_CASE_METHOD(Buffers, "a buffer that finds no room on another GPU stays whole") {
  ur_mem_handle_t buffer = holding(counting(4));
  stand_in::fail("cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(fill(buffer, 0, 0, 4, 1) == UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  CHECK(contents(buffer) == counting(4));
}

TEST_CASE_METHOD(Buffers, "a mapping copies only in the directions that its flags need") {
  const ur_map_flags_t flags =
      GENERATE(UR_MAP_FLAG_READ, UR_MAP_FLAG_WRITE, UR_MAP_FLAG_WRITE_INVALIDATE_REGION);
  const bool in_place = GENERATE(false, true);
  Bytes host = counting(4);
  ur_mem_handle_t parent = in_place ? create(4, UR_MEM_FLAG_USE_HOST_POINTER, host.data()) : holding(host);
  ur_mem_handle_t buffer = part(parent, 1, 3);
  ok(fill(buffer, 7, 1, 1));
  stand_in::reset();

  void* mapped = nullptr;
  ok(urEnqueueMemBufferMap(queues[0], buffer, true, flags, 1, 1, 0, nullptr, nullptr, &mapped));
  CHECK((mapped == &host[2]) == in_place);
  const unsigned char seen = std::exchange(*static_cast<unsigned char*>(mapped), 9);
  if (flags != UR_MAP_FLAG_WRITE_INVALIDATE_REGION) CHECK(seen == 7);
  ok(urEnqueueMemUnmap(queues[0], buffer, mapped, 0, nullptr, nullptr));
  CHECK(count_calls("cuMemcpyAsync") == (flags == UR_MAP_FLAG_WRITE ? 2 : 1));
  CHECK(contents(parent) == (flags == UR_MAP_FLAG_READ ? Bytes{1, 2, 7, 4} : Bytes{1, 2, 9, 4}));
  CHECK_THAT(refusal(urEnqueueMemUnmap(queues[0], buffer, mapped, 0, nullptr, nullptr)),
             ContainsSubstring("is not mapped"));
}

TEST_CASE_METHOD(Buffers,
                 "a buffer over USM works in place, on that memory's GPU, and leaves it to its owner") {
  void* memory = nullptr;
  ok(urUSMDeviceAlloc(context, gpus[1], nullptr, nullptr, 64, &memory));
  auto* bytes = static_cast<unsigned char*>(memory);
  ur_mem_handle_t buffer = nullptr;
  ok(wrap(bytes + 8, 2, &buffer));
  ok(fill(buffer, 5, 0, 2, 1));
  CHECK(bytes[9] == 5);
  // SYCL serves such a buffer's host accessors from the context's first GPU.
  CHECK(contents(buffer, 0) == Bytes{5, 5});
  CHECK_THAT(refusal(fill(buffer, 5, 0, 2, 0)), ContainsSubstring("wraps memory of GPU 1"));
  ok(urMemRelease(buffer));
  CHECK(count_calls("cuMemFree") == 0);
  ok(urUSMFree(context, memory));
  CHECK_THAT(refusal(wrap(static_cast<void*>(&buffer), 2, &buffer)), ContainsSubstring("is not USM"));
}
