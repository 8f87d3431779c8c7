#include "runtime/memory/pressure.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "runtime/memory/host_memory.hpp"
#include "runtime/queue.hpp"

namespace usmarray::runtime {
namespace {

/// Asking Linux takes as long as a dozen launches, so less memory than this is not asked about.
constexpr std::int64_t notable = 64 << 20;

/// Too short for another library to use up the eighth of the memory that counts as low.
constexpr std::chrono::milliseconds period{50};

/// Smaller blocks share their pages with `malloc`'s other memory.
constexpr std::int64_t least_untouched = 128 << 10;

/// The blocks that have not yet been found in memory whole. Never destroyed, as arrays may not be.
struct Untouched {
  std::mutex mutex;
  std::map<const std::byte*, std::int64_t> blocks;
};

Untouched& untouched() {
  static Untouched& instance = *new Untouched;
  return instance;
}

std::int64_t untouched_bytes() {
  std::int64_t total = 0;
  const std::lock_guard lock{untouched().mutex};
  std::erase_if(untouched().blocks, [&](const auto& block) {
    const std::int64_t absent = absent_bytes(block.first, block.second);
    total += absent;
    return absent == 0;
  });
  return total;
}

std::atomic<bool> is_watching = false;
std::mutex trimming;
bool has_stopped = false;

void relieve(const Hardware& cpu) {
  const auto queues = live_queues(&cpu);  // released after the lock
  const std::lock_guard lock{trimming};
  for (const auto& queue : queues) {
    try {
      if (!has_stopped) queue->trim();
    } catch (...) {
      queue->postpone(std::current_exception());
    }
  }
}

}  // namespace

void note_untouched(const std::byte* data, std::int64_t bytes) {
  if (bytes < least_untouched) return;
  const std::lock_guard lock{untouched().mutex};
  untouched().blocks[data] = bytes;
}

void forget_untouched(const std::byte* data) {
  const std::lock_guard lock{untouched().mutex};
  untouched().blocks.erase(data);
}

bool host_has_room(const Hardware& hardware, std::int64_t bytes) {
  const std::int64_t held = hardware.counters->in_use + hardware.counters->cached;
  if ((held + bytes) / notable == held / notable) return true;
  const std::int64_t needed = bytes + untouched_bytes();  // first, since queued work is touching them
  return needed <= host_memory().available;
}

void watch_pressure(const Hardware& cpu) {
  const auto keeps_much = [&cpu] { return cpu.counters->cached >= notable; };
  if (!keeps_much() || is_watching.exchange(true)) return;
  std::thread{[&cpu, keeps_much] {
    do {
      std::this_thread::sleep_for(period);
      if (const HostMemory memory = host_memory(); memory.available < memory.total / 8) relieve(cpu);
      is_watching = false;  // before the test, so that a block cached meanwhile is not missed
    } while (keeps_much() && !is_watching.exchange(true));
  }}.detach();
}

void stop_watching_pressure() {
  const std::lock_guard lock{trimming};
  has_stopped = true;
}

}  // namespace usmarray::runtime
