// Letting go of the GIL and taking it, in a way that survives Python's exit beside daemon threads.
#pragma once

#include <Python.h>

namespace usmarray::python {

class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_;
};

/// Runs `work` without the GIL, so that other threads go on while it waits.
template <class F>
auto without_gil(F work) {
  const ReleasedGil released;
  return work();
}

/// Drops a reference on any thread, and even after Python has gone.
void drop_reference(PyObject* object) noexcept;

/// Lets signals interrupt the library's waits, and releases the GIL for those of its destructors.
void join_waits();

/// Makes Python's exit wait for the calls that daemon threads are in, since the drivers shut down next.
void finish_calls_at_exit();

}  // namespace usmarray::python
