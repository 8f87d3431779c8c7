#include "engine/run.hpp"

#include <algorithm>
#include <memory_resource>

#include "engine/deferral.hpp"

namespace usmarray::engine {

void run(const Operation& op, std::span<const Array* const> written, std::span<const Array* const> read,
         core::FunctionRef<void(runtime::Queue&)> work, int64_t elements) {
  alignas(void*) std::array<std::byte, 8 * sizeof(void*)> on_stack;
  std::pmr::monotonic_buffer_resource arena{on_stack.data(), on_stack.size()};
  std::pmr::vector<runtime::Storage*> touched{&arena};
  touched.reserve(written.size() + read.size());
  const auto touch = [&](std::span<const Array* const> arrays, Intent intent) {
    for (const Array* x : arrays) {
      if (!x) continue;
      prepare(*x, intent);
      touched.push_back(x->state().storage.get());
      elements = std::max(elements, x->size());
    }
  };
  touch(written, Intent::write);
  const bool writes_shared_memory = deferral && std::ranges::any_of(touched, &runtime::Storage::is_shared);
  touch(read, Intent::read);
  if (deferral) deferral->before_launch(op, writes_shared_memory);
  runtime::Queue& queue = *op.device().impl();
  runtime::submit(queue, touched, elements, [&] { work(queue); });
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
  }
  current_queue(op.device());
  run(op, written, {}, work, elements);
}

runtime::Queue& current_queue(const Device& device) {
  if (deferral) deferral->flush();
  return *device.impl();
}

}  // namespace usmarray::engine
