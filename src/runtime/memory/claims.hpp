// Work that has been deferred, and its claims on the memory that it is going to read or write.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace usmarray::runtime {

class Claims;

enum class Intent : std::uint8_t { read, write };

class DeferredWork {
 public:
  /// Queues the work and removes its claims: all of it, or if `wanted` is not null, at least what writes to
  /// that memory. Any thread may call this.
  virtual void flush(const Claims* wanted = nullptr) = 0;

 protected:
  ~DeferredWork() = default;
};

/// Those on one piece of memory.
class Claims {
 public:
  void add(std::shared_ptr<DeferredWork> work, Intent intent);
  /// Undoes one `add`.
  void remove(const DeferredWork& work, Intent intent);

  bool has_any() const { return has_any_; }

  /// Flushes the work, other than `own`, that has to come before a use of the memory with this intent.
  void settle(Intent intent, const DeferredWork* own = nullptr) {
    if (has_any_) flush_conflicts(intent, own);
  }

 private:
  struct Claim {
    std::shared_ptr<DeferredWork> work;
    Intent intent;
  };

  void flush_conflicts(Intent intent, const DeferredWork* own);

  std::mutex mutex_;
  std::vector<Claim> claims_;
  std::atomic<bool> has_any_ = false;
};

}  // namespace usmarray::runtime
