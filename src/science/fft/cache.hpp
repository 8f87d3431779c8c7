// The plans that were used last.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <usmarray/caches.hpp>

namespace usmarray::fft {

/// Keeps at most 32 values, of at most 256 MiB together by their `bytes()`, until `release_memory`.
template <class Key, class Value>
class Cache {
 public:
  /// The one for these types, which is never destroyed.
  static Cache& instance() {
    static Cache& cache = *new Cache;
    return cache;
  }

  /// `make` runs without the lock, and may use the cache.
  std::shared_ptr<const Value> get(const Key& key, const auto& make) {
    std::list<Entry> evicted;  // released after the lock
    std::unique_lock lock{mutex_};
    if (const auto found = std::ranges::find(entries_, key, &Entry::first); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->second;
    }
    lock.unlock();
    std::shared_ptr<const Value> value = make();
    if (value->bytes() > most_bytes) return value;
    lock.lock();
    entries_.emplace_front(key, value);
    for (bytes_ += value->bytes(); entries_.size() > most_entries || bytes_ > most_bytes;) {
      bytes_ -= entries_.back().second->bytes();
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
    return value;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Value>>;

  Cache() {
    on_release_memory([this] {
      std::list<Entry> evicted;
      std::unique_lock lock{mutex_};
      if constexpr (requires(Value value) { value.wait(); }) {  // here a wait can be interrupted
        const std::list<Entry> present = entries_;
        lock.unlock();
        for (const Entry& entry : present) entry.second->wait();
        lock.lock();
      }
      evicted.swap(entries_);
      bytes_ = 0;
    });
  }

  static constexpr std::size_t most_entries = 32;
  static constexpr std::int64_t most_bytes = 256 << 20;

  std::mutex mutex_;
  std::list<Entry> entries_;  ///< from the latest
  std::int64_t bytes_ = 0;
};

}  // namespace usmarray::fft
