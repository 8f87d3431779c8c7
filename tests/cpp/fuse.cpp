#include <catch2/catch_test_macros.hpp>
#include <stdexcept>
#include <thread>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;

namespace {

/// With enough elements to be deferred.
ua::Array filled(float value) { return ua::full({1 << 16, 2}, value, {.dtype = ua::float32}); }

bool holds(const ua::Array& x, float value) { return ua::all(x == value).item<bool>(); }

}  // namespace

TEST_CASE("a fused function is one kernel, and runs its body at every call") {
  float offset = 0;
  const auto distance = ua::fuse([&](const ua::Array& a, const ua::Array& b, const ua::Operand& scale) {
    return ua::sum(ua::sqrt(a * a + b * b) * scale + offset, -1);
  });
  CHECK(holds(distance(filled(3), filled(4), 0.5), 5));
  offset = 1;
  CHECK(holds(distance(filled(3), filled(4), 2.0), 22));
  CHECK(distance.explain(filled(3), filled(4), 1.0) ==
        "fused: multiply, multiply, add, sqrt, multiply, add, sum (reads 2 arrays, writes 1)");
}

TEST_CASE("fused functions nest, branch, call what does not fuse, and return anything") {
  const auto shifted = ua::fuse([](const ua::Array& x, double by) { return x * 2 + by; });
  const auto both = ua::fuse([&](const ua::Array& x, double by) {
    const ua::Array sorted = ua::sort(shifted(x, by));
    return std::pair{holds(sorted, 3) ? sorted - 1 : -sorted, ua::max(shifted(x, by / 2)).item<float>()};
  });
  const auto [first, second] = both(filled(1), 1);
  CHECK((holds(first, 2) && second == 2.5));
  CHECK(holds(both(filled(1), 2).first, -4));
}

TEST_CASE("a fused function may write to its arguments") {
  const auto step = ua::fuse([](const ua::Array& u) {
    u.set({ua::Slice{1, -1}}, (u[ua::Slice{.start = 2}] + u[ua::Slice{.stop = -2}]) * 2);
  });
  const ua::Array u = filled(1);
  CHECK(step.explain(u) == "fused: add, multiply (reads 2 arrays, writes 1)\neager: __setitem__");
  CHECK((holds(u[ua::Slice{1, -1}], 4) && holds(u[0], 1)));
}

TEST_CASE("a guard fuses a scope, whose arrays get their values however they leave it") {
  const ua::Array x = filled(1);
  const auto before = ua::memory_stats().in_use;
  std::optional<ua::Array> kept;
  try {
    const ua::Fusing fusing;
    const ua::Array y = x * 2 + 1;
    CHECK((ua::memory_stats().in_use == before && !ua::may_overlap(x, y) && ua::may_overlap(y, y[1])));
    bool is_seen = false;
    std::thread{[&] { is_seen = holds(y, 3); }}.join();
    CHECK(is_seen);
    kept = y * 2 + 1;
    throw std::runtime_error{"stop"};
  } catch (const std::runtime_error&) {
    CHECK(holds(kept.value(), 7));
  }
}

TEST_CASE("the end of a guard reports what could not be allocated") {
  const auto vast =
      ua::fuse([](const ua::Array& x) { return ua::broadcast_to(x, {1LL << 29, 1 << 16, 2}) + 1; });
  CHECK_THROWS_AS(vast(filled(1)), ua::MemoryError);
}
