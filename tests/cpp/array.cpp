#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;
using Catch::Matchers::StartsWith;
using Ints = std::vector<int>;

TEST_CASE("expressions read like NumPy") {
  const ua::Array x = ua::arange(12.0, {.device = "gpu,cpu"});
  CHECK(ua::sum(ua::reshape(x * 2 + 1, {3, 4}), {1}).to_vector<double>() == std::vector<double>{16, 48, 80});
  CHECK((10 - x[ua::Slice{.stop = 3}]).to_vector<int>() == Ints{10, 9, 8});
  CHECK((x > 9.5 == (x >= 10)).to_vector<bool>() == std::vector<bool>(12, true));
  CHECK(std::get<double>(ua::max(-x).item().value()) == 0);
}

TEST_CASE("a view has signed strides and an offset, and shares its memory") {
  const ua::Array x = ua::reshape(ua::arange(6, {.dtype = ua::int32}), {2, 3});
  const ua::Array view = x[{ua::Slice{.step = -1}, ua::Slice{.step = -2}}];
  CHECK(view.strides() == ua::Strides{-3, -2});
  CHECK(view.offset() == 5);
  view += 10;
  CHECK(x.to_vector<int>() == Ints{10, 1, 12, 13, 4, 15});
}

TEST_CASE("a view keeps the memory alive") {
  const ua::Array tail = ua::arange(1000)[ua::Slice{.start = -2}];
  const ua::Array other = ua::zeros({1000}, {.dtype = ua::int64});
  CHECK(tail.to_vector<int>() == Ints{998, 999});
}

TEST_CASE("read-only survives views") {
  const ua::Array x = ua::ones({2, 2}).read_only();
  CHECK_THROWS_AS(ua::matrix_transpose(x).set({0, 0}, 5), ua::ValueError);
  CHECK_THROWS_AS(x += 1, ua::ValueError);
  CHECK(ua::copy(x).flags().writeable);
}

TEST_CASE("subscripts take arrays and masks") {
  const ua::Array x = ua::asarray(Ints{3, 1, 4, 1, 5});
  CHECK(x[x > 2].to_vector<int>() == Ints{3, 4, 5});
  CHECK(x[ua::asarray(Ints{-1, 0})].to_vector<int>() == Ints{5, 3});
  x.set({x == 1}, 0);
  CHECK(x.to_vector<int>() == Ints{3, 0, 4, 0, 5});
}

TEST_CASE("the last value for a repeated index wins") {
  const ua::Array x = ua::zeros({3}, {.dtype = ua::int32});
  x.set({ua::arange(300'000) % 3}, ua::arange(300'000));
  CHECK(x.to_vector<int>() == Ints{299'997, 299'998, 299'999});
}

TEST_CASE("an element is a view, and a diagonal a read-only one") {
  const ua::Array m = ua::reshape(ua::arange(4), {2, 2});
  const ua::Array diagonal = ua::diagonal(m);
  m[{1, 1}] += 10;
  CHECK(diagonal.to_vector<int>() == Ints{0, 13});
  CHECK_THROWS_AS(diagonal += 1, ua::ValueError);
}

TEST_CASE("each chapter of the standard is there") {
  const ua::Array x = ua::asarray(Ints{3, 1, 3, 2});
  const ua::Array m = ua::reshape(x, {2, 2});
  CHECK(ua::argsort(x).to_vector<int>() == Ints{1, 3, 0, 2});
  CHECK(ua::unique_counts(x).second.to_vector<int>() == Ints{1, 1, 2});
  CHECK(ua::cumulative_sum(x).to_vector<int>() == Ints{3, 4, 7, 9});
  CHECK(ua::matmul(m, m).to_vector<int>() == Ints{12, 5, 15, 7});
  CHECK(ua::concat({x, ua::flip(x)}).to_vector<int>() == Ints{3, 1, 3, 2, 2, 3, 1, 3});
  CHECK(ua::where(x > 2, x, -1).to_vector<int>() == Ints{3, -1, 3, -1});
  CHECK(ua::allclose(ua::std(x) * ua::std(x), 0.6875));
  CHECK(ua::result_type({x, 1.5}) == ua::float64);
}

TEST_CASE("errors are typed and name the function") {
  const ua::Array x = ua::arange(12);
  CHECK_THROWS_WITH(ua::reshape(x, {5, -1}), "reshape: cannot fit 12 elements into shape (5, -1)");
  CHECK_THROWS_AS(ua::sum(x, 1), ua::AxisError);
  CHECK_THROWS_AS(x[12], ua::IndexError);
  CHECK_THROWS_AS(ua::astype(x, ua::int8) + 1000, ua::OverflowError);
  CHECK_THROWS_WITH(ua::add(1, 2), StartsWith("add: "));
}
