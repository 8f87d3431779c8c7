#include "runtime/memory/storage.hpp"

#include <algorithm>
#include <iterator>

#include "core/error.hpp"
#include "runtime/memory/exports.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"

namespace usmarray::runtime {
namespace {

/// An owner may hold an array, whose memory has an owner in turn. So that no such chain overflows the stack,
/// an owner that is let go during another's release waits until that has returned.
void let_go(std::shared_ptr<void> owner) {
  static constinit thread_local std::vector<std::shared_ptr<void>>* waiting = nullptr;
  if (waiting) return waiting->push_back(std::move(owner));
  std::vector<std::shared_ptr<void>> next;
  waiting = &next;
  for (owner.reset(); !next.empty(); owner.reset()) {
    owner = std::move(next.back());
    next.pop_back();
  }
  waiting = nullptr;
}

std::shared_ptr<void> without_recursion(std::shared_ptr<void> owner) {
  void* const address = owner.get();
  return {address, [owner = std::move(owner)](void*) mutable { let_go(std::move(owner)); }};
}

}  // namespace

Storage::Storage(std::shared_ptr<Queue> queue, UsmType usm_type, std::int64_t bytes, bool lazy)
    : home_{std::move(queue)},
      block_{lazy ? Block{} : home_->allocate(bytes, usm_type)},
      data_{block_.data()},
      bytes_{bytes},
      usm_type_{usm_type},
      lacks_memory_{lazy},
      last_queue_{home_->id()} {}

Storage::Storage(std::shared_ptr<Queue> queue, UsmType usm_type, std::byte* data, std::int64_t bytes,
                 std::shared_ptr<void> owner, bool seen_by_host)
    : home_{std::move(queue)},
      owner_{without_recursion(std::move(owner))},
      data_{data},
      bytes_{bytes},
      usm_type_{usm_type},
      is_imported_{true},
      host_views_{seen_by_host},
      last_queue_{home_->id()} {}

Storage::~Storage() {
  if (is_forked()) return;
  if (is_exported_) forget_export(*this);
  if (host_views_ > 0) return;  // so no work on it is pending
  try {
    if (has_peers_ && peers_->has_stream_other_than(home_->stream())) block_.forbid_reuse();
    for (const auto& visitor : visitors_) {
      if (const auto timeline = visitor.lock()) home_->follow(*timeline);
    }
    if (owner_) home_->retire(std::move(owner_));
  } catch (...) {
    home_->postpone(std::current_exception());
  }
}

void Storage::allocate() {
  std::unique_lock lock{mutex_};
  if (error_) std::rethrow_exception(error_);
  lock.unlock();  // since the pool may wait
  Block block = home_->allocate(bytes_, usm_type_);
  lock.lock();
  if (data_) return lock.unlock();  // another thread was first
  std::swap(block_, block);
  data_ = block_.data();
  lacks_memory_ = false;
}

void Storage::abandon(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  error_ = std::move(error);
  lacks_memory_ = true;
}

void Storage::move_to(Queue& queue) {
  if (last_queue_.load(std::memory_order_acquire) == queue.id()) return;
  const std::lock_guard lock{mutex_};
  if (const auto last = last_queue_ == home_->id() ? home_->timeline() : visitors_.back().lock())
    queue.follow(*last);
  if (&queue != home_.get()) {
    std::erase_if(visitors_, [&](const auto& visitor) {
      return visitor.expired() || visitor.lock() == queue.timeline();
    });
    visitors_.push_back(queue.timeline());
  }
  last_queue_.store(queue.id(), std::memory_order_release);
}

void Storage::mark_exported() {
  refuse_if_forked();
  prepare(Intent::write);
  if (!is_exported_.exchange(true)) note_export(shared_from_this());
}

Peers& Storage::peers() {
  const std::lock_guard lock{mutex_};
  if (!peers_) peers_ = std::make_unique<Peers>();
  has_peers_ = true;
  return *peers_;
}

std::shared_ptr<void> Storage::show_to_host(Queue& queue) {
  mark_exported();
  ++host_views_;
  const std::shared_ptr<void> view{data(), [self = shared_from_this()](void*) { --self->host_views_; }};
  submit(queue, std::array{this}, 1, [] {});
  return view;
}

void Storage::show_for_good(Queue& queue) {
  const std::shared_ptr<void> view = show_to_host(queue);
  ++host_views_;
}

std::shared_ptr<void> Storage::hand_to(Queue& queue, Stream stream) {
  mark_exported();
  ++loans_;
  const std::shared_ptr<void> loan{data(), [self = shared_from_this()](void*) { --self->loans_; }};
  if (stream == no_stream && has_peers_) peers_->add_current_streams(queue);  // the consumer's is among them
  submit(queue, std::array{this}, 0, [&] {
    if (stream != no_stream) queue.lead(stream);
  });
  // The stream may be gone by the time the block is free, so it cannot be asked then. The driver's
  // own free waits for every stream.
  const std::lock_guard lock{mutex_};
  if (stream != home_->stream()) block_.forbid_reuse();
  return loan;
}

void Storage::hand_over_for_good(Queue& queue) {
  const std::shared_ptr<void> loan = hand_to(queue, no_stream);
  ++loans_;
}

void Storage::share_with(Queue& queue, ForeignStream stream) {
  if (stream.handle == no_stream) return;
  if (stream.handle == legacy_default_stream) return peers().add({legacy_default_stream}, queue);
  for (ForeignStream& current : current_streams(queue.hardware())) {
    if (current.handle == stream.handle) return peers().add(std::move(current), queue);
  }
  if (stream.owner) peers().add(std::move(stream), queue);
}

void Storage::share_with(Queue& queue, std::shared_ptr<const NativeQueue> other) {
  move_to(queue);
  peers().add(std::move(other), queue);
}

void submit(Queue& queue, std::span<Storage* const> touched, std::int64_t elements,
            core::FunctionRef<void()> enqueue) try {
  refuse_if_forked();
  const Hardware& hardware = queue.hardware();
  if (!hardware.missing_kernels.empty()) {
    core::fail<DeviceError>(hardware.str(), "this build has no kernels for {}; {}", hardware.name,
                            hardware.missing_kernels);
  }
  queue.collect();
  const auto move_here = [&] {
    for (Storage* storage : touched) storage->move_to(queue);
  };
  const auto host_can_see = [&] { return std::ranges::any_of(touched, &Storage::is_seen_by_host); };
  move_here();
  std::vector<ForeignStream> followers;
  for (Storage* storage : touched) {
    if (!storage->has_peers_) continue;
    if (elements > 0) storage->peers_->add_current_streams(queue);
    std::ranges::move(storage->peers_->precede(queue), std::back_inserter(followers));
  }
  if (host_can_see()) queue.wait_for_backlog();
  queue.admit(elements);
  try {
    enqueue();
  } catch (...) {
    if (host_can_see()) queue.wait();  // some of the work may have been queued
    throw;
  }
  move_here();  // another thread may have read the memory on its own queue meanwhile
  for (const ForeignStream& stream : followers) queue.lead(stream.handle);
  if (host_can_see()) queue.wait_and_throw();
} catch (...) {
  rethrow_translated(queue.hardware());
}

std::optional<UsmType> usm_type_of(const Hardware& hardware, const void* pointer) try {
  switch (sycl::get_pointer_type(pointer, hardware.native->context())) {
    case sycl::usm::alloc::device: return UsmType::device;
    case sycl::usm::alloc::shared: return UsmType::shared;
    case sycl::usm::alloc::host: return UsmType::host;
    default: return std::nullopt;
  }
} catch (...) {
  rethrow_translated(hardware);
}

}  // namespace usmarray::runtime
