#include "core/numbers.hpp"

#include <catch2/catch_template_test_macros.hpp>
#include <cmath>

using namespace usmarray::core;

TEMPLATE_TEST_CASE("half types round to the nearest, and ties to even", "", Float16, BFloat16) {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits + 1 < TestType::infinity; ++bits) {
    const double low = TestType{bits}.widen();
    const double high = TestType{static_cast<std::uint16_t>(bits + 1)}.widen();
    const double tie = (low + high) / 2;
    wrong += !(low < high);
    wrong += TestType::round(static_cast<float>(-low)).bits != (bits | TestType::sign_bit);
    wrong += TestType::round(std::nextafter(tie, low)).bits != bits;
    wrong += TestType::round(std::nextafter(tie, high)).bits != bits + 1;
    wrong += TestType::round(tie).bits != bits + bits % 2;
  }
  CHECK(wrong == 0);
  CHECK(TestType::round(1.0F).widen() == 1);
  CHECK(std::isinf(TestType::round(1e300).widen()));
  CHECK(std::isnan(TestType::round(NAN).widen()));
}

TEST_CASE("floats become integers without undefined behaviour") {
  CHECK(convert<std::int64_t>(1e30) == std::numeric_limits<std::int64_t>::max());
  CHECK(convert<std::int64_t>(-INFINITY) == std::numeric_limits<std::int64_t>::min());
  CHECK(convert<std::uint64_t>(0x1.8p63) == 0xC000'0000'0000'0000);
  CHECK(convert<std::int32_t>(NAN) == 0);
  CHECK(convert<std::uint8_t>(-1.5F) == 255);
}
