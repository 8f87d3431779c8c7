// The queues and streams on which other libraries work on memory that we share with them.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/queue.hpp"
#include "usmarray/streams.hpp"

namespace usmarray::runtime {

/// The streams that other libraries are using on this thread, on an NVIDIA GPU.
std::vector<ForeignStream> current_streams(const Hardware& gpu);

/// Throws ExchangeError if `stream` is being captured into a CUDA graph, whose replays would lack our work.
void refuse_capture(std::string_view function, Stream stream);

/// Those of one piece of memory.
class Peers {
 public:
  void add(std::shared_ptr<const NativeQueue> queue);

  /// Only the latest few are kept, so `queue` waits for one that makes room.
  void add(ForeignStream stream, Queue& queue);

  /// Makes `queue` wait for the work that they all have now. If there is a stream among them, the
  /// `current_streams` join them first. Returns the streams, which have to wait for `queue` in turn.
  std::vector<ForeignStream> precede(Queue& queue);

  bool has_stream_other_than(Stream stream);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const NativeQueue>> queues_;
  std::vector<ForeignStream> streams_;  ///< the latest last
};

}  // namespace usmarray::runtime
