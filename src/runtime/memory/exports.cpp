#include "runtime/memory/exports.hpp"

#include <map>

#include "runtime/memory/storage.hpp"
#include "runtime/process.hpp"

namespace usmarray::runtime {
namespace {

/// Never destroyed, because arrays may outlive any static object.
struct Exports {
  GlobalMutex mutex;
  std::map<const std::byte*, std::weak_ptr<Storage>> by_address;
};

Exports& exports() {
  static Exports& instance = *new Exports;
  return instance;
}

}  // namespace

// Imported storages may overlap. Of those at one address the latest stands, which is the likeliest to return.
void note_export(const std::shared_ptr<Storage>& storage) {
  const std::lock_guard lock{exports().mutex};
  exports().by_address[storage->data()] = storage;
}

void forget_export(const Storage& storage) {
  const std::lock_guard lock{exports().mutex};
  const auto found = exports().by_address.find(storage.data());
  if (found != exports().by_address.end() && found->second.expired()) exports().by_address.erase(found);
}

std::shared_ptr<Storage> find_export(const std::byte* data, std::int64_t bytes) {
  std::shared_ptr<Storage> nearest;  // released after the lock
  const std::lock_guard lock{exports().mutex};
  if (auto after = exports().by_address.upper_bound(data); after != exports().by_address.begin())
    nearest = (--after)->second.lock();
  return nearest && data + bytes <= nearest->data() + nearest->bytes() ? nearest : nullptr;
}

}  // namespace usmarray::runtime
