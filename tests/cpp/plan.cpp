#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <limits>
#include <random>

#include "plan/nest.hpp"
#include "plan/reduction.hpp"
#include "plan/traversal.hpp"
#include "plan/tuning.hpp"

using namespace usmarray::plan;
using std::int64_t;

TEST_CASE("a divider is exact over the whole 63-bit range") {
  std::mt19937_64 random{1};
  const auto draw = [&] { return static_cast<int64_t>(random() >> (1 + random() % 63)); };
  int wrong = 0;
  for (int i = 0; i < 100'000; ++i) {
    const Divider by = Divider::by(std::max<int64_t>(draw(), 1));
    const int64_t some = draw();
    for (const std::uint64_t n :
         {some, some - some % by.divisor, by.divisor - 1, std::numeric_limits<int64_t>::max()}) {
      const auto high = static_cast<std::uint64_t>(static_cast<unsigned __int128>(n) * by.multiplier >> 64);
      wrong += (n + high) >> by.shift != n / by.divisor;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("simplify sorts axes by stride and merges those that every operand continues") {
  CHECK(simplify({{3, {20, 40}}, {1, {7, 7}}, {5, {4, 8}}}) == Loop{{15, {4, 8}}});
  CHECK(simplify({{3, {20, 0}}, {5, {4, 8}}}) == Loop{{5, {4, 8}}, {3, {20, 0}}});
}

TEST_CASE("a transposed operand makes both schedules walk tiles") {
  const Loop loop{{1024, {4, 4096}}, {1024, {4096, 4}}};
  CHECK(1 << plan_rows(loop).grid.lane_bits == gpu::tile_lanes);
  CHECK(plan_tiles(loop, 4096, 4096).grid.height == 64);
  CHECK(1 << plan_rows({{4096, {4, 4}}, {1024, {16384, 0}}}).grid.lane_bits == gpu::group_size);
}

TEST_CASE("a GPU reduction covers each line and bounds every work-item's run") {
  for (const int64_t lines : {1, 3, 1000, 1 << 20}) {
    for (const int64_t length : {1LL, 5LL, 8193LL, 1LL << 33}) {
      const GpuReduceGrid grid = plan_gpu_reduction({{lines, {4 * length, 4}}}, {{length, {4}}}, 132, 1);
      CHECK(grid.slices * grid.slice_length >= length);
      CHECK((grid.slices - 1) * grid.slice_length < length);
      CHECK(grid.slice_length >> grid.depth_bits <= gpu::reduce_max_run);
      CHECK(grid.groups_per_slice.divisor << grid.line_bits >= lines);
    }
  }
}

TEST_CASE("the states of a GPU reduction or scan stay under a twentieth of the input") {
  const bool along = GENERATE(false, true);
  const int state_elements = GENERATE(1, 4, 8, 16, 32);
  const int64_t lines = GENERATE(1, 3, 1000, 100'000);
  for (int64_t length = 1; length < 1'000'000; length += 1 + length / 100) {
    CAPTURE(along, state_elements, lines, length);
    const GpuReduceGrid reduction = plan_gpu_reduction({{lines, {along ? length : 1, 4}}},
                                                       {{length, {along ? 1 : lines}}}, 132, state_elements);
    REQUIRE((reduction.slices == 1 || 20 * reduction.slices * state_elements < length));
    const GpuScanGrid scan = plan_gpu_scan(lines, length, along, 132, state_elements);
    REQUIRE(20 * (ceil_div(length, scan.chunk_length) - 1) * state_elements < length);
  }
}

TEST_CASE("folds cover an axis exactly, in few launches and with few iterations") {
  for (const int64_t inner : {1, 3, 5000}) {
    for (int64_t extent = 1; extent < 3'000'000; extent += 1 + extent / 7) {
      const std::vector<Fold> folds = plan_folds(extent, inner, extent * inner, 2);
      int64_t covered = 0;
      for (const Fold& fold : folds) covered += fold.blocks * fold.iterations * fold.width;
      REQUIRE(covered == extent);
      REQUIRE(folds.size() <= 4);
      REQUIRE(std::ranges::max(folds, {}, &Fold::iterations).iterations <= max_iterations);
    }
  }
}
