#include "usmarray/sycl.hpp"

#include "engine/import.hpp"
#include "runtime/native.hpp"

namespace usmarray {

using namespace engine;

Device from_sycl(const sycl::queue& queue) { return Device{runtime::queue_for(queue)}; }

Device default_device_for(const sycl::queue& queue) {
  return Device{runtime::Queue::default_for(runtime::hardware_of(queue))};
}

sycl::queue to_sycl(const Device& device) { return current_queue(device).native().queue; }

Array wrap(const Memory& memory, const Device& device) {
  return share_usm(Operation::placed("wrap", {.device = device}), memory, Owner::joins_our_order);
}

void enqueue(const Operation& op, const std::vector<Array>& touched,
             const std::function<void(sycl::queue&)>& work) {
  std::vector<const Array*> written;
  for (const Array& x : touched) {
    if (x.device() != op.device()) {
      fail<PlacementError>(op, "it runs on {}, but touches an array on {}; move that with to_device",
                           to_string(op.device()), to_string(x.device()));
    }
    written.push_back(&x);
  }
  sycl::queue queue = to_sycl(op.device());
  constexpr auto unknown_work = std::numeric_limits<std::int64_t>::max();
  run(op, written, {}, [&](runtime::Queue&) { work(queue); }, unknown_work);
}

void enqueue_after(const Operation& op, const std::vector<Array>& touched,
                   const std::function<sycl::event(const sycl::event&)>& work) {
  enqueue(op, touched, [&](sycl::queue& queue) { runtime::follow(queue, work(runtime::mark(queue))); });
}

}  // namespace usmarray
