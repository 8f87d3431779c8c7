// Letting go of the GIL and taking it, in a way that survives Python's exit beside daemon threads.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>

namespace usmarray::python {

/// Whose function a thread runs without the GIL.
enum class Caller : std::uint8_t { none, package, extension };

// What is marked NB_EXPORT serves the modules of the second library too.
NB_EXPORT PyThreadState* release_gil(Caller caller) noexcept;
NB_EXPORT void restore_gil(PyThreadState* state) noexcept;

/// For a thread that will never return from its call, so that the exit does not wait for it.
NB_EXPORT void abandon_call() noexcept;

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { restore_gil(state_); }

 private:
  PyThreadState* state_ = release_gil(Caller::package);
};

/// Runs `work` without the GIL, so that other threads go on while it waits.
template <class F>
auto without_gil(const F& work) {
  const ReleasedGil released;
  return work();
}

/// Runs `work` with the GIL, on any thread. Once Python has begun to exit, a thread that lacks the GIL cannot
/// get it, and does nothing.
void with_gil(const std::function<void()>& work);

/// The same for `drop`, which gives up something of Python's.
void drop_with_gil(const std::function<void()>& drop) noexcept;

/// Lets signals interrupt the library's waits, and releases the GIL for those of its destructors.
void join_waits();

/// Makes Python's exit wait for the calls that daemon threads are in, since the drivers shut down next.
void finish_calls_at_exit();

}  // namespace usmarray::python
