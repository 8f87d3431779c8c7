#include "runtime/memory/claims.hpp"

#include <algorithm>

namespace usmarray::runtime {

void Claims::add(std::shared_ptr<DeferredWork> work, Intent intent) {
  const std::lock_guard lock{mutex_};
  claims_.push_back({std::move(work), intent});
  has_any_ = true;
}

void Claims::remove(const DeferredWork& work, Intent intent) {
  const std::lock_guard lock{mutex_};
  claims_.erase(std::ranges::find_if(
      claims_, [&](const Claim& claim) { return claim.work.get() == &work && claim.intent == intent; }));
  has_any_ = !claims_.empty();
}

void Claims::flush_conflicts(Intent intent, const DeferredWork* own) {
  std::vector<std::shared_ptr<DeferredWork>> conflicts;
  std::unique_lock lock{mutex_};
  for (const Claim& claim : claims_) {
    if (claim.work.get() != own && (intent == Intent::write || claim.intent == Intent::write))
      conflicts.push_back(claim.work);
  }
  lock.unlock();
  for (const auto& work : conflicts) work->flush(intent == Intent::read ? this : nullptr);
}

}  // namespace usmarray::runtime
