// A yes or no that a kernel tells the host as soon as it knows, so that the host need not wait for its end.
#pragma once

#include "runtime/queue.hpp"

namespace usmarray::runtime {

class Mailbox {
 public:
  /// The kernel's end. One work-item posts, once.
  struct Sender {
    volatile std::uint64_t* word = nullptr;
    std::uint64_t ticket = 0;

    void post(bool answer) const { *word = ticket | std::uint64_t{answer}; }
  };

  explicit Mailbox(Queue& queue);
  const Sender& sender() const { return sender_; }

  /// Watches the memory for a moment, and then waits for the queue.
  bool receive() const;

 private:
  Queue& queue_;
  Block block_;
  Sender sender_;
};

}  // namespace usmarray::runtime
