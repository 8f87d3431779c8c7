#include "gate.hpp"

#include <dlfcn.h>
#include <ur_api.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <sycl/queue.hpp>

struct Gate {
  void close(const char* function = "") {
    const std::lock_guard lock{mutex_};
    function_ = function;
    has_waiter_ = has_timed_out_ = false;
    is_closed_ = true;
  }

  void open() {
    const std::lock_guard lock{mutex_};
    is_closed_ = false;
    ++openings_;
    changed_.notify_all();
  }

  /// Blocks while the gate is closed. `on_arrival` runs first, and the gate cannot open during it.
  void pass(const auto& on_arrival) {
    std::unique_lock lock{mutex_};
    on_arrival();
    const auto has_opened = [&, before = openings_] { return !is_closed_ || openings_ != before; };
    if (changed_.wait_for(lock, std::chrono::minutes{2}, has_opened)) return;
    has_timed_out_ = true;
    lock.unlock();
    open();
  }

  void note_waiter() {
    const std::lock_guard lock{mutex_};
    has_waiter_ = has_waiter_ || is_closed_;
    changed_.notify_all();
  }

  bool await_waiter() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return has_waiter_ || !is_closed_; });
    return has_waiter_;
  }

  bool is_closed() const { return is_closed_; }
  bool has_timed_out() const { return has_timed_out_; }
  bool holds(const char* function) const { return is_closed_ && function_ == function; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string function_;
  int openings_ = 0;
  bool has_waiter_ = false;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> has_timed_out_ = false;
};

namespace {

// Never destroyed, because the runtime is in use until the process ends.
Gate& queue_gate = *new Gate;
Gate& call_gate = *new Gate;

template <class... Arguments>
ur_result_t call_loader(const char* name, Arguments... arguments) {
  static void* const loader = dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<ur_result_t (*)(Arguments...)>(dlsym(loader, name))(arguments...);
}

ur_result_t call_and_pause(const char* name, auto... arguments) {
  const ur_result_t result = call_loader(name, arguments...);
  if (call_gate.holds(name)) {
    call_gate.note_waiter();
    call_gate.pass([] {});
  }
  return result;
}

/// What is held stays in the runtime's scheduler, so work that reaches the driver does not depend on it.
ur_result_t enqueue(const char* name, ur_queue_handle_t queue, auto... arguments) {
  const ur_result_t result = call_loader(name, queue, arguments...);
  if (queue_gate.is_closed()) call_loader("urQueueFinish", queue);
  return result;
}

}  // namespace

Gate* gate_hold_queue(void* handle) {
  sycl::queue& queue = *static_cast<sycl::queue*>(handle);
  const auto arrival = std::make_shared<std::promise<void>>();
  queue_gate.close();
  const sycl::event held = queue.submit([&](sycl::handler& handler) {
    handler.host_task([arrival] { queue_gate.pass([&] { arrival->set_value(); }); });
  });
  if (!queue.is_in_order()) queue.ext_oneapi_submit_barrier({held});
  arrival->get_future().wait();
  return &queue_gate;
}

Gate* gate_hold_call(const char* function) {
  call_gate.close(function);
  return &call_gate;
}

bool gate_await_waiter(Gate* gate) { return gate->await_waiter(); }
void gate_open(Gate* gate) { gate->open(); }
bool gate_is_closed(Gate* gate) { return gate->is_closed(); }
bool gate_has_timed_out(Gate* gate) { return gate->has_timed_out(); }

// Every `queue.wait()` comes here. One that is over at once does not count; only in-order queues can tell.
void sycl::queue::wait_proxy(const sycl::detail::code_location& location) {
  static const auto real = reinterpret_cast<void (*)(queue*, const sycl::detail::code_location&)>(
      dlsym(RTLD_NEXT, "_ZN4sycl3_V15queue10wait_proxyERKNS0_6detail13code_locationE"));
  if (queue_gate.is_closed() && (!is_in_order() || !ext_oneapi_empty())) queue_gate.note_waiter();
  real(this, location);
}

// The work that can overtake a held queue.

ur_result_t urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t dimensions,
                                  const size_t* offset, const size_t* global, const size_t* local,
                                  uint32_t property_count, const ur_kernel_launch_property_t* properties,
                                  uint32_t wait_count, const ur_event_handle_t* waits, ur_event_handle_t* event) {
  return enqueue(__func__, queue, kernel, dimensions, offset, global, local, property_count, properties,
                 wait_count, waits, event);
}

ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void* to, const void* from, size_t size,
                               uint32_t wait_count, const ur_event_handle_t* waits, ur_event_handle_t* event) {
  return enqueue(__func__, queue, blocking, to, from, size, wait_count, waits, event);
}

ur_result_t urEnqueueUSMFill(ur_queue_handle_t queue, void* to, size_t pattern_size, const void* pattern,
                             size_t size, uint32_t wait_count, const ur_event_handle_t* waits,
                             ur_event_handle_t* event) {
  return enqueue(__func__, queue, to, pattern_size, pattern, size, wait_count, waits, event);
}

// The calls that can be held.

ur_result_t urPlatformGet(ur_adapter_handle_t adapter, uint32_t capacity, ur_platform_handle_t* platforms,
                          uint32_t* count) {
  return call_and_pause(__func__, adapter, capacity, platforms, count);
}

ur_result_t urContextCreate(uint32_t count, const ur_device_handle_t* devices,
                            const ur_context_properties_t* properties, ur_context_handle_t* context) {
  return call_and_pause(__func__, count, devices, properties, context);
}

ur_result_t urQueueCreate(ur_context_handle_t context, ur_device_handle_t device,
                          const ur_queue_properties_t* properties, ur_queue_handle_t* queue) {
  return call_and_pause(__func__, context, device, properties, queue);
}

ur_result_t urKernelCreate(ur_program_handle_t program, const char* name, ur_kernel_handle_t* kernel) {
  return call_and_pause(__func__, program, name, kernel);
}

ur_result_t urQueueFinish(ur_queue_handle_t queue) { return call_and_pause(__func__, queue); }
