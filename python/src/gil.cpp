#include "gil.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <usmarray/waiting.hpp>
#include <utility>

namespace usmarray::python {
namespace {

// A thread joins this count only while it has the GIL, so none does once Python has gone.
std::atomic<int> threads_in_calls = 0;
thread_local Caller current_caller = Caller::none;

/// Returns the former one.
Caller set_caller(Caller caller) {
  const Caller former = std::exchange(current_caller, caller);
  threads_in_calls += int{caller != Caller::none} - int{former != Caller::none};
  return former;
}

bool has_gil() { return PyThreadState_GetDict() != nullptr; }  // the stable ABI's one way to tell

/// Holds the GIL for a moment, on any thread.
class TakenGil {
 public:
  TakenGil() = default;
  TakenGil(const TakenGil&) = delete;
  TakenGil& operator=(const TakenGil&) = delete;
  ~TakenGil() {
    set_caller(caller_);
    PyGILState_Release(state_);
  }

 private:
  Caller caller_ = set_caller(Caller::none);
  PyGILState_STATE state_ = PyGILState_Ensure();
};

/// NumPy drops what a buffer or `__index__` raises, even Ctrl-C's. An exception that no frame has seen by the
/// time that Python makes its pending calls is raised again.
int raise_if_dropped(void* held) {
  nanobind::object exception = nanobind::steal(static_cast<PyObject*>(held));
  if (nanobind::steal(PyException_GetTraceback(exception.ptr())).is_valid()) return 0;
  PyErr_SetRaisedException(exception.release().ptr());
  return -1;
}

/// Only in our own functions; those of an extension would not expect the exception.
void check_signals() {
  if (current_caller != Caller::package) return;
  const TakenGil taken;
  if (Py_MakePendingCalls() == 0) return;  // it runs the signal handlers too
  PyObject* exception = PyErr_GetRaisedException();
  PyException_SetTraceback(exception, Py_None);
  Py_AddPendingCall(raise_if_dropped, Py_NewRef(exception));
  PyErr_SetRaisedException(exception);
  throw nanobind::python_error{};
}

void wait_without_gil(const std::function<void()>& wait) {
  has_gil() ? without_gil(std::cref(wait)) : wait();
}

}  // namespace

PyThreadState* release_gil(Caller caller) noexcept {
  set_caller(caller);
  return PyEval_SaveThread();
}

void restore_gil(PyThreadState* state) noexcept {
  set_caller(Caller::none);
  PyEval_RestoreThread(state);
}

void abandon_call() noexcept { set_caller(Caller::none); }

void with_gil(const std::function<void()>& work) {
  if (!nanobind::is_alive() || (!Py_IsInitialized() && !has_gil())) return;
  const TakenGil taken;
  work();
}

void drop_with_gil(const std::function<void()>& drop) noexcept { with_gil(drop); }

void join_waits() { set_wait_hooks({check_signals, wait_without_gil}); }

void finish_calls_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { threads_in_calls = 0; });
  Py_AtExit([] {
    while (threads_in_calls > 0) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  });
}

}  // namespace usmarray::python
