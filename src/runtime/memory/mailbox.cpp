#include "runtime/memory/mailbox.hpp"

#include <chrono>

namespace usmarray::runtime {
namespace {

/// The block may still be in use, so the host cannot clear it. Instead each answer comes with a number that
/// no earlier one had, and that other data has with a chance of 2^-63.
std::uint64_t next_ticket() {
  static std::atomic<std::uint64_t> count = 0;
  return (++count * 0xD1B54A32D192ED03 + 0x3C6EF372FE94F82B) << 1;
}

}  // namespace

Mailbox::Mailbox(Queue& queue, std::int64_t slots)
    : queue_{queue},
      slots_{slots},
      block_{queue.allocate(slots * std::int64_t{sizeof(std::uint64_t)}, UsmType::host)},
      sender_{block_.as<std::uint64_t>(), next_ticket()} {}

bool Mailbox::receive() const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds{500};
  bool answer = false;
  for (std::int64_t slot = 0; slot < slots_; ++slot) {
    const auto has_arrived = [&] { return (sender_.slots[slot] ^ sender_.ticket) <= 1; };
    while (!has_arrived() && std::chrono::steady_clock::now() < deadline) continue;
    if (!has_arrived()) queue_.wait_and_throw();
    answer |= sender_.slots[slot] != sender_.ticket;
  }
  return answer;
}

}  // namespace usmarray::runtime
