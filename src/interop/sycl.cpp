#include "usmarray/sycl.hpp"

#include "engine/import.hpp"
#include "runtime/calling_thread.hpp"
#include "runtime/native.hpp"
#include "runtime/process.hpp"

namespace usmarray {

using namespace engine;

Device from_sycl(const sycl::queue& queue) { return Device{runtime::queue_for(queue)}; }

Device default_device_for(const sycl::queue& queue) {
  return Device{runtime::Queue::default_for(runtime::hardware_of(queue))};
}

sycl::queue to_sycl(const Device& device) {
  runtime::has_shared_a_queue = true;
  return current_queue(device).native().queue;
}

Array wrap(const Memory& memory, const Device& device) {
  return share_usm(Operation::placed("wrap", {.device = device}), memory, Owner::joins_our_order);
}

void enqueue(const Operation& op, const std::vector<Array>& touched,
             const std::function<void(sycl::queue&)>& work, std::int64_t elements) {
  struct Loan {
    runtime::Queue& queue;

    ~Loan() {
      queue.count_command();
      --runtime::queue_loans;
    }
  };
  ++runtime::queue_loans;
  const Loan loan{*op.device().impl()};
  const auto submit = [&](runtime::Queue& queue) {
    sycl::queue native = queue.native().queue;
    work(native);
  };
  run_foreign(op, touched, submit, elements);
}

void enqueue_after(const Operation& op, const std::vector<Array>& touched,
                   const std::function<sycl::event(const sycl::event&)>& work) {
  enqueue(op, touched, [&](sycl::queue& queue) { runtime::follow(queue, work(runtime::mark(queue))); });
}

}  // namespace usmarray
