// Copies, fills and prefetches.
#include <cstring>

#include "memory.hpp"
#include "queue.hpp"

namespace usmarray::cuda {
namespace {

using Bytes = std::span<const unsigned char>;

bool has_period(Bytes pattern, std::size_t period) {
  return pattern.size() % period == 0 && std::equal(pattern.begin() + period, pattern.end(), pattern.begin());
}

template <class Word>
Word load(Bytes bytes) {
  Word word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

// `word` has 1, 2 or 4 bytes, and `to` is aligned to it.
void repeat_word(CUdeviceptr to, Bytes word, std::size_t count, CUstream stream) {
  switch (word.size()) {
    case 1: return driver().cuMemsetD8Async(to, word[0], count, stream);
    case 2: return driver().cuMemsetD16Async(to, load<std::uint16_t>(word), count, stream);
    default: return driver().cuMemsetD32Async(to, load<std::uint32_t>(word), count, stream);
  }
}

void repeat_pattern(CUdeviceptr to, Bytes pattern, std::size_t size, CUstream stream) {
  if (pattern.empty() || size % pattern.size() != 0)
    throw Error("{} bytes are not a whole number of {}-byte patterns", size, pattern.size());
  if (size == 0) return;
  std::size_t width = 1;
  for (const std::size_t candidate : {1, 2, 4}) {
    if (to % candidate != 0 || pattern.size() % candidate != 0) break;
    width = candidate;
    if (has_period(pattern, width)) return repeat_word(to, pattern.first(width), size / width, stream);
  }
  // The driver has no wider fill, so write the pattern once and keep doubling it. It goes word by word
  // because a memset takes its value along, while a copy might read the pattern after it is gone.
  for (std::size_t offset = 0; offset < pattern.size(); offset += width)
    repeat_word(to + offset, pattern.subspan(offset, width), 1, stream);
  for (std::size_t filled = pattern.size(); filled < size; filled *= 2)
    driver().cuMemcpyAsync(to + filled, to, std::min(filled, size - filled), stream);
}

void fill(Queue* queue, void* to, std::size_t pattern_size, const void* pattern, std::size_t size,
          std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  const Submission submission(*queue, {waits, wait_count});
  repeat_pattern(address_of(to), {static_cast<const unsigned char*>(pattern), pattern_size}, size,
                 queue->stream);
  submission.finish(UR_COMMAND_USM_FILL, event_out);
}

void fill_buffer(Queue* queue, Buffer* to, const void* pattern, std::size_t pattern_size, std::size_t offset,
                 std::size_t size, std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  const Submission submission(*queue, {waits, wait_count});
  const Residence residence(queue->device);
  repeat_pattern(residence.hold(*to, offset, size),
                 {static_cast<const unsigned char*>(pattern), pattern_size}, size, queue->stream);
  submission.finish(UR_COMMAND_MEM_BUFFER_FILL, event_out);
}

// With unified addressing the driver works out the direction, also between two GPUs.
void copy(Queue* queue, bool blocking, void* to, const void* from, std::size_t size, std::uint32_t wait_count,
          Event* const* waits, Event** event_out) {
  const Submission submission(*queue, {waits, wait_count});
  if (size != 0) driver().cuMemcpyAsync(address_of(to), address_of(from), size, queue->stream);
  if (blocking) driver().cuStreamSynchronize(queue->stream);
  submission.finish(UR_COMMAND_USM_MEMCPY, event_out);
}

// A hint, so it is dropped where the driver would reject it.
void prefetch(Queue* queue, const void* pointer, std::size_t size, ur_usm_migration_flags_t,
              std::uint32_t wait_count, Event* const* waits, Event** event_out) {
  const Submission submission(*queue, {waits, wait_count});
  if (size != 0 && describe_pointer(pointer).kind == UR_USM_TYPE_SHARED &&
      queue->device.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0) {
    driver().cuMemPrefetchAsync(address_of(pointer), size, queue->device.native, queue->stream);
  }
  submission.finish(UR_COMMAND_USM_PREFETCH, event_out);
}

}  // namespace

void serve_transfer(DispatchTable& table) {
  table.urEnqueueUSMFill.serve<fill>();
  table.urEnqueueMemBufferFill.serve<fill_buffer>();
  table.urEnqueueUSMMemcpy.serve<copy>();
  table.urEnqueueUSMPrefetch.serve<prefetch>();
}

}  // namespace usmarray::cuda
