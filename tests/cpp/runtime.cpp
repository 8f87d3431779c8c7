#include <catch2/catch_test_macros.hpp>
#include <thread>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;

namespace {

/// Queues enough work on `x` that a missing wait shows.
void add_fifty(const ua::Array& x) {
  for (int i = 0; i < 50; ++i) x += 1;
}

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
  const ua::Array x = ua::zeros({1 << 22});
  const ua::Array there = x.to_device(ua::Queue{x.device()});
  CHECK(there.data_ptr() == x.data_ptr());
  CHECK_THROWS_AS(x + there, ua::PlacementError);
  add_fifty(x);
  add_fifty(there);
  CHECK(smallest(x) == 100);
}

TEST_CASE("while the host has a view, operations finish before they return") {
  const ua::Array x = ua::zeros({1 << 18}, {.usm_type = ua::UsmType::host});
  const ua::Memory view = ua::host_view(x);
  add_fifty(x);
  CHECK(static_cast<const double*>(view.data)[x.size() - 1] == 50);
}

TEST_CASE("imported memory is let go once, after the work on it") {
  const ua::Array source = ua::zeros({1 << 22}, {.usm_type = ua::UsmType::host});
  int deleted = 0;
  {
    const ua::Array imported = ua::from_usm(
        {source.data_ptr(), ua::float64, source.shape(), {8}, true, {&deleted, [](int* count) { ++*count; }}},
        source.device());
    add_fifty(imported);
    CHECK(deleted == 0);
  }
  ua::synchronize();
  CHECK(deleted == 1);
  CHECK(smallest(source) == 50);
}

TEST_CASE("our own memory comes back without a further owner") {
  const ua::Array source = ua::zeros({1 << 22});
  ua::Array x = source;
  for (int i = 0; i < 100'000; ++i) x = ua::from_dlpack(ua::to_dlpack(x[ua::Slice{.start = 1}]));
  CHECK(x.offset() == 100'000);
  add_fifty(x);
  CHECK(source[-1].item<int>() == 50);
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
