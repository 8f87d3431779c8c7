// A yes or no that a kernel tells the host as soon as it knows, so that the host need not wait for its end.
#pragma once

#include "runtime/queue.hpp"

namespace usmarray::runtime {

class Mailbox {
 public:
  /// The kernel's end. Each slot is posted to once.
  struct Sender {
    volatile std::uint64_t* slots = nullptr;
    std::uint64_t ticket = 0;

    void post(bool answer, std::int64_t slot = 0) const { slots[slot] = ticket | std::uint64_t{answer}; }
  };

  explicit Mailbox(Queue& queue, std::int64_t slots = 1);
  const Sender& sender() const { return sender_; }

  /// Whether any answer is yes. Watches the memory for a moment, and then waits for the queue.
  bool receive() const;

 private:
  Queue& queue_;
  std::int64_t slots_;
  Block block_;
  Sender sender_;
};

}  // namespace usmarray::runtime
