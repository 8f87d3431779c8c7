#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;
using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;

TEST_CASE("a fused function is traced once for all shapes and floats") {
  int traces = 0;
  const auto distance = ua::fuse([&](const ua::Array& a, const ua::Array& b, const ua::Operand& scale) {
    ++traces;
    return ua::sum(ua::sqrt(a * a + b * b) * scale, -1);
  });
  const ua::Array a = ua::asarray({3.0F, 5.0F});
  CHECK(distance(a, ua::asarray({4.0F, 12.0F}), 0.5).item<float>() == 9);
  CHECK(distance(a, ua::asarray({0.0F}), 2.0).item<float>() == 16);
  CHECK(distance.explain(a, a, 1.0) ==
        "fused: multiply, multiply, add, sqrt, multiply, sum (reads 2 arrays, writes 1)");
  CHECK(traces == 1);
}

TEST_CASE("other arguments, and shapes that were read, are in the key of a trace") {
  int traces = 0;
  const auto scaled_mean = ua::fuse([&](const ua::Array& x, int factor) {
    ++traces;
    return ua::sum(x * factor) / x.size();
  });
  for (int round = 0; round < 2; ++round) {
    CHECK(scaled_mean(ua::asarray({1.0F, 3.0F}), 2).item<float>() == 4);
    CHECK(scaled_mean(ua::asarray({1.0F, 3.0F}), 3).item<float>() == 6);
    CHECK(scaled_mean(ua::asarray({5.0F}), 3).item<float>() == 15);
  }
  CHECK(traces == 3);
}

TEST_CASE("fused functions nest, call what does not fuse, and return several arrays") {
  const auto shifted = ua::fuse([](const ua::Array& x, const ua::Operand& by) { return x * 2 + by; });
  const auto both = ua::fuse([&](const ua::Array& x, const ua::Operand& by) {
    const ua::Array sorted = ua::sort(shifted(x, by));
    return std::pair{sorted[ua::Slice{.start = 1}] - 1, -shifted(x, 0.5)};
  });
  for (const float by : {1.0F, 10.0F}) {
    const auto [first, second] = both(ua::asarray({3.0F, 1.0F, 2.0F}), by);
    CHECK(first.to_vector<float>() == Floats{3 + by, 5 + by});
    CHECK(second.to_vector<float>() == Floats{-6.5, -2.5, -4.5});
  }
  CHECK(shifted(ua::asarray({1.0F}), ua::Operand{ua::asarray({3.0F})}).item<float>() == 5);
  const auto rows = ua::fuse([](const ua::Array& x) { return ua::unstack(x * x + 1); });
  CHECK(rows(ua::asarray({1.0F, 2.0F})).at(1).item<float>() == 5);
}

TEST_CASE("a fused function cannot look at values or write to its arguments") {
  const ua::Array x = ua::asarray({1.0F});
  const auto branches = [](const ua::Array& y) { return y.item<float>() > 0 ? y : -y; };
  CHECK_THROWS_WITH(ua::fuse(branches)(x), ContainsSubstring("value or the memory of a traced array"));
  const auto compares = [](const ua::Array& y) { return ua::may_overlap(y, y * 2) ? y : -y; };
  CHECK_THROWS_WITH(ua::fuse(compares)(x), ContainsSubstring("value or the memory of a traced array"));
  const auto writes = [](const ua::Array& y) { return y += 1; };
  CHECK_THROWS_WITH(ua::fuse(writes)(x), ContainsSubstring("cannot write to its argument"));
  const auto halves = [](const ua::Array& y, const ua::Operand& t) {
    return y * (t.scalar()->to_complex().real() / 2);
  };
  CHECK_THROWS_WITH(ua::fuse(halves)(x, 1.0), ContainsSubstring("floating-point argument on the host"));
  CHECK((x + 1).item<float>() == 2);
}
