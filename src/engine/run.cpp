#include "engine/run.hpp"

#include <algorithm>

#include "engine/deferral.hpp"

namespace usmarray::engine {

void run(const Operation& op, std::span<const Array* const> written, std::span<const Array* const> read,
         core::FunctionRef<void(runtime::Queue&)> work, std::optional<int64_t> elements) {
  int64_t largest = 0;
  std::array<runtime::Storage*, 8> few;
  const std::size_t most = written.size() + read.size();
  std::vector<runtime::Storage*> many(most > few.size() ? most : 0);
  std::span<runtime::Storage*> touched{many.empty() ? few.data() : many.data(), 0};
  const auto touch = [&](std::span<const Array* const> arrays, Intent intent) {
    for (const Array* x : arrays) {
      if (!x) continue;
      prepare(*x, intent);
      touched = {touched.data(), touched.size() + 1};
      touched.back() = x->state().storage.get();
      largest = std::max(largest, x->size());
    }
  };
  touch(written, Intent::write);
  const bool writes_shared_memory = deferral && std::ranges::any_of(touched, &runtime::Storage::is_shared);
  touch(read, Intent::read);
  if (deferral) deferral->before_launch(op, writes_shared_memory);
  runtime::Queue& queue = *op.device().impl();
  runtime::submit(queue, touched, elements.value_or(largest), [&] { work(queue); });
}

void run_foreign(const Operation& op, const std::vector<Array>& touched,
                 core::FunctionRef<void(runtime::Queue&)> work, int64_t elements) {
  std::vector<const Array*> written;
  for (const Array& x : touched) {
    if (x.device() != op.device()) {
      fail<PlacementError>(op, "it runs on {}, but touches an array on {}; move that with to_device",
                           to_string(op.device()), to_string(x.device()));
    }
    written.push_back(&x);
    elements = std::max(elements, x.size());
  }
  current_queue(op.device());
  run(op, written, {}, work, elements);
}

runtime::Queue& current_queue(const Device& device) {
  if (deferral) deferral->flush();
  return *device.impl();
}

}  // namespace usmarray::engine
