#include "runtime/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/error.hpp"
#include "runtime/memory/pressure.hpp"
#include "runtime/queue.hpp"
#include "usmarray/waiting.hpp"

namespace usmarray::runtime {
namespace {

std::atomic<bool> forked = false;
std::atomic<decltype(WaitHooks::check_interrupt)> interrupt_hook;
std::atomic<decltype(WaitHooks::around_destructor_wait)> destructor_hook;

void wait_for_all_queues() {
  if (is_forked()) return;
  stop_watching_pressure();
  for (const auto& queue : live_queues()) {
    try {
      queue->wait_and_throw();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "usmarray: %s\n", error.what());
    }
  }
}

}  // namespace

void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked() { return forked.load(std::memory_order_relaxed); }

void refuse_if_forked() {
  if (is_forked()) {
    core::fail<DeviceError>("usmarray",
                            "devices do not work in a process forked after they were first used; start "
                            "workers with multiprocessing's \"spawn\" or \"forkserver\" method");
  }
}

// Exit handlers run in reverse, so this one must be registered after those of the drivers.
void wait_at_exit() { std::atexit(wait_for_all_queues); }

bool can_be_interrupted() { return interrupt_hook.load() != nullptr && !is_uninterruptible; }

void check_interrupt() {
  if (const auto hook = interrupt_hook.load(); hook && !is_uninterruptible) hook();
}

void wait_in_destructor(const std::function<void()>& wait) {
  const auto hook = destructor_hook.load();
  hook ? hook(wait) : wait();
}

}  // namespace usmarray::runtime

void usmarray::set_wait_hooks(WaitHooks hooks) {
  runtime::interrupt_hook = hooks.check_interrupt;
  runtime::destructor_hook = hooks.around_destructor_wait;
}
