// An in-order queue with its pools.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/hardware.hpp"
#include "runtime/memory/pool.hpp"

namespace usmarray::runtime {

/// The SYCL queue; defined in native.hpp.
struct NativeQueue;

/// A CUDA stream, as DLPack numbers them.
using Stream = std::intptr_t;
inline constexpr Stream legacy_default_stream = 1;
inline constexpr Stream no_stream = -1;

/// The work of a queue, which others can wait for. It ends only after its queue has finished that work, so a
/// weak reference to it keeps no pools alive, and has nothing to wait for once it has expired.
struct Timeline;

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  /// The one that a device's name selects. On NVIDIA it is the legacy default stream, as PyTorch's is.
  /// A forked child gets one too, which refuses all work.
  static std::shared_ptr<Queue> default_for(const Hardware& hardware);
  static std::shared_ptr<Queue> create(const Hardware& hardware);
  /// The one queue that works on an in-order SYCL queue.
  static std::shared_ptr<Queue> adopt(const Hardware& hardware, const NativeQueue& native);

  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  const Hardware& hardware() const { return hardware_; }
  bool is_default() const { return is_default_; }
  /// No other queue of the process ever has the same.
  std::uint64_t id() const { return id_; }
  NativeQueue& native() const;
  const std::shared_ptr<Timeline>& timeline() const { return timeline_; }

  Block allocate(std::int64_t bytes, UsmType usm_type = UsmType::device) {
    return pools_[static_cast<int>(usm_type)].allocate(bytes);
  }
  void trim(std::int64_t kept = 0);

  /// Queues a copy, or does it now. Either side may be ordinary host memory.
  void copy(void* to, const void* from, std::int64_t bytes);

  /// Queues setting each of so many bytes to `byte`.
  void fill(void* to, std::uint8_t byte, std::int64_t bytes);

  /// Counts a submission that touches so many elements. It first waits if thousands are pending, since
  /// each takes memory.
  void admit(std::int64_t elements);

  /// Whether the calling thread does all but long work itself, with the thread pool. That is so for the
  /// default queue of the whole CPU.
  bool is_direct() const { return is_direct_; }

  /// Whether the caller may do its next step itself, because the step is not long and the queue is empty. For
  /// a little work of our own, this waits.
  bool may_run_now() { return is_direct_ && drain(); }

  /// Whoever puts a command on the SYCL queue calls this afterwards.
  void count_command();

  /// Whether the SYCL queue may hold work that is not ours, such as a host task.
  bool may_hold_foreign_work() const;

  /// As in SYCL, these block until the queued work has ended, and the second throws what went wrong in it.
  /// Neither can be interrupted, so they suit work on memory that an exception would take away.
  void wait();
  void wait_and_throw();
  /// Blocks only if much work is pending, and can be interrupted.
  void wait_for_backlog();
  /// `wait_for_backlog`, then `wait_and_throw`.
  void synchronize();
  /// Keeps an error that cannot be thrown here for the next `wait_and_throw`.
  void postpone(const std::exception_ptr& error) noexcept;

  /// Later work here starts after the work now on `other`. The host does not wait.
  void follow(const Timeline& other);
  void follow(const NativeQueue& other);

  /// For NVIDIA only: this queue's stream, and `follow` in both directions with a foreign one.
  Stream stream() const;
  void follow(Stream stream);
  void lead(Stream stream);

  /// Keeps `owner` until the work now queued has ended.
  void retire(std::shared_ptr<void> owner);
  /// Drops the owners whose work has ended. Their destructors may run any code, so hold no lock.
  void collect();

 private:
  struct Retired;
  class Waiter;

  Queue(const Hardware& hardware, bool is_default, const NativeQueue* existing = nullptr);
  static std::shared_ptr<Queue> register_queue(Queue* queue);
  std::shared_ptr<Waiter> waiter();
  bool drain();
  bool is_known_idle() const;

  const Hardware& hardware_;
  bool is_default_;
  bool is_direct_;
  std::uint64_t id_;
  std::shared_ptr<Timeline> timeline_;  ///< null if the queue was made in a forked child
  std::array<Pool, 3> pools_;

  std::mutex mutex_;
  std::exception_ptr error_;
  std::list<Retired> retired_;
  std::atomic<bool> has_retired_ = false;
  std::shared_ptr<Waiter> waiter_;  ///< last, because its thread uses the other members
};

/// Those that draw on the memory of `hardware`, or all if it is null.
std::vector<std::shared_ptr<Queue>> live_queues(const Hardware* hardware = nullptr);

}  // namespace usmarray::runtime
