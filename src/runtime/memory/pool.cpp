#include "runtime/memory/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "plan/arithmetic.hpp"
#include "runtime/memory/pressure.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"

namespace usmarray::runtime {
namespace {

constexpr std::int64_t min_block = 256;
constexpr std::int64_t page = 4 << 10;
constexpr std::int64_t huge_page = 2 << 20;

/// What the pools of a device may hold beyond twice the most that was ever in use.
constexpr std::int64_t spare_bytes = 64 << 20;

/// The last two are for finding faults. Off, a memory checker sees the true bounds and life of each block.
enum class Mode : std::uint8_t { plain, poison, off };

Mode mode() {
  static const Mode chosen = [] {
    const char* variable = std::getenv("USMARRAY_POOL");
    const std::string_view setting = variable ? variable : "";
    if (setting.empty()) return Mode::plain;
    if (setting == "poison") return Mode::poison;
    if (setting == "off") return Mode::off;
    core::fail<ValueError>("USMARRAY_POOL", "{:?} is not a mode; use \"poison\" or \"off\", or unset it",
                           setting);
  }();
  return chosen;
}

/// Eight classes between powers of two waste at most an eighth.
std::int64_t size_class(std::int64_t bytes) {
  if (mode() == Mode::off) return std::max<std::int64_t>(bytes, 1);
  bytes = std::max(bytes, min_block);
  return plan::round_up(bytes, std::max(min_block, std::int64_t{1} << (plan::ceil_log2(bytes) - 4)));
}

/// The most that the pools of one device keep cached; other libraries need memory too.
std::int64_t cache_limit(const Hardware& hardware) { return mode() == Mode::off ? 0 : hardware.memory / 4; }

/// The most that they keep cached beside a new block. Otherwise an array that grows would leave a block in
/// every size class that it passed.
std::int64_t cache_budget(const PoolCounters& counters, std::int64_t new_bytes) {
  const std::int64_t in_use = counters.in_use + new_bytes;
  return 2 * std::max<std::int64_t>(counters.peak, in_use) + spare_bytes - in_use;
}

/// The CPU's driver refuses a block of more than a part of the memory, but its kernels can use any pages.
bool is_mapped_directly(const Hardware& hardware, std::int64_t bytes) {
  return hardware.is_cpu() && bytes > hardware.largest_allocation;
}

sycl::usm::alloc to_sycl(UsmType usm_type) {
  using enum sycl::usm::alloc;
  return usm_type == UsmType::device ? device : usm_type == UsmType::shared ? shared : host;
}

/// Fresh CPU memory costs a page fault for every 4 KiB, which takes three times as long as summing them.
void ask_for_huge_pages(std::byte* data, std::int64_t bytes) {
  const std::int64_t skipped = -reinterpret_cast<std::intptr_t>(data) & (page - 1);
  madvise(data + skipped, bytes - skipped, MADV_HUGEPAGE);
}

void trim_pools(const Hardware& hardware, std::int64_t kept = 0) {
  for (const auto& queue : live_queues(&hardware)) queue->trim(kept);
}

}  // namespace

Block::~Block() {
  if (pool_) pool_->give_back(data_, bytes_, reusable_);
}

void Block::swap(Block& other) noexcept {
  std::swap(pool_, other.pool_);
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  std::swap(reusable_, other.reusable_);
}

Block Pool::allocate(std::int64_t bytes) {
  refuse_if_forked();
  const Hardware& hardware = queue_.hardware();
  const PoolCounters& counters = *hardware.counters;
  // The drivers overcommit, and a program that touches more managed memory than there is can hang the GPU.
  const std::int64_t on_device = counters.in_use - counters.pinned;
  if (bytes <= (is_pinned() ? std::int64_t{1} << 60 : hardware.memory - on_device)) {
    const std::int64_t size = size_class(bytes);
    if (Block block = take_cached(size, size); block.data()) return block;
    if (const std::int64_t budget = cache_budget(counters, size); counters.cached > budget) {
      if (Block block = take_cached(size, size + size / 2); block.data()) return block;
      queue_.wait_for_backlog();
      trim_pools(hardware, budget);
    }
    if (Block block = take_from_driver(size, bytes); block.data()) return block;
    queue_.wait_for_backlog();
    queue_.wait();  // which throws if the real cause is a fault of the device
    trim_pools(hardware);
    if (Block block = take_from_driver(size, bytes); block.data()) return block;
    if (const std::int64_t exact = plan::round_up(bytes, page); 0 < exact && exact < size) {
      if (Block block = take_from_driver(exact, bytes); block.data()) return block;
    }
    if (!hardware.is_cpu() && !hardware.is_cuda() && bytes > hardware.largest_allocation) {
      core::fail<MemoryError>(hardware.str(),
                              "cannot allocate {} bytes at once, since the driver grants at most {}; work in "
                              "smaller pieces",
                              bytes, hardware.largest_allocation);
    }
  }
  core::fail<MemoryError>(hardware.str(),
                          "cannot allocate {} bytes of {} memory, with {} of {} bytes in use; delete arrays "
                          "or work in smaller pieces",
                          bytes, to_string(usm_type_), on_device, hardware.memory);
}

// Without concurrent access, our adapter makes shared memory of pinned memory.
bool Pool::is_pinned() const {
  const Hardware& hardware = queue_.hardware();
  if (usm_type_ == UsmType::shared && hardware.is_cuda())
    return !hardware.native->device.has(sycl::aspect::usm_atomic_shared_allocations);
  return usm_type_ == UsmType::host && !hardware.is_cpu();
}

Block Pool::lend(std::byte* data, std::int64_t bytes) {
  PoolCounters& counters = *queue_.hardware().counters;
  const std::int64_t in_use = counters.in_use += bytes;
  if (is_pinned()) counters.pinned += bytes;
  for (std::int64_t peak = counters.peak;
       peak < in_use && !counters.peak.compare_exchange_weak(peak, in_use);) {
  }
  return {*this, data, bytes};
}

/// The smallest cached block with a size in this range, or an empty one.
Block Pool::take_cached(std::int64_t least, std::int64_t most) {
  const std::lock_guard lock{mutex_};
  for (auto found = bins_.lower_bound(least); found != bins_.end() && found->first <= most; ++found) {
    auto& [bytes, bin] = *found;
    if (bin.blocks.empty()) continue;
    std::byte* data = bin.blocks.back();
    bin.blocks.pop_back();
    queue_.hardware().counters->cached -= bytes;
    return lend(data, bytes);
  }
  return {};
}

/// A new block of which the caller will touch `needed` bytes, or an empty one.
Block Pool::take_from_driver(std::int64_t bytes, std::int64_t needed) try {
  const Hardware& hardware = queue_.hardware();
  if (!hardware.is_cpu() && !is_pinned() && bytes > hardware.largest_allocation) return {};
  if ((hardware.is_cpu() || is_pinned()) && !host_has_room(hardware, bytes)) return {};
  // Pinned memory names no GPU, and is made in the context of one that is in use. So this one has to be.
  if (hardware.is_cuda() && is_pinned()) mark(queue_.native().queue);
  void* block = is_mapped_directly(hardware, bytes)
                    ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                    : sycl::aligned_alloc(min_block, bytes, queue_.native().queue, to_sycl(usm_type_));
  if (!block || block == MAP_FAILED) return {};
  auto* data = static_cast<std::byte*>(block);
  if (hardware.is_cpu()) note_untouched(data, needed);
  if (hardware.is_cpu() && bytes >= 2 * huge_page) ask_for_huge_pages(data, bytes);
  ++hardware.counters->driver_allocations;
  poison(data, bytes);
  return lend(data, bytes);
} catch (...) {
  rethrow_translated(queue_.hardware());
}

void Pool::free(std::byte* data, std::int64_t bytes) {
  if (queue_.hardware().is_cpu()) forget_untouched(data);
  if (is_mapped_directly(queue_.hardware(), bytes)) {
    munmap(data, bytes);
  } else {
    sycl::free(data, queue_.native().queue);
  }
}

/// An index, a count or a float made of this byte is huge, so a read of poisoned memory shows.
void Pool::poison(std::byte* data, std::int64_t bytes) {
  if (mode() == Mode::poison) queue_.fill(data, 0x7B, bytes);
}

void Pool::give_back(std::byte* data, std::int64_t bytes, bool reusable) noexcept try {
  if (is_forked()) return;
  const Hardware& hardware = queue_.hardware();
  hardware.counters->in_use -= bytes;
  if (is_pinned()) hardware.counters->pinned -= bytes;
  if (!reusable || bytes > cache_limit(hardware)) {
    return wait_in_destructor([&] {
      queue_.wait();
      free(data, bytes);
    });
  }
  if (hardware.counters->cached + bytes > cache_limit(hardware))
    wait_in_destructor([&] { trim_pools(hardware); });
  poison(data, bytes);
  const std::lock_guard lock{mutex_};
  Bin& bin = bins_[bytes];
  bin.blocks.push_back(data);
  bin.last_use = ++clock_;
  hardware.counters->cached += bytes;
  if (hardware.is_cpu()) watch_pressure(hardware);
} catch (...) {
  queue_.postpone(std::current_exception());
}

void Pool::trim(std::int64_t kept) try {
  if (is_forked()) return;
  PoolCounters& counters = *queue_.hardware().counters;
  const std::lock_guard trimming{trimming_};
  std::map<std::int64_t, Bin> evicted;
  std::unique_lock lock{mutex_};
  for (std::int64_t left = counters.cached; left > kept && !bins_.empty();) {
    const auto oldest =
        std::ranges::min_element(bins_, {}, [](const auto& entry) { return entry.second.last_use; });
    left -= oldest->first * std::ssize(oldest->second.blocks);
    evicted.insert(bins_.extract(oldest));
  }
  lock.unlock();
  if (!evicted.empty()) queue_.wait();
  for (const auto& [bytes, bin] : evicted) {
    for (std::byte* data : bin.blocks) {
      counters.cached -= bytes;
      free(data, bytes);
    }
  }
} catch (...) {
  rethrow_translated(queue_.hardware());
}

}  // namespace usmarray::runtime
