// Memory behind arrays, and the rules that keep work on it in order.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/function_ref.hpp"
#include "runtime/memory/claims.hpp"
#include "runtime/memory/peers.hpp"
#include "runtime/queue.hpp"

namespace usmarray::runtime {

class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// Memory from the pool of `queue`. If it is `lazy`, it is taken only by the first `prepare`.
  Storage(std::shared_ptr<Queue> queue, UsmType usm_type, std::int64_t bytes, bool lazy = false);

  /// Memory that `owner` keeps alive. `seen_by_host` says that a host library may read it at any time.
  Storage(std::shared_ptr<Queue> queue, UsmType usm_type, std::byte* data, std::int64_t bytes,
          std::shared_ptr<void> owner, bool seen_by_host);

  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// Makes the memory ready for `submit`: it exists, and no deferred work stands in the way.
  std::byte* prepare(Intent intent) {
    claims_.settle(intent);
    if (lacks_memory_) allocate();
    return data_;
  }

  /// The work that should have filled the memory has failed, so from now on `prepare` throws `error`.
  void abandon(std::exception_ptr error);

  Claims& claims() { return claims_; }
  bool lacks_memory() const { return lacks_memory_; }
  std::byte* data() const { return data_; }
  std::int64_t bytes() const { return bytes_; }
  UsmType usm_type() const { return usm_type_; }
  const Hardware& hardware() const { return home_->hardware(); }
  bool is_exported() const { return is_exported_; }
  bool is_seen_by_host() const { return host_views_ > 0; }
  bool is_imported() const { return is_imported_; }
  /// Whether another library can use the memory without our knowledge.
  bool is_shared() const { return is_imported_ || host_views_ > 0 || loans_ > 0; }

  /// Waits for the work on this memory. Until the result is dropped, it keeps the memory alive and
  /// operations on the memory finish before they return.
  std::shared_ptr<void> show_to_host(Queue& queue);

  /// The same without an end, for a library that does not say when it is done.
  void show_for_good(Queue& queue);

  /// Makes `stream`, unless it is `no_stream`, wait for the work on this memory, which from then on may
  /// be in use elsewhere. Until the result is dropped, the memory stays alive and counts as shared.
  std::shared_ptr<void> hand_to(Queue& queue, Stream stream);

  /// The same without an end, for a library that names no stream.
  void hand_over_for_good(Queue& queue);

  /// Another library may use this memory on `stream`. If that is sure to last, because it is the legacy
  /// default stream, one of the `current_streams` or has an owner, operations on the memory keep in order
  /// with it.
  void share_with(Queue& queue, ForeignStream stream);

  /// The same for a SYCL queue, and memory that is seen by the host.
  void share_with(Queue& queue, std::shared_ptr<const NativeQueue> other);

 private:
  friend void submit(Queue&, std::span<Storage* const>, std::int64_t, core::FunctionRef<void()>);
  void allocate();
  void move_to(Queue& queue);
  void mark_exported();
  Peers& peers();

  std::shared_ptr<Queue> home_;
  Block block_;
  std::shared_ptr<void> owner_;
  std::atomic<std::byte*> data_;
  std::int64_t bytes_;
  UsmType usm_type_;
  bool is_imported_ = false;
  std::atomic<bool> is_exported_ = false;
  std::atomic<std::int64_t> host_views_ = 0;
  std::atomic<std::int64_t> loans_ = 0;

  Claims claims_;
  std::atomic<bool> lacks_memory_ = false;
  std::exception_ptr error_;

  std::atomic<std::uint64_t> last_queue_;  ///< the id of the home or of the last of `visitors_`
  std::mutex mutex_;
  std::vector<std::weak_ptr<Timeline>> visitors_;
  std::atomic<bool> has_peers_ = false;
  std::unique_ptr<Peers> peers_;
};

/// Runs `enqueue`, which puts work that touches the prepared `touched` on `queue`. All work on arrays passes
/// through here, so that the cases which the order of one queue does not cover are handled once:
/// - memory last used on another queue: this queue first waits for that one;
/// - memory that another library uses on a queue or stream of its own: the work is in order with that;
/// - memory that a host library can see: the work ends before this returns;
/// - imported memory whose last array is gone: its owner is let go once the work on it has ended.
/// `elements` is a measure of the work, by which a later wait knows whether it may be long.
void submit(Queue& queue, std::span<Storage* const> touched, std::int64_t elements,
            core::FunctionRef<void()> enqueue);

/// The kind of USM that `pointer` is on `hardware`; empty for ordinary or unknown memory.
std::optional<UsmType> usm_type_of(const Hardware& hardware, const void* pointer);

}  // namespace usmarray::runtime
