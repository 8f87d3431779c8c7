#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <thread>
#include <usmarray/usm.hpp>
#include <usmarray/usmarray.hpp>

#include "gate.hpp"

namespace ua = usmarray;

namespace {

/// Holds the default queue until the host waits for it, or the scope ends. So a missing wait always shows.
class HeldUntilAwaited {
 public:
  ~HeldUntilAwaited() {
    CHECK(!gate_has_timed_out(gate_));
    gate_open(gate_);
  }

  bool is_closed() const { return gate_is_closed(gate_); }

 private:
  std::shared_ptr<void> queue_{ua::new_queue_handle(ua::default_device().queue()), ua::delete_queue_handle};
  Gate* gate_ = gate_hold_queue(queue_.get());
  std::jthread opener_{[gate = gate_] {
    if (gate_await_waiter(gate)) gate_open(gate);
  }};
};

double smallest(const ua::Array& x) { return std::get<double>(ua::min(x).item().value()); }

}  // namespace

TEST_CASE("a warm operation asks the driver for nothing") {
  const ua::Array x = ua::ones({1000});
  std::ignore = x + x;
  const auto before = ua::memory_stats().driver_allocations;
  for (int i = 0; i < 100; ++i) std::ignore = x + x;
  CHECK(ua::memory_stats().driver_allocations == before);
}

TEST_CASE("memory that cannot be had is a MemoryError, and the device stays usable") {
  CHECK_THROWS_AS(ua::empty({std::int64_t{1} << 50}), ua::MemoryError);
  CHECK(smallest(ua::ones({4})) == 1);
}

TEST_CASE("a second queue waits for the first before it touches their memory") {
  const ua::Array x = ua::zeros({1000});
  const ua::Array there = x.to_device(ua::Queue{x.device()});
  CHECK(there.data_ptr() == x.data_ptr());
  CHECK_THROWS_AS(x + there, ua::PlacementError);
  const HeldUntilAwaited held;
  x += 1;
  there *= 10;
  CHECK(smallest(x) == 10);
}

TEST_CASE("while the host has a view, operations finish before they return") {
  const ua::Array x = ua::zeros({1000}, {.usm_type = ua::UsmType::host});
  const ua::Memory view = ua::host_view(x);
  const HeldUntilAwaited held;
  x += 1;
  CHECK(static_cast<const double*>(view.data)[x.size() - 1] == 1);
}

TEST_CASE("imported memory is let go once, after the work on it") {
  const ua::Array source = ua::zeros({1000}, {.usm_type = GENERATE(ua::UsmType::device, ua::UsmType::host)});
  int releases = 0;
  const HeldUntilAwaited held;
  {
    const auto release = [&](int* count) {
      CHECK(!held.is_closed());
      ++*count;
    };
    const ua::Array imported = ua::from_usm(
        {source.data_ptr(), ua::float64, source.shape(), {8}, true, {&releases, release}}, source.device());
    imported += 1;
    CHECK(releases == 0);
  }
  ua::synchronize();
  CHECK(releases == 1);
  CHECK(smallest(source) == 1);
}

TEST_CASE("our own memory comes back without a further owner") {
  const ua::Array source = ua::zeros({1000});
  ua::Array x = source;
  for (int i = 0; i < 100; ++i) x = ua::from_dlpack(ua::to_dlpack(x[ua::Slice{.start = 1}]));
  CHECK(x.offset() == 100);
  x += 1;
  CHECK(source[-1].item<int>() == 1);
}

TEST_CASE("a tensor from before DLPack 1.0 is read-only") {
  CHECK(!ua::from_dlpack(ua::to_legacy_dlpack(ua::zeros({3}))).flags().writeable);
}

TEST_CASE("threads share a device") {
  const ua::Array x = ua::arange(100'000.0);
  std::array<double, 4> totals{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (double& total : totals) {
      threads.emplace_back([&] {
        for (int i = 0; i < 50; ++i) total += std::get<double>(ua::sum(x + i).item().value());
      });
    }
  }
  for (const double total : totals) CHECK(total == 50 * 4'999'950'000.0 + 1225 * 100'000.0);
}
