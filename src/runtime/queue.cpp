#include "runtime/queue.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <map>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "plan/arithmetic.hpp"
#include "runtime/calling_thread.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"
#include "runtime/thread_pool.hpp"

namespace usmarray::runtime {
namespace {

constexpr std::int64_t most_commands = 4096;
/// Twice what the kernel with the most local memory takes.
constexpr std::size_t direct_stack_bytes = 1 << 20;

/// Work on fewer elements ends too soon to be interrupted, and on more it pays for a thread.
std::int64_t much_work(const Hardware& hardware) { return std::int64_t{1} << (hardware.is_cpu() ? 25 : 31); }

std::atomic<std::uint64_t> queues_made = 0;

/// Of the submission that this thread is making.
constinit thread_local std::int64_t admitted_elements = 0;

/// Running totals, which may wrap, of what has been queued and of what is known to have ended.
struct Tally {
  std::atomic<std::uint64_t> queued = 0;
  std::atomic<std::uint64_t> ended = 0;

  std::int64_t pending() const { return static_cast<std::int64_t>(queued - ended); }
};

/// Never destroyed, because arrays may outlive any static object.
struct Registry {
  GlobalMutex mutex;
  std::vector<std::weak_ptr<Queue>> all;
  std::map<const Hardware*, std::shared_ptr<Queue>> defaults;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

sycl::queue make_queue(const Hardware& hardware, bool is_default) {
  const auto handler = [](const sycl::exception_list& errors) {
    if (errors.size() > 0) std::rethrow_exception(*errors.begin());
  };
  const sycl::property::queue::in_order in_order;
  const sycl::ext::oneapi::cuda::property::queue::use_default_stream default_stream;
  return {hardware.native->context(), hardware.native->device, handler,
          is_default && hardware.is_cuda() ? sycl::property_list{in_order, default_stream}
                                           : sycl::property_list{in_order}};
}

sycl::queue wrap(const Hardware& hardware, Stream stream) {
  const auto handle = static_cast<ur_native_handle_t>(stream);
  constexpr bool caller_keeps_stream = true;
  return sycl::detail::make_queue(handle, 0, hardware.native->context(), &hardware.native->device,
                                  caller_keeps_stream, {sycl::property::queue::in_order{}}, {},
                                  sycl::backend::ext_oneapi_cuda);
}

void order(const sycl::queue& first, const sycl::queue& second) { follow(second, mark(first)); }

}  // namespace

void rethrow_translated(const Hardware& hardware) {
  try {
    throw;
  } catch (const sycl::exception& error) {
    core::fail<DeviceError>(hardware.str(), "{}", error.what());
  }
}

struct Timeline {
  explicit Timeline(NativeQueue queue) : native{std::move(queue)} {}

  NativeQueue native;
  Tally commands;
  Tally elements;
};

struct Queue::Retired {
  sycl::event last_use;
  std::shared_ptr<void> owner;

  bool is_over() const {
    return last_use.get_info<sycl::info::event::command_execution_status>() ==
           sycl::info::event_command_status::complete;
  }
};

/// A thread that waits in the stead of callers that may be interrupted. Polling the queue would leave a core
/// idle, because a CPU's runtime counts on the waiting thread to join the work.
class Queue::Waiter {
 public:
  explicit Waiter(Queue& queue) : ended_{std::async(std::launch::async, [&queue] { queue.wait(); })} {}

  bool ends_within(std::chrono::milliseconds time) const {
    return ended_.wait_for(time) == std::future_status::ready;
  }

  void wait() const {
    while (!ends_within(std::chrono::milliseconds{50})) check_interrupt();
    ended_.get();
  }

 private:
  std::shared_future<void> ended_;
};

Queue::Queue(const Hardware& hardware, bool is_default, const NativeQueue* existing)
    : hardware_{hardware},
      is_default_{is_default},
      is_direct_{is_default && hardware.is_cpu() && hardware.origin.empty()},
      id_{++queues_made},
      pools_{{{*this, UsmType::device}, {*this, UsmType::shared}, {*this, UsmType::host}}} {
  if (is_forked()) return;
  try {
    timeline_ =
        std::make_shared<Timeline>(existing ? *existing : NativeQueue{make_queue(hardware, is_default)});
  } catch (...) {
    rethrow_translated(hardware);
  }
}

Queue::~Queue() {
  if (is_forked()) {
    // Destroying these takes threads that the child lacks.
    std::ignore =
        new (std::nothrow) std::tuple{std::move(timeline_), std::move(retired_), std::move(waiter_)};
    return;
  }
  try {
    wait_in_destructor([&] {
      wait_and_throw();
      trim();
    });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "usmarray: %s\n", error.what());
  }
}

std::shared_ptr<Queue> Queue::register_queue(Queue* queue) {
  std::shared_ptr<Queue> shared{queue};
  const std::lock_guard lock{registry().mutex};
  std::erase_if(registry().all, [](const auto& weak) { return weak.expired(); });
  registry().all.push_back(shared);
  return shared;
}

std::shared_ptr<Queue> Queue::default_for(const Hardware& hardware) {
  const std::lock_guard lock{registry().mutex};
  std::shared_ptr<Queue>& queue = registry().defaults[&hardware];
  if (!queue) {
    queue = register_queue(new Queue{hardware, true});
    wait_at_exit();
  }
  // It is never destroyed, so its many users need not count their references.
  return {std::shared_ptr<Queue>{}, queue.get()};
}

std::shared_ptr<Queue> Queue::create(const Hardware& hardware) {
  refuse_if_forked();
  return register_queue(new Queue{hardware, false});
}

std::shared_ptr<Queue> Queue::adopt(const Hardware& hardware, const NativeQueue& native) {
  const std::vector<std::shared_ptr<Queue>> known = live_queues();  // released after the lock
  const std::lock_guard lock{registry().mutex};
  for (const auto& queue : live_queues()) {
    if (queue->native().queue == native.queue) return queue;
  }
  return register_queue(new Queue{hardware, false, &native});
}

NativeQueue& Queue::native() const {
  refuse_if_forked();
  return timeline_->native;
}

void Queue::trim(std::int64_t kept) {
  for (Pool& pool : pools_) pool.trim(kept);
}

void Queue::copy(void* to, const void* from, std::int64_t bytes) try {
  if (bytes == 0) return;
  if (may_run_now()) {
    constexpr std::int64_t piece = plan::cpu::copy_bytes;
    return parallel_for(plan::ceil_div(bytes, piece), [&](std::int64_t i) {
      std::memcpy(static_cast<std::byte*>(to) + i * piece, static_cast<const std::byte*>(from) + i * piece,
                  std::min(piece, bytes - i * piece));
    });
  }
  sycl::ext::oneapi::experimental::memcpy(native().queue, to, from, bytes);
  count_command();
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::fill(void* to, std::uint8_t byte, std::int64_t bytes) try {
  if (bytes <= plan::cpu::copy_bytes && may_run_now()) return void(std::memset(to, byte, bytes));
  sycl::ext::oneapi::experimental::memset(native().queue, to, byte, bytes);
  count_command();
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::admit(std::int64_t elements) {
  if (timeline_->commands.pending() >= most_commands && !is_uninterruptible) {
    wait_for_backlog();
    wait();
  }
  admitted_elements = elements;
  if (is_direct_ && queue_loans == 0 && timeline_->commands.pending() == 0)
    timeline_->elements.ended.store(timeline_->elements.queued, std::memory_order_release);
  timeline_->elements.queued += std::min(elements, much_work(hardware_));
}

void Queue::count_command() { ++timeline_->commands.queued; }

// Such work counts as much.
bool Queue::may_hold_foreign_work() const {
  return has_shared_a_queue || queue_loans > 0 || timeline_->elements.pending() >= much_work(hardware_);
}

bool Queue::is_known_idle() const {
  return is_direct_ && !has_shared_a_queue && queue_loans == 0 && timeline_->commands.pending() == 0;
}

// The runtime counts on a waiting thread to join its work, so this wait loses nothing.
bool Queue::drain() {
  refuse_if_forked();
  if (admitted_elements >= much_work(hardware_)) return false;
  if (stack_room() < direct_stack_bytes) return false;
  if (is_known_idle()) return true;
  if (may_hold_foreign_work()) return native().queue.ext_oneapi_empty();
  wait();
  timeline_->elements.queued += admitted_elements;  // which have not ended
  return true;
}

// All callers share one, since a second would spin beside the first.
std::shared_ptr<Queue::Waiter> Queue::waiter() {
  const std::lock_guard lock{mutex_};
  if (!waiter_ || waiter_->ends_within({})) waiter_ = std::make_shared<Waiter>(*this);
  return waiter_;
}

void Queue::synchronize() {
  wait_for_backlog();
  wait_and_throw();
}

void Queue::wait_for_backlog() {
  refuse_if_forked();
  if (!can_be_interrupted()) return;
  // The first waiter may be older than some of the work.
  for (int round = 0; round < 2 && timeline_->elements.pending() >= much_work(hardware_); ++round)
    waiter()->wait();
}

void Queue::wait_and_throw() try {
  wait();
  collect();
  native().queue.throw_asynchronous();
  std::shared_ptr<Waiter> abandoned;  // joined after the lock is released, so that none is left at exit
  const std::lock_guard lock{mutex_};
  if (waiter_.use_count() == 1) abandoned.swap(waiter_);
  if (const std::exception_ptr error = std::exchange(error_, nullptr)) std::rethrow_exception(error);
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::wait() try {
  refuse_if_forked();
  const std::uint64_t commands = timeline_->commands.queued;
  const std::uint64_t elements = timeline_->elements.queued;
  if (!is_known_idle()) native().queue.wait();
  timeline_->commands.ended = commands;
  timeline_->elements.ended = elements;
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::postpone(const std::exception_ptr& error) noexcept {
  const std::lock_guard lock{mutex_};
  if (!error_) error_ = error;
}

void Queue::follow(const Timeline& other) {
  follow(other.native);
  if (&other != timeline_.get())
    timeline_->elements.queued += std::clamp<std::int64_t>(other.elements.pending(), 0, much_work(hardware_));
}

void Queue::follow(const NativeQueue& other) try {
  if (other.queue == native().queue) return;
  order(other.queue, native().queue);
  count_command();
} catch (...) {
  rethrow_translated(hardware_);
}

Stream Queue::stream() const {
  std::int32_t unused = 0;
  return is_default_ ? legacy_default_stream : static_cast<Stream>(native().queue.getNative(unused));
}

void Queue::follow(Stream other) try {
  if (other != stream()) order(wrap(hardware_, other), native().queue);
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::lead(Stream other) try {
  if (other != stream()) order(native().queue, wrap(hardware_, other));
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::retire(std::shared_ptr<void> owner) try {
  if (is_known_idle()) return;
  Retired retired{native().queue.ext_oneapi_submit_barrier(), std::move(owner)};
  if (retired.is_over()) return;
  const std::lock_guard lock{mutex_};
  retired_.push_back(std::move(retired));
  has_retired_ = true;
} catch (...) {
  rethrow_translated(hardware_);
}

void Queue::collect() try {
  if (!has_retired_.load(std::memory_order_relaxed) || is_uninterruptible) return;
  std::list<Retired> over;  // destroyed after the lock is released
  const std::lock_guard lock{mutex_};
  while (!retired_.empty() && retired_.front().is_over()) over.splice(over.end(), retired_, retired_.begin());
  has_retired_ = !retired_.empty();
} catch (...) {
  rethrow_translated(hardware_);
}

std::vector<std::shared_ptr<Queue>> live_queues(const Hardware* hardware) {
  std::vector<std::shared_ptr<Queue>> queues;
  std::unique_lock lock{registry().mutex};
  for (const auto& weak : registry().all) {
    if (auto queue = weak.lock()) queues.push_back(std::move(queue));
  }
  lock.unlock();  // dropping a queue may wait
  if (hardware)
    std::erase_if(queues,
                  [&](const auto& queue) { return queue->hardware().counters != hardware->counters; });
  return queues;
}

}  // namespace usmarray::runtime
