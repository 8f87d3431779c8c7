// The floor under a small operation: a bare SYCL kernel on the same queue, beside a 16-element add in C++.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <usmarray/sycl.hpp>

namespace ua = usmarray;

int main() try {
  constexpr int repeats = 1000;
  constexpr int rounds = 21;
  const ua::Array x = ua::zeros({16}, {.dtype = ua::float32});
  sycl::queue queue = ua::to_sycl(x.device());
  const auto microseconds = [&](const auto& call) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) call();
    queue.wait();
    return std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - start}.count() /
           repeats;
  };

  std::array<double, rounds> bare{};
  std::array<double, rounds> ours{};
  for (int round = 0; round < rounds; ++round) {
    bare[round] = microseconds([&, data = static_cast<float*>(x.data_ptr())] {
      queue.parallel_for(sycl::nd_range<1>{16, 16},
                         [=](sycl::nd_item<1> item) { data[item.get_global_id(0)] *= 2; });
    });
    ours[round] = microseconds([&] { return x + x; });
  }
  std::ranges::sort(bare);
  std::ranges::sort(ours);
  std::printf("A bare SYCL launch: %.1f µs. A 16-element add in C++: %.1f µs.\n", bare[rounds / 2],
              ours[rounds / 2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
