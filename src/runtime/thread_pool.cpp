#include "runtime/thread_pool.hpp"

#include <immintrin.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/hardware.hpp"

namespace usmarray::runtime {
namespace {

using std::int64_t;
using Task = core::FunctionRef<void(int64_t)>;

/// How long a worker looks for more work before it sleeps. Waking it takes as long as a million additions.
constexpr std::chrono::microseconds patience{500};
/// The workers that each thread wakes.
constexpr int fan_out = 4;

/// Whether `is_done` came true in time. Any other thread that wants the core gets it meanwhile.
bool spin_until(auto is_done) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  do {
    for (int i = 0; i < 128; ++i, _mm_pause()) {
      if (is_done()) return true;
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// A fork-join pool. Each thread starts on a fixed range of the tasks, so that from one operation to the next
/// it finds its part of an array in its own cache, and then steals from the other ranges. The caller takes
/// part, and does not wait for a worker that has yet to start.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : seats_(threads) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, pool_stack_bytes);
    // The thread that happens to be first may be pinned to one core.
    if (cpu_set_t cores; sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
      pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    const auto start = [](void* pool) -> void* { static_cast<ThreadPool*>(pool)->serve(); };
    // The range of a thread that could not start is stolen.
    for (pthread_t thread{}; --threads > 0 && pthread_create(&thread, &attributes, start, this) == 0;)
      pthread_setname_np(thread, "usmarray");
    pthread_attr_destroy(&attributes);
  }

  /// Runs the tasks from `begin` to `end`, unless the pool is busy. Returns whether it did.
  bool try_run(int64_t begin, int64_t end, const Task& task) {
    const std::unique_lock lock{busy_, std::try_to_lock};
    if (!lock) return false;
    const int threads = static_cast<int>(std::min(std::ssize(seats_), end - begin));
    job_ = {&task, threads, _mm_getcsr(), end, nullptr};
    for (int i = 0; i < threads; ++i) {
      seats_[i].next.store(begin + (end - begin) * i / threads, std::memory_order_relaxed);
      seats_[i].end = begin + (end - begin) * (i + 1) / threads;
    }
    for (int i = 1; i < threads; ++i) seats_[i].state.store(State::invited, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);  // a worker sees that, or is seen to be asleep
    take_part(0);
    for (int i = 1; i < threads; ++i) {
      std::atomic<State>& state = seats_[i].state;
      if (State expected = State::invited; state.compare_exchange_strong(expected, State::idle)) continue;
      while (!spin_until([&] { return state == State::idle; })) continue;
    }
    if (job_.error) std::rethrow_exception(job_.error);
    return true;
  }

 private:
  enum class State : std::uint8_t { idle, invited, working };

  /// What belongs to one thread. The first is the caller's.
  struct Seat {
    alignas(128) std::atomic<State> state = State::idle;
    std::atomic<int> is_asleep = 0;  ///< as wide as a futex
    alignas(128) std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  struct Job {
    const Task* task;
    int threads;
    unsigned floating_point_mode;
    int64_t failed;  ///< the first task that threw
    std::exception_ptr error;
  };

  [[noreturn]] void serve() {
    const int own = ++workers_;
    Seat& seat = seats_[own];
    const auto is_invited = [&] { return seat.state == State::invited; };
    while (true) {
      if (!spin_until(is_invited)) {
        seat.is_asleep = 1;
        if (!is_invited()) seat.is_asleep.wait(1);
        seat.is_asleep = 0;
      }
      if (State expected = State::invited; !seat.state.compare_exchange_strong(expected, State::working))
        continue;
      _mm_setcsr(job_.floating_point_mode);
      take_part(own);
      seat.state.store(State::idle, std::memory_order_release);
    }
  }

  void take_part(int own) {
    const int threads = job_.threads;
    for (int i = own * fan_out + 1; i < std::min((own + 1) * fan_out + 1, threads); ++i) {
      if (seats_[i].is_asleep && seats_[i].is_asleep.exchange(0)) seats_[i].is_asleep.notify_one();
    }
    for (int i = 0; i < threads; ++i) {
      Seat& seat = seats_[(own + i) % threads];
      while (seat.next.load(std::memory_order_relaxed) < seat.end) {
        if (const int64_t index = seat.next.fetch_add(1, std::memory_order_relaxed); index < seat.end)
          call(index);
      }
    }
  }

  void call(int64_t index) try { (*job_.task)(index); } catch (...) {
    const std::lock_guard lock{error_mutex_};
    if (index > job_.failed) return;
    job_.failed = index;
    job_.error = std::current_exception();
  }

  std::vector<Seat> seats_;
  std::atomic<int> workers_ = 0;
  Job job_{};
  alignas(128) std::mutex busy_;
  std::mutex error_mutex_;
};

ThreadPool& pool() {
  static ThreadPool& instance =
      *new ThreadPool{select_hardware("cpu").compute_units};  // its threads never end
  return instance;
}

}  // namespace

// While another caller has the pool, this one goes on alone.
void parallel_for(int64_t count, Task task) {
  for (int64_t next = 0; next < count; task(next++)) {
    if (count - next > 1 && pool().try_run(next, count, task)) return;
  }
}

}  // namespace usmarray::runtime
