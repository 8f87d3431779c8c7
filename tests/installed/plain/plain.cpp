#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#include <iomanip>
#include <sstream>
#include <thread>
#include <usmarray/fft.hpp>
#include <usmarray/linalg.hpp>
#include <usmarray/random.hpp>
#include <usmarray/special.hpp>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;
using Ints = std::vector<int>;

namespace {

std::string printed(const auto&... values) {
  std::ostringstream out;
  (out << ... << values);
  return out.str();
}

}  // namespace

TEST_CASE("an expression runs from end to end") {
  const ua::Array x = ua::arange(12.0, {.device = "gpu,cpu"});
  const std::vector<double> totals = ua::sum(ua::reshape(x * 2 + 1, {3, 4}), {1}).to_vector<double>();
  CHECK(totals == std::vector<double>{16, 48, 80});
}

TEST_CASE("linalg solves, decomposes, and says which matrix is singular") {
  const ua::Array a = ua::eye(40) * 4;
  CHECK(ua::all(ua::linalg::solve(a, ua::ones({40})) == 0.25).item<bool>());
  const auto [u, s, vh] = ua::linalg::svd(a);
  CHECK(ua::allclose(ua::matmul(u * s, vh), a));
  CHECK_THROWS_AS(ua::linalg::inv(ua::stack({a, a * 0})), ua::LinAlgError);
}

TEST_CASE("random numbers go through a transform and a special function, and come back") {
  ua::random::Generator generator{42};
  ua::random::Generator twin = generator;
  const ua::Array x = generator.uniform(0.1, 0.9, {{4, 50}});
  CHECK(ua::all(x == twin.uniform(0.1, 0.9, {{4, 50}})).item<bool>());
  CHECK(ua::allclose(ua::fft::irfft(ua::fft::rfft(x)), x));
  CHECK(ua::allclose(ua::special::erf(ua::special::erfinv(x)), x));
  CHECK_THROWS_AS(generator.normal(0, -1), ua::ValueError);
}

TEST_CASE("vectors, spans and lists go in and out") {
  std::array<int, 5> values{1, 2, 3, 4, 5};
  const ua::Array x = ua::asarray(std::span{values}.first(3)) + ua::asarray({10, 20, 30});
  x[ua::Slice{.step = -1}].copy_to(std::span{values}.last(3));
  CHECK(values == std::array{1, 2, 33, 22, 11});
  CHECK(ua::mean(x).item<float>() == 22);
  CHECK(ua::any(x > 30).item<bool>());

  CHECK_THROWS_WITH(x.copy_to(values),
                    "copy_to: shape (3,) has 3 elements, but the destination has 5; resize it");
  CHECK_THROWS_AS(x.item<int>(), ua::ValueError);
}

TEST_CASE("arrays print as in NumPy") {
  CHECK(printed(ua::reshape(ua::arange(8, 12), {2, 2})) == "[[ 8  9]\n [10 11]]");
  CHECK(printed(ua::zeros({2, 1, 1}, {.dtype = ua::int8})) == "[[[0]]\n\n [[0]]]");
  CHECK(printed(ua::asarray({true, false})) == "[ true false]");
  CHECK(printed(ua::asarray({std::complex<float>{1, -2}})) == "[1-2j]");
  CHECK(printed(std::setprecision(2), ua::asarray({1.0F, 3.0F}) / 3) == "[0.33    1]");
  CHECK(printed(ua::full({}, 2.5, {.dtype = ua::float16}), ua::empty({0, 3})) == "2.5[]");
  CHECK(printed(ua::float32, ' ', ua::UsmType::host, ' ', ua::default_device()) ==
        "float32 host " + ua::default_device().str());
}

TEST_CASE("long arrays wrap, and longer ones are summarised") {
  CHECK(printed(ua::arange(26)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  CHECK(printed(ua::reshape(ua::arange(2000), {2, -1})) ==
        "[[   0    1    2 ...  997  998  999]\n [1000 1001 1002 ... 1997 1998 1999]]");
  CHECK(printed(ua::broadcast_to(ua::asarray({7}), {1'000'000'000'000, 1})) ==
        "[[7]\n [7]\n [7]\n ...\n [7]\n [7]\n [7]]");
}

TEST_CASE("DLPack shares memory") {
  const ua::Array x = ua::arange(3);
  ua::from_dlpack(ua::to_dlpack(x)) *= 2;
  CHECK(x.to_vector<int>() == Ints{0, 2, 4});
}

TEST_CASE("exceptions keep their types across the library's boundary") {
  CHECK_THROWS_AS(ua::sum(ua::ones({2}), 1), ua::AxisError);
  CHECK_THROWS_AS(ua::Device{"gpu:99"}, ua::DeviceNotFoundError);
  CHECK_THROWS_AS(ua::ones({2}) + ua::ones({2}, {.sycl_queue = ua::Queue{ua::default_device()}}),
                  ua::PlacementError);
}

TEST_CASE("a function of one's own gets the library's checks") {
  const ua::Array x = ua::ones({2, 3}, {.dtype = ua::int8, .usm_type = ua::UsmType::shared});
  const ua::Operation op{"mine", x};
  CHECK(op.axis(-1, x.ndim()) == 1);
  CHECK(op.promote({x, 1}) == ua::int8);
  CHECK(op.broadcast({x, x[{ua::newaxis}], 1}) == ua::Shape{1, 2, 3});
  CHECK(op.allocate({4}, ua::float32).usm_type() == ua::UsmType::shared);
  CHECK(ua::may_overlap(x, x[1]));
  CHECK_FALSE(ua::may_overlap(x[0], x[1]));
  CHECK_THROWS_WITH(op.check_ndim(x, 1),
                    "mine: shape (2, 3) is not 1-dimensional; reshape or index the array first");
  CHECK_THROWS_WITH(op.check_dtype(x.dtype(), {ua::float32, ua::float64}),
                    "mine: int8 is not supported; cast to float32 or float64 with astype");
  CHECK_THROWS_WITH(op.fail<ua::ValueError>("no"), "mine: no");
}

TEST_CASE("the outermost function names an error") {
  const ua::Array x = ua::ones({2, 3});
  {
    const ua::Operation op{"mine", x};
    CHECK_THROWS_WITH(ua::sum(x, 2), "mine: axis 2 is out of bounds for 2 dimensions; use one from -2 to 1");
  }
  CHECK_THROWS_WITH(ua::sum(x, 2), "sum: axis 2 is out of bounds for 2 dimensions; use one from -2 to 1");
}

TEST_CASE("defaults nest, yield to options and inputs, and stay on their thread") {
  const ua::Array outside = ua::ones({2});
  const ua::Device queue = ua::Queue{outside.device()};
  {
    const ua::Defaults on_queue{{.device = queue, .usm_type = ua::UsmType::shared}};
    {
      const ua::Defaults on_host{{.usm_type = ua::UsmType::host}};
      CHECK(ua::zeros({2}).device() == queue);
      CHECK(ua::zeros({2}).usm_type() == ua::UsmType::host);
    }
    CHECK(ua::Operation::placed("mine", {}).usm_type() == ua::UsmType::shared);
    CHECK(ua::asarray({1}).usm_type() == ua::UsmType::shared);
    CHECK(ua::zeros({2}, {.usm_type = ua::UsmType::device}).usm_type() == ua::UsmType::device);
    CHECK(ua::zeros_like(outside).device() == outside.device());

    std::optional<ua::Device> elsewhere;
    std::thread{[&] { elsewhere = ua::default_device(); }}.join();
    CHECK(elsewhere == outside.device());
  }
  CHECK(ua::zeros({2}).device() == outside.device());
}
