// The queues and streams on which other libraries work on memory that we share with them.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/queue.hpp"
#include "usmarray/detail/streams.hpp"

namespace usmarray::runtime {

/// The streams that other libraries are using on this thread, on an NVIDIA GPU.
std::vector<ForeignStream> current_streams(const Hardware& gpu);

/// Throws ExchangeError if `stream` is being captured into a CUDA graph, whose replays would lack our work.
void refuse_capture(std::string_view function, Stream stream);

/// Those of one piece of memory.
class Peers {
 public:
  /// Only the latest few are kept, so `queue` waits for one that makes room.
  void add(std::shared_ptr<const NativeQueue> other, Queue& queue);
  void add(ForeignStream stream, Queue& queue);

  /// Adds the `current_streams`, if there is a stream among the peers already.
  void add_current_streams(Queue& queue);

  /// Makes `queue` wait for the work that they all have now. Returns the other streams than its own, which
  /// have to wait for it in turn.
  std::vector<ForeignStream> precede(Queue& queue);

  bool has_stream_other_than(Stream stream);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const NativeQueue>> queues_;  ///< the latest last
  std::vector<ForeignStream> streams_;                      ///< likewise
};

}  // namespace usmarray::runtime
