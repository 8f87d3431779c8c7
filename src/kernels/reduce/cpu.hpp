// The reduction kernel for CPUs. plan::CpuReduceGrid describes its tasks.
#pragma once

#include "kernels/planes.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/reduce/pass.hpp"

namespace usmarray::kernels {

struct CpuReduceJob {
  View input;
  std::uint64_t flips;  ///< for reducers::key
  Destination destination;
  plan::CpuReduceGrid grid;
  Indexer tasks;  ///< the kept loop, with its first axis cut into tasks
  Indexer reduced;
};

/// Rows of the kernel's own type, each long enough for the lanes to run to a multiple of their number, unless
/// it is short and follows another. Complex numbers are in planes.
struct RowBlock {
  std::byte* data;
  int64_t pitch;  ///< in bytes
  int count;
  int last_width;  ///< only the last row of a folded run may be short

  int64_t position;
  int64_t position_per_row;
  int64_t position_per_column;

  template <class T>
  USMARRAY_INLINE T get(int64_t row, int64_t column, int plane = 0) const {
    if constexpr (ComplexFloat<T>) {
      return {get<decltype(T::re)>(row, column), get<decltype(T::re)>(row, column, 1)};
    } else {
      return T(reinterpret_cast<const Stored<T>*>(data + plane * planes::distance + row * pitch)[column]);
    }
  }
};

/// The running totals of a task's columns. Each word of the states has a row of its own, so that the lanes
/// load and store whole vectors.
template <class State, int Columns>
struct Totals {
  using Word =
      std::conditional_t<std::is_arithmetic_v<State>, State, core::Unsigned<std::min(alignof(State), 8UL)>>;
  static constexpr int words = sizeof(State) / sizeof(Word);  // NOLINT(bugprone-sizeof-expression)

  alignas(64) Word rows[words][Columns + 64 / sizeof(Word)];  // padded, to fall into different cache sets

  USMARRAY_INLINE State operator[](int64_t column) const {
    std::array<Word, words> parts;
    unroll<words>([&](int k) USMARRAY_INLINE { parts[k] = rows[k][column]; });
    return std::bit_cast<State>(parts);
  }

  USMARRAY_INLINE void set(int64_t column, State state) {
    const auto parts = std::bit_cast<std::array<Word, words>>(state);
    unroll<words>([&](int k) USMARRAY_INLINE { rows[k][column] = parts[k]; });
  }
};

/// Presents the elements of a task as blocks of rows.
struct ReduceStage {
  CpuReduceJob job;

  Offsets offsets;
  int64_t slice;
  int64_t next;  ///< in the reduced loop
  int64_t end;
  int width;
  RowBlock rows;

  alignas(64) std::byte buffer[cpu::tile_bytes];
  alignas(64) std::byte planar[2 * planes::distance];
  CastBuffer scratch;

  [[gnu::noinline]] void begin(int64_t task) {
    const plan::CpuReduceGrid& grid = job.grid;
    slice = task < grid.tasks_per_slice ? 0 : task / grid.tasks_per_slice;
    task -= slice * grid.tasks_per_slice;
    offsets = job.tasks(task);
    next = slice * grid.slice_length;
    end = std::min(next + grid.slice_length, grid.length);
    width = cpu::lanes * grid.width;
    if (grid.folded) return;
    const int64_t column = task % ceil_div(grid.columns.extent, grid.width) * grid.width;
    width = static_cast<int>(std::min<int64_t>(grid.width, grid.columns.extent - column));
  }

  /// Moves the rows, as `height` runs of `length` numbers, to planes whose rows are `pitch` numbers apart.
  template <class T>
  USMARRAY_INLINE void split(int pitch, int length, int height) {
    const Patch to{planar, 0, pitch * int64_t{sizeof(T::re)}};
    planes::split<decltype(T::re)>(to, {rows.data, 0, rows.pitch}, length, height);
    rows.data = to.data;
    rows.pitch = to.y_stride;
  }

  template <class T>
  [[gnu::noinline]] void advance() {
    using namespace plan::reduction;
    constexpr int capacity = std::bit_floor(cpu::tile_bytes / sizeof(T));
    const plan::CpuReduceGrid& grid = job.grid;
    const Offsets& steps = grid.run.strides;
    const DType dtype = job.input.dtype;
    const int64_t done = next < grid.run.extent ? next : next % grid.run.extent;
    int left = static_cast<int>(std::min(end - next, grid.run.extent - done));
    const Offsets here = job.reduced(next);
    std::byte* first = job.input.data + offsets[input] + here[input];
    if (grid.folded) {
      const int lines = grid.width;
      const int64_t step = lines == 1 ? steps[input] : grid.columns.strides[input];
      const bool in_place = holds<T>(dtype) && step == sizeof(T) && left >= cpu::lanes;
      if (!in_place || ComplexFloat<T>) left = std::min(left, capacity / lines);
      if (!in_place) load_patch<T>(buffer, left * lines, {first, step, 0}, dtype, left * lines, 1, scratch);
      const int count = static_cast<int>(ceil_div(left, cpu::lanes));
      rows = {in_place ? first : buffer,
              width * int64_t{sizeof(T)},
              count,
              left * lines - (count - 1) * width,
              here[position],
              width * steps[position],
              steps[position]};
      if constexpr (ComplexFloat<T>) split<T>(width, left * lines, 1);
    } else {
      const Patch patch{first, grid.columns.strides[input], steps[input]};
      const int pitch = static_cast<int>(plan::round_up(width, cpu::lanes));
      const bool in_place = holds<T>(dtype) && patch.x_stride == sizeof(T) && pitch == width;
      if (!in_place || ComplexFloat<T>) {
        left = std::min(left, capacity / pitch);
        if (grid.run.extent * patch.y_stride >= cpu::streaming_bytes && patch.x_stride == itemsize(dtype))
          prefetch_rows(patch.at(0, left), patch.y_stride, width * patch.x_stride, left);
      }
      if (!in_place) load_patch<T>(buffer, pitch, patch, dtype, width, left, scratch);
      rows = {in_place ? first : buffer,
              in_place ? patch.y_stride : pitch * int64_t{sizeof(T)},
              left,
              width,
              here[position],
              steps[position],
              0};
      if constexpr (ComplexFloat<T>) split<T>(pitch, pitch, left);
    }
    next += left;
  }

  template <class R>
  [[gnu::noinline]] void finish(auto& totals) const {
    using namespace plan::reduction;
    const Destination destination = job.destination;
    const int64_t first = offsets[output];
    const int64_t step = job.grid.columns.strides[output];
    const int64_t count = job.grid.folded ? job.grid.width : width;
    // The lanes of one line are combined in registers, unless that would take much code.
    if constexpr (std::is_arithmetic_v<typename R::State> ||
                  (reducers::Search<R> && !ComplexFloat<typename R::Value>)) {
      if (job.grid.folded && count == 1) {
        return destination.put<R>(
            first, slice, combine_pairwise<R, cpu::lanes>([&](int k) USMARRAY_INLINE { return totals[k]; }));
      }
    }
    for (int64_t i = job.grid.folded ? width : 0; i > count; i /= 2) {
#pragma nounroll
      for (int64_t k = 0; k < i / 2; ++k) totals.set(k, R::combine(totals[k], totals[k + i / 2]));
    }
    if constexpr (std::is_arithmetic_v<typename R::State>) {
      constexpr int size = sizeof(typename R::State);
      if (destination.slice_stride != 0) {
        return patches::copy<size>(
            {destination.view.data + first + slice * destination.slice_stride, step, 0},
            {reinterpret_cast<std::byte*>(totals.rows), size, 0}, count, 1);
      }
    }
    for (int64_t column = 0, at = slice; column < count; ++column)
      destination.put<R>(first + column * step, at, totals[column]);
  }
};

/// An integer that is larger where the real `value` beats another in the search R.
template <class R, class T>
USMARRAY_INLINE inline auto search_rank(T value) {
  if constexpr (std::floating_point<T>) {
    using Rank = std::make_signed_t<core::Unsigned<sizeof(T)>>;
    constexpr Rank most = std::numeric_limits<Rank>::max();
    const auto bits = std::bit_cast<Rank>(value);
    const Rank of_nan = R::beats(not_a_number<T>, 0) ? most : -most;
    return is_nan(value) ? of_nan : bits < 0 ? -(bits & most) : bits;
  } else {
    return +value;
  }
}

template <class R>
struct CpuReduce : CpuKernel {
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr int image = image_for<typename R::Number>;

  /// Batches take long to compile. States are too few to repay that, unless their rounding errors need it.
  static constexpr bool takes_batches = core::Number<Value> || reducers::AddsFloats<R>;

  /// The most columns that a task has.
  static constexpr int columns = std::clamp<int>(std::bit_floor(cpu::tile_bytes / sizeof(Value)),
                                                 cpu::lanes* cpu::lanes, cpu::max_columns);

  CpuReduceJob job;

  USMARRAY_INLINE static void accumulate(const WorkItem& item, const RowBlock rows, int64_t width,
                                         std::uint64_t flips, Totals<State, columns>& totals) {
    const int64_t lane = item.lane();
    const auto value = [&](int64_t row, int64_t column)
                           USMARRAY_INLINE { return reducers::key<R>(rows.get<Value>(row, column), flips); };
    const auto position = [&](int64_t row, int64_t column) USMARRAY_INLINE {
      return rows.position + row * rows.position_per_row + column * rows.position_per_column;
    };
    const auto add = [&](int64_t column, State state)
                         USMARRAY_INLINE { totals.set(column, R::combine(totals[column], state)); };
    const int64_t full_rows = rows.count - (rows.last_width < width);
    int64_t row = 0;
    // A batch is a few rows from each of several streams, which start `spacing` rows apart.
    constexpr unsigned per_stream = cpu::reduce_batch / cpu::reduce_streams;
    const auto add_batch = [&](State total, int64_t column, int64_t spacing) USMARRAY_INLINE {
      const auto row_of = [&](unsigned k)
                              USMARRAY_INLINE { return row + k / per_stream * spacing + k % per_stream; };
      const auto in_batch = [&](int k) USMARRAY_INLINE { return value(row_of(k), column); };
      const auto place = [&](int k) USMARRAY_INLINE { return position(row_of(k), column); };
      if constexpr (reducers::Search<R>) {
        // Skip a batch unless one of its elements beats the best so far, which is rare.
        int may_win = 0;
        unroll<cpu::reduce_batch>(
            [&](int k) USMARRAY_INLINE { may_win |= R::may_replace(total, in_batch(k)) ? -1 : 0; });
        if (!sycl::any_of_group(item.sub_group(), may_win != 0)) return total;
      } else if constexpr (std::same_as<R, reducers::Product<Value>> && !std::integral<Value>) {
        if (!sycl::any_of_group(item.sub_group(), R::template needs_scaling<cpu::reduce_batch>(in_batch))) {
          using Unscaled = reducers::UnscaledProduct<Value>;
          return R::combine(total, R::lift(combine_pairwise<Unscaled, cpu::reduce_batch>(in_batch), 0));
        }
      } else if constexpr (requires { R::counts; } && sizeof(Value) <= sizeof(std::uint32_t)) {
        // The compiler would widen each term of a plain sum to 64 bits.
        using Count = core::Unsigned<std::min(sizeof(Value), sizeof(std::uint32_t))>;
        Count count = 0;
        unroll<cpu::reduce_batch>(
            [&](int k) USMARRAY_INLINE { count = sycl::add_sat(count, Count(R::lift(in_batch(k), 0))); });
        return total + count;
      }
      return R::combine(total, reduce_batch<R, cpu::reduce_batch>(in_batch, place));
    };
    if constexpr (reducers::Search<R> && !ComplexFloat<Value>) {
      // Few batches could be skipped in a short line, or among integers, which often tie. So their values
      // alone are compared, and only the first batch that has the best is searched.
      const bool skips_few = full_rows < cpu::reduce_max_rows || std::integral<Value>;
      const bool is_one_line = rows.position_per_column != 0;
      if (is_one_line && full_rows >= cpu::reduce_batch && skips_few) {
        const int last = static_cast<int>(full_rows) - cpu::reduce_batch;  // which may overlap the one before
        const auto rank_from = [&](int64_t first) USMARRAY_INLINE {
          return search_rank<R>(combine_pairwise<typename R::OfValues, cpu::reduce_batch>(
              [&](int k) USMARRAY_INLINE { return value(first + k, lane); }));
        };
        auto best = rank_from(0);
        decltype(best) best_row = 0;
        for (int first = 0; first < last;) {
          first = std::min(first + cpu::reduce_batch, last);
          const auto rank = rank_from(first);
          best_row = rank > best ? first : best_row;
          best = std::max(best, rank);
        }
        const bool has_best = best == sycl::reduce_over_group(item.sub_group(), best, sycl::maximum<>{});
        row = sycl::reduce_over_group(item.sub_group(), has_best ? static_cast<int>(best_row) : last,
                                      sycl::minimum<>{});
        add(lane, reduce_batch<R, cpu::reduce_batch>(
                      [&](int k) USMARRAY_INLINE { return value(row + k, lane); },
                      [&](int k) USMARRAY_INLINE { return position(row + k, lane); }));
        row = full_rows;
      }
    }
    // Rows as wide as the lanes keep their running total in registers.
    const int64_t batches = takes_batches && width == cpu::lanes ? (full_rows - row) / cpu::reduce_batch : 0;
    constexpr int64_t page = 4096;  // the prefetcher gains nothing on a stream of one page
    const bool apart = batches * per_stream * rows.pitch >= 2 * page;
    for (int64_t batch = 0; batch < batches;) {
      State total = reducers::Search<R> ? totals[lane] : R::identity();
      const int64_t stop = std::min(batch + cpu::reduce_max_rows / cpu::reduce_batch, batches);
      for (; batch < stop; ++batch, row += apart ? per_stream : cpu::reduce_batch)
        total = add_batch(total, lane, apart ? batches * per_stream : per_stream);
      totals.set(lane, reducers::Search<R> ? total : R::combine(totals[lane], total));
    }
    row = std::max(row, batches * cpu::reduce_batch);
    for (; takes_batches && row + cpu::reduce_batch <= full_rows; row += cpu::reduce_batch) {
      for (int64_t first = 0; first < width; first += cpu::lanes)
        totals.set(first + lane, add_batch(totals[first + lane], first + lane, per_stream));
    }
    // For a state that is one number, the next loop's masks would double the work.
    for (; core::Number<State> && row < full_rows; ++row) {
      for (int64_t first = 0; first < width; first += cpu::lanes) {
        const int64_t column = first + lane;
        add(column, R::lift(value(row, column), position(row, column)));
      }
    }
    for (; row < rows.count; ++row) {
      const int64_t valid = row < full_rows ? width : rows.last_width;
      // A short row is read together with the end of the one before it, so nothing past it is touched.
      const int64_t overlap = row > 0 ? width - valid : 0;
      for (int64_t first = overlap - overlap % cpu::lanes; first < overlap + valid; first += cpu::lanes) {
        const int64_t column = first + lane - overlap;
        const State state = R::lift(value(row, column), position(row, column));
        const bool is_valid = static_cast<std::uint32_t>(column) < static_cast<std::uint32_t>(valid);
        add(first + lane, is_valid ? state : R::identity());
      }
    }
  }

  /// How often `accumulate` adds to each of the totals.
  USMARRAY_INLINE static int additions_for(const RowBlock& rows, int64_t width) {
    const int short_rows = rows.last_width < width;
    const int full_rows = rows.count - short_rows;
    const int together = width == cpu::lanes ? cpu::reduce_max_rows : cpu::reduce_batch;
    return (full_rows + together - cpu::reduce_batch) / together + full_rows % cpu::reduce_batch + short_rows;
  }

  struct Local {
    ReduceStage stage;
    Totals<State, columns> totals;
    /// Takes in the totals before their rounding errors grow.
    Totals<State, reducers::AddsFloats<R> ? columns : 1> earlier;
  };

  void operator()(const WorkItem& item, Local& local) const {
    ReduceStage& stage = local.stage;
    auto& totals = local.totals;
    const int64_t lane = item.lane();
    item.once([&] { stage.job = job; });

    const int64_t begin = item.group_id() * job.grid.tasks_per_group;
    const int64_t end =
        std::min(begin + job.grid.tasks_per_group, job.grid.tasks_per_slice * job.grid.slices);
    for (int64_t task = begin; task < end; ++task) {
      item.once([&] { stage.begin(task); });
      const int64_t width = stage.width;
      const auto for_each_column = [&](auto f) USMARRAY_INLINE {
        for (int64_t first = 0; first < width; first += cpu::lanes) f(first + lane);
      };
      bool has_earlier = false;
      const auto with_earlier = [&](int64_t i) USMARRAY_INLINE {
        return has_earlier ? R::combine(local.earlier[i], totals[i]) : totals[i];
      };
      for_each_column([&](int64_t i) USMARRAY_INLINE { totals.set(i, R::identity()); });
      for (int additions = 0; stage.next < stage.end; additions += additions_for(stage.rows, width)) {
        item.once([&] { stage.advance<Value>(); });
        if (reducers::AddsFloats<R> && additions >= plan::max_additions / 2) {
          for_each_column([&](int64_t i) USMARRAY_INLINE {
            local.earlier.set(i, with_earlier(i));
            totals.set(i, R::identity());
          });
          has_earlier = true;
          additions = 0;
        }
        accumulate(item, stage.rows, width, job.flips, totals);
      }
      if (has_earlier) for_each_column([&](int64_t i) USMARRAY_INLINE { totals.set(i, with_earlier(i)); });
      item.once([&] { stage.finish<R>(totals); });
    }
  }
};

}  // namespace usmarray::kernels
