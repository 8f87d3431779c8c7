// Kernels that end late, so that a missing dependency shows, and a gate that keeps them from ending at all.
#pragma once

#include <atomic>
#include <usmarray/sycl.hpp>

/// While it is closed, slow work does not end. It gives way after some hundred times the work's usual time,
/// so that a wait which should not be there fails its test.
class Gate {
 public:
  explicit Gate(bool is_closed = true) { std::atomic_ref{*flag()} = is_closed; }
  Gate(const Gate&) = delete;
  ~Gate() { open(); }

  static void open() { std::atomic_ref{*flag()} = 0; }

  static int* flag() {
    static int* const is_closed =
        new (sycl::malloc_host<int>(1, usmarray::to_sycl(usmarray::default_device()))) int{0};
    return is_closed;
  }
};

/// `value + 1`, after about a twentieth of a second, and once the gate is open.
struct SlowSuccessor {
  explicit SlowSuccessor(const sycl::queue& queue)
      : rounds{queue.get_device().is_cpu() ? 25'000'000 : 5'000'000} {}

  int operator()(int value) const {
    std::uint32_t state = 1U | value;  // xorshift never reaches zero, which the compiler does not know
    for (int turn = 0; turn == 0 || (turn < 500 && *is_closed != 0); ++turn) {
      for (int i = 0; i < rounds; ++i) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
      }
    }
    return value + (state != 0);
  }

  int rounds;
  const volatile int* is_closed = Gate::flag();
};

/// `*to = *from + 1`, which reads at once and writes late.
inline sycl::event slowly_increment(sycl::queue queue, const int* from, int* to,
                                    const sycl::event& after = {}) {
  return queue.single_task(after, [=, successor = SlowSuccessor{queue}] { *to = successor(*from); });
}

inline bool is_pending(const sycl::event& event) {
  return event.get_info<sycl::info::event::command_execution_status>() !=
         sycl::info::event_command_status::complete;
}

inline int* pointer(const usmarray::Array& x) { return static_cast<int*>(x.data_ptr()); }
