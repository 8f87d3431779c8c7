#include "runtime/calling_thread.hpp"

#include <pthread.h>

#include <future>

#include "core/error.hpp"

namespace usmarray::runtime {

std::size_t stack_room() {
  static thread_local const auto bounds = [] {
    void* low = nullptr;
    std::size_t size = 0;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &low, &size);
      pthread_attr_destroy(&attributes);
    }
    return std::pair{reinterpret_cast<std::uintptr_t>(low), size};
  }();
  const std::size_t room = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - bounds.first;
  return room <= bounds.second ? room : 0;
}

void with_stack_room(std::size_t bytes, core::FunctionRef<void()> work) {
  if (stack_room() >= bytes) return work();
  std::packaged_task<void()> task{work};
  const auto start = [](void* started) -> void* {
    (*static_cast<decltype(task)*>(started))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * bytes);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (status != 0)
    core::fail<MemoryError>("usmarray", "cannot start a thread; give this one a stack of {} bytes",
                            2 * bytes);
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace usmarray::runtime
