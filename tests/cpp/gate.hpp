// Gates, with which a test decides when queued work runs, and learns when a thread waits for it.
//
// The library stands in for some functions of the SYCL runtime, so it must be loaded before that is.
// The interface is C's for the sake of tests/python/gate.py.
#pragma once

extern "C" {

struct Gate;

/// Later work on `queue`, a sycl::queue, waits until the gate opens, and so does the work that is ordered
/// after it. Any other work ends before its submission returns, so a missing dependency always shows.
/// A thread that waits for a queue with unfinished work waits at the gate. One queue can be held at a time.
Gate* gate_hold_queue(void* queue);

/// Threads do not return from this function of the driver until the gate opens. gate.cpp lists the choices.
Gate* gate_hold_call(const char* function);

/// Blocks until a thread waits at the gate, or returns false if the gate opens first.
bool gate_await_waiter(Gate* gate);

void gate_open(Gate* gate);
bool gate_is_closed(Gate* gate);

/// A gate that nobody opens gives way after two minutes, so that a deadlock fails its test.
bool gate_has_timed_out(Gate* gate);
}
