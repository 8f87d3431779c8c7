#include "gate.hpp"

#include <dlfcn.h>
#include <ur_api.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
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

  /// Blocks while the gate is closed. `on_arrival` runs first, with the gate locked.
  void pass(const auto& on_arrival) {
    std::unique_lock lock{mutex_};
    on_arrival();
    const auto has_opened = [&, before = openings_] { return !is_closed_ || openings_ != before; };
    if (changed_.wait_for(lock, std::chrono::minutes{2}, has_opened)) return;
    has_timed_out_ = true;
    lock.unlock();
    open();
  }

  void pass_as_waiter() {
    pass([&] {
      has_waiter_ = has_waiter_ || is_closed_;
      changed_.notify_all();
    });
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

// The runtime is in use until the process ends.
[[clang::no_destroy]] Gate queue_gate;
[[clang::no_destroy]] Gate call_gate;
[[clang::no_destroy]] std::shared_mutex waiting;  // shared by the waits that met the queue's gate

template <class... Arguments>
ur_result_t call_loader(const char* name, Arguments... arguments) {
  static void* const loader = dlopen("libur_loader.so.0", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<ur_result_t (*)(Arguments...)>(dlsym(loader, name))(arguments...);
}

ur_result_t call_and_pause(const char* name, auto... arguments) {
  const ur_result_t result = call_loader(name, arguments...);
  if (call_gate.holds(name)) call_gate.pass_as_waiter();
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
  const std::lock_guard after_earlier_waits{waiting};
  queue_gate.close();
  const sycl::event held = queue.submit([&](sycl::handler& handler) {
    handler.host_task([arrival] { queue_gate.pass([&] { arrival->set_value(); }); });
  });
  if (!queue.is_in_order()) queue.ext_oneapi_submit_barrier({held});
  arrival->get_future().wait();  // or a late task could miss this opening, and wait for the next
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

// Every `queue.wait()` comes here. It has to block at the gate, and not in the runtime: there it would hold
// the scheduler's lock, and no other thread could submit.
void sycl::queue::wait_proxy(const sycl::detail::code_location& location) {
  static const auto real = reinterpret_cast<void (*)(queue*, const sycl::detail::code_location&)>(
      dlsym(RTLD_NEXT, "_ZN4sycl3_V15queue10wait_proxyERKNS0_6detail13code_locationE"));
  if (!queue_gate.is_closed() || (is_in_order() && ext_oneapi_empty())) return real(this, location);
  const std::shared_lock lock{waiting};
  queue_gate.pass_as_waiter();
  real(this, location);
}

// The work that can overtake a held queue.

ur_result_t urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t dimensions,
                                  const size_t* offset, const size_t* global, const size_t* local,
                                  uint32_t property_count, const ur_kernel_launch_property_t* properties,
                                  uint32_t wait_count, const ur_event_handle_t* waits,
                                  ur_event_handle_t* event) {
  return enqueue(__func__, queue, kernel, dimensions, offset, global, local, property_count, properties,
                 wait_count, waits, event);
}

ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void* to, const void* from,
                               size_t size, uint32_t wait_count, const ur_event_handle_t* waits,
                               ur_event_handle_t* event) {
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
