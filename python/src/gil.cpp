#include "gil.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace usmarray::python {
namespace {

// A thread joins this count only while it has the GIL, so none does once Python has gone.
std::atomic<int> threads_in_calls = 0;
thread_local bool is_in_call = false;

/// Returns the former state.
bool set_in_call(bool state) {
  const bool former = std::exchange(is_in_call, state);
  threads_in_calls += int{state} - int{former};
  return former;
}

/// While Python before 3.14 exits, it unwinds a thread that asks for the GIL. In a destructor that
/// would abort the process, so the thread sleeps instead, as it does in later versions.
auto take_gil(auto take) {
  try {
    return take();
  } catch (...) {
    for (;;) pause();
  }
}

}  // namespace

ReleasedGil::ReleasedGil() : state_{(set_in_call(true), PyEval_SaveThread())} {}

ReleasedGil::~ReleasedGil() {
  set_in_call(false);
  take_gil([&] { PyEval_RestoreThread(state_); });
}

void drop_reference(PyObject* object) noexcept {
  if (!nanobind::is_alive()) return;
  const bool was_in_call = set_in_call(false);
  const PyGILState_STATE state = take_gil(PyGILState_Ensure);
  Py_DECREF(object);
  set_in_call(was_in_call);
  PyGILState_Release(state);
}

void finish_calls_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { threads_in_calls = 0; });
  Py_AtExit([] {
    while (threads_in_calls > 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  });
}

}  // namespace usmarray::python
