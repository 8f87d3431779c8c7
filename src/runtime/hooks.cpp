#include "runtime/hooks.hpp"

#include <atomic>

#include "usmarray/waiting.hpp"

namespace usmarray {
namespace {

std::atomic<decltype(WaitHooks::check_interrupt)> check;
std::atomic<decltype(WaitHooks::around_destructor_wait)> around;

}  // namespace

void set_wait_hooks(WaitHooks hooks) {
  check = hooks.check_interrupt;
  around = hooks.around_destructor_wait;
}

bool runtime::can_be_interrupted() { return check.load() != nullptr && !is_uninterruptible; }

void runtime::check_interrupt() {
  if (const auto hook = check.load(); hook && !is_uninterruptible) hook();
}

void runtime::wait_in_destructor(const std::function<void()>& wait) {
  const auto hook = around.load();
  hook ? hook(wait) : wait();
}

}  // namespace usmarray
