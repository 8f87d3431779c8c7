#include "runtime/memory/peers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <optional>

#include "core/error.hpp"
#include "runtime/native.hpp"

namespace usmarray {
namespace {

/// A program may make a new queue or stream for every step.
constexpr std::size_t most_peers = 8;

/// Makes `peer` the last of `peers`. Returns the first if that has to make room.
template <class Peer>
std::optional<Peer> keep_latest(std::vector<Peer>& peers, Peer& peer, auto identity) {
  if (const auto known = std::ranges::find(peers, identity(peer), identity); known != peers.end()) {
    std::rotate(known, known + 1, peers.end());
    return std::nullopt;
  }
  peers.push_back(std::move(peer));
  if (peers.size() <= most_peers) return std::nullopt;
  Peer evicted = std::move(peers.front());
  peers.erase(peers.begin());
  return evicted;
}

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

void Peers::add(std::shared_ptr<const NativeQueue> other, Queue& queue) {
  std::unique_lock lock{mutex_};
  const auto evicted = keep_latest(queues_, other, [](const auto& each) { return each->queue; });
  lock.unlock();
  if (evicted) queue.follow(**evicted);
}

void Peers::add(ForeignStream stream, Queue& queue) {
  std::unique_lock lock{mutex_};
  const auto evicted = keep_latest(streams_, stream, [](const ForeignStream& each) { return each.handle; });
  lock.unlock();  // before its owner goes, which may run any code
  if (evicted) queue.follow(evicted->handle);
}

void Peers::add_current_streams(Queue& queue) {
  if (!has_stream_other_than(no_stream)) return;
  for (ForeignStream& stream : current_streams(queue.hardware())) {
    refuse_capture("usmarray", stream.handle);
    add(std::move(stream), queue);
  }
}

std::vector<ForeignStream> Peers::precede(Queue& queue) {
  std::vector<ForeignStream> streams;
  std::unique_lock lock{mutex_};
  const auto queues = queues_;
  std::ranges::copy_if(streams_, std::back_inserter(streams),
                       [&](const ForeignStream& each) { return each.handle != queue.stream(); });
  lock.unlock();
  for (const auto& other : queues) queue.follow(*other);
  for (const ForeignStream& stream : streams) {
    refuse_capture("usmarray", stream.handle);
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
