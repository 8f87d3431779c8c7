#include "runtime/memory/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "runtime/memory/storage.hpp"
#include "runtime/native.hpp"

namespace usmarray::runtime {
namespace {

constexpr std::int64_t chunk = 4 << 20;
constexpr unsigned most_threads = 6;

/// A GPU reaches only pinned memory, and one thread cannot fill that as fast as the bus empties it. So
/// several threads each pass chunks through a pinned block of their own, and their steps overlap.
template <class Step>
void in_chunks(Queue& queue, std::int64_t bytes, Step step) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    const Block pinned = queue.allocate(chunk, UsmType::host);
    queue.wait();  // the block may be recycled, and here the host does write to it
    for (std::int64_t done = 0; (done = next.fetch_add(chunk)) < bytes;)
      step(pinned.data(), done, std::min(chunk, bytes - done));
  };
  std::vector<std::future<void>> threads(std::clamp(std::thread::hardware_concurrency(), 2U, most_threads));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

bool needs_pinning(const Queue& queue, const void* host, std::int64_t bytes) {
  return !queue.hardware().is_cpu() && bytes >= 4 * chunk && !usm_type_of(queue.hardware(), host);
}

}  // namespace

void upload(Queue& queue, void* to, const void* from, std::int64_t bytes) {
  queue.wait_for_backlog();
  if (needs_pinning(queue, from, bytes)) {
    in_chunks(queue, bytes, [&](std::byte* pinned, std::int64_t offset, std::int64_t size) {
      std::memcpy(pinned, static_cast<const std::byte*>(from) + offset, size);
      queue.native().queue.memcpy(static_cast<std::byte*>(to) + offset, pinned, size).wait();
    });
  } else {
    queue.copy(to, from, bytes);
  }
  queue.wait_and_throw();
}

void download(Queue& queue, void* to, const void* from, std::int64_t bytes) {
  queue.wait_for_backlog();
  if (needs_pinning(queue, to, bytes)) {
    in_chunks(queue, bytes, [&](std::byte* pinned, std::int64_t offset, std::int64_t size) {
      queue.native().queue.memcpy(pinned, static_cast<const std::byte*>(from) + offset, size).wait();
      std::memcpy(static_cast<std::byte*>(to) + offset, pinned, size);
    });
  } else {
    queue.copy(to, from, bytes);
  }
  queue.wait_and_throw();
}

}  // namespace usmarray::runtime
