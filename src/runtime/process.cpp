#include "runtime/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/error.hpp"
#include "runtime/memory/pressure.hpp"
#include "runtime/queue.hpp"

namespace usmarray::runtime {
namespace {

std::atomic<bool> forked = false;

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

}  // namespace usmarray::runtime
