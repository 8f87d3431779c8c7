#include "runtime/peers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>

#include "core/error.hpp"
#include "runtime/native.hpp"

namespace usmarray {
namespace {

/// A program may make a new stream for every step.
constexpr std::size_t most_streams = 8;

std::atomic<StreamFinder> find_streams;

}  // namespace

void set_stream_finder(StreamFinder finder) { find_streams = finder; }

namespace runtime {

std::vector<ForeignStream> current_streams(const Hardware& gpu) {
  const StreamFinder find = find_streams;
  return find ? find(gpu.backend_index) : std::vector<ForeignStream>{};
}

void refuse_capture(std::string_view function, Stream stream) {
  if (stream == legacy_default_stream || stream == no_stream) return;
  // SYCL has no such query. An adapter has loaded the driver, if there is one.
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto query =
      reinterpret_cast<int (*)(Stream, int*)>(driver ? dlsym(driver, "cuStreamIsCapturing") : nullptr);
  if (int status = 0; query && query(stream, &status) == 0 && status != 0) {
    core::fail<ExchangeError>(function,
                              "stream {:#x} is being captured into a CUDA graph, which cannot hold our work; "
                              "exchange and use the array outside the capture",
                              stream);
  }
}

void Peers::add(std::shared_ptr<const NativeQueue> queue) {
  const std::lock_guard lock{mutex_};
  if (std::ranges::none_of(queues_, [&](const auto& known) { return known->queue == queue->queue; }))
    queues_.push_back(std::move(queue));
}

void Peers::add(ForeignStream stream, Queue& queue) {
  ForeignStream evicted{no_stream};  // its owner may run any code, so it goes after the lock
  {
    const std::lock_guard lock{mutex_};
    if (const auto known = std::ranges::find(streams_, stream.handle, &ForeignStream::handle);
        known != streams_.end()) {
      std::rotate(known, known + 1, streams_.end());
      return;
    }
    streams_.push_back(std::move(stream));
    if (streams_.size() <= most_streams) return;
    evicted = std::move(streams_.front());
    streams_.erase(streams_.begin());
  }
  queue.follow(evicted.handle);
}

std::vector<ForeignStream> Peers::precede(Queue& queue) {
  const auto snapshot = [&](const auto& list) {
    const std::lock_guard lock{mutex_};
    return list;
  };
  for (const auto& other : snapshot(queues_)) queue.follow(*other);
  if (!has_stream_other_than(no_stream)) return {};

  for (ForeignStream& stream : current_streams(queue.hardware())) {
    refuse_capture(queue.hardware().str(), stream.handle);
    add(std::move(stream), queue);
  }
  std::vector<ForeignStream> streams = snapshot(streams_);
  for (const ForeignStream& stream : streams) {
    refuse_capture(queue.hardware().str(), stream.handle);
    queue.follow(stream.handle);
  }
  return streams;
}

bool Peers::has_stream_other_than(Stream stream) {
  const std::lock_guard lock{mutex_};
  return std::ranges::any_of(streams_, [&](const ForeignStream& each) { return each.handle != stream; });
}

}  // namespace runtime
}  // namespace usmarray
