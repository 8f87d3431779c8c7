#include "core/layout.hpp"

#include <catch2/catch_test_macros.hpp>
#include <limits>

#include "core/selector.hpp"
#include "usmarray/core/errors.hpp"

using namespace usmarray;
using namespace usmarray::core;

TEST_CASE("reshape finds a view exactly when the runs allow one") {
  const Layout every_other_row{{3, 4}, {8, 1}};
  CHECK(every_other_row.reshape({3, 2, 2})->strides == Strides{8, 2, 1});
  CHECK_FALSE(every_other_row.reshape({12}));
  CHECK_FALSE(every_other_row.reshape({2, 6}));
  CHECK(Layout{{3, 1, 4}, {-8, 99, -2}}.reshape({2, 6})->strides == Strides{-12, -2});
}

TEST_CASE("extreme slice bounds do not overflow") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  Layout layout = dense_layout({5, 3});
  layout.slice(0, {most, -most - 1, -most - 1});
  CHECK(layout.shape == Shape{1, 3});
  CHECK(layout.offset == 12);
}

TEST_CASE("a result is laid out like its inputs, and broadcast axes have no say") {
  const Layout transposed{{4, 5}, {1, 4}};
  const Layout row{{5}, {1}};
  CHECK(memory_order(Order::K, 2, std::array{&row, &transposed}) == AxisList{1, 0});
  CHECK(memory_order(Order::K, 2, std::array{&row}) == AxisList{0, 1});
}

TEST_CASE("device strings may leave out any part") {
  CHECK(parse_selectors("CUDA:1, cpu,opencl:gpu:0,2") ==
        std::vector<Selector>{{"cuda", "", 1}, {"", "cpu", {}}, {"opencl", "gpu", 0}, {"", "", 2}});
  for (const char* bad : {"", "gpu:", "gpu:-1", "gpu:cuda", "gpu:0:0", "gpu,", "gpu:99999999999", "tpu"}) {
    CHECK_THROWS_AS(parse_selectors(bad), DeviceNotFoundError);
  }
}
