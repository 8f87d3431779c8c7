#include "kernels/scan.hpp"

#include "kernels/cpu_tiles.hpp"
#include "kernels/functors/reducers.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels {
namespace {

using plan::reduction::input;
using plan::reduction::output;

/// The operand that follows the table of the chunks' totals.
constexpr int totals = 3;

/// A kernel runs twice over a line of several chunks: to total each, and, once those totals have been
/// scanned in turn, to write the results. Both runs associate alike, so a chunk starts where the last ended.
template <class R>
struct ScanJob {
  using State = typename R::State;

  View from;
  View to;
  plan::Axis axis;
  int64_t chunk_length;
  int64_t chunks;
  std::byte* table = nullptr;
  int64_t table_stride = 0;  ///< from chunk to chunk
  bool only_totals = false;

  USMARRAY_INLINE State& total(int64_t line_offset, int64_t chunk) const {
    return at<State>(table + line_offset + chunk * table_stride);
  }

  USMARRAY_INLINE void put(int64_t offset, State state, DType dtype) const {
    if constexpr (std::same_as<State, typename R::Value>) {
      store_result({to.data, dtype}, offset, state);
    } else {
      store({to.data, dtype}, offset, R::finish(state, {}));
    }
  }
};

/// 2^team_bits neighbouring work-items scan one chunk: a sub-group when lines are contiguous, and a
/// single work-item when neighbouring lines are. Each scans a pack by itself, and the team scans the packs.
template <class R>
struct GpuScan : GpuKernel {
  static constexpr bool uses_sub_groups = true;
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr int pack = std::bit_floor(std::max<std::size_t>(gpu::pack_bytes / sizeof(Value), 1));
  static constexpr int packs = 2;

  struct alignas(pack * sizeof(Value) == gpu::pack_bytes ? gpu::pack_bytes : alignof(Value)) Pack {
    Value items[pack];
  };

  ScanJob<R> job;
  Indexer lines;
  plan::Divider line_count;
  int64_t groups;
  int team_bits;
  bool reads_packs;
  bool writes_packs;

  /// The packs that start `step` elements apart from `first`. What lies beyond `end` is arbitrary.
  USMARRAY_INLINE std::array<Pack, packs> fetch(int64_t line, int64_t first, int step, int64_t end) const {
    std::array<Pack, packs> fetched{};
    const int64_t stride = job.axis.strides[input];
    const View from{job.from.data + line + first * stride, job.from.dtype};
    const int left = static_cast<int>(std::min<int64_t>(end - first, packs * step));
    if (reads_packs && left >= (packs - 1) * step + pack) {
      unroll<packs>([&](auto k)
                        USMARRAY_INLINE { fetched[k] = at<Pack>(from.data + k * step * sizeof(Value)); });
    } else if (first < end) {
      const auto values = load<Value, packs * pack>(from, [&](int n) USMARRAY_INLINE {
        return std::min(n / pack * step + n % pack, left - 1) * stride;
      });
      unroll<packs * pack>([&](auto n) USMARRAY_INLINE { fetched[n / pack].items[n % pack] = values[n]; });
    }
    return fetched;
  }

  USMARRAY_INLINE void put(int64_t line, int64_t first, int64_t end,
                           const std::array<State, pack>& states) const {
    const int64_t stride = job.axis.strides[output];
    const int64_t offset = line + first * stride;
    if constexpr (std::same_as<State, Value>) {
      if (writes_packs && first + pack <= end)
        return void(at<Pack>(job.to.data + offset) = std::bit_cast<Pack>(states));
    }
    unroll<pack>([&](auto i) USMARRAY_INLINE {
      if (first + i < end) job.put(offset + i * stride, states[i], job.to.dtype);
    });
  }

  USMARRAY_INLINE void operator()(const Group& group) const {
    const sycl::sub_group sub_group = group.sub_group();
    const int team = 1 << team_bits;
    const int member = group.rank() & (team - 1);
    const int last_member = (group.rank() % gpu::lanes) | (team - 1);
    // The first run goes backwards, which leaves in the cache what the second reads first.
    const int64_t turn = job.only_totals ? groups - 1 - group.id() : group.id();
    const auto [chunk, line] = divide((turn * gpu::group_size + group.rank()) >> team_bits, line_count);
    const int64_t begin = chunk * job.chunk_length;
    const int64_t end = chunk < job.chunks ? std::min(begin + job.chunk_length, job.axis.extent) : begin;
    const Offsets offsets = lines(line);
    const bool continues = chunk > 0 && begin < end && !job.only_totals;
    const State before = continues ? job.total(offsets[totals], chunk - 1) : R::identity();
    const int step = pack * team;

    // Every work-item runs the whole loop, because the shuffles need them all. Nothing is combined with the
    // identity, which would turn an infinite complex product into NaN.
    State carry = R::identity();
#pragma nounroll
    for (int done = 0; done < job.chunk_length; done += packs * step) {
      const int64_t first = begin + done + member * pack;
      const auto fetched = fetch(offsets[input], first, step, end);
      unroll<packs>([&](auto k) USMARRAY_INLINE {
        std::array<State, pack> states;
        unroll<pack>([&](auto i) USMARRAY_INLINE {
          states[i] = R::lift(fetched[k].items[i], 0);
          if constexpr (i > 0) states[i] = R::combine(states[i - 1], states[i]);
        });
        State through = states[pack - 1];
        unroll<plan::ceil_log2(gpu::lanes)>([&](auto bit) USMARRAY_INLINE {
          const State earlier = sycl::shift_group_right(sub_group, through, 1 << bit);
          if (member >= 1 << bit) through = R::combine(earlier, through);
        });
        const bool has_carry = k > 0 || done > 0;
        if (has_carry) through = R::combine(carry, through);
        const State neighbour = sycl::shift_group_right(sub_group, through, 1);
        const State base = member > 0 ? neighbour : carry;
        carry = sycl::select_from_group(sub_group, through, last_member);
        if (job.only_totals) return;

        unroll<pack>([&](auto i) USMARRAY_INLINE {
          if (i == pack - 1 || has_carry || member > 0)
            states[i] = i == pack - 1 ? through : R::combine(base, states[i]);
          if (continues) states[i] = R::combine(before, states[i]);
        });
        put(offsets[output], first + k * step, end, states);
      });
    }
    if (job.only_totals && begin < end && member == 0) job.total(offsets[totals], chunk) = carry;
  }
};

/// A task scans one chunk of `width` neighbouring lines: line by line, or row by row if that is how they lie.
template <class R>
struct CpuScan : ScalarCpuKernel {
  using Value = typename R::Value;
  using State = typename R::State;

  static constexpr int image = image_for<typename R::Number>;
  static constexpr int capacity = std::bit_floor(cpu::tile_bytes / sizeof(Value));

  struct Local {
    State carries[cpu::max_columns];
    alignas(64) std::byte staged[cpu::tile_bytes];
    CastBuffer scratch;
  };

  ScanJob<R> job;
  Indexer tasks;
  int64_t tasks_per_chunk;
  plan::Axis columns;
  int64_t width;
  bool along;

  /// Calls `f(done, count, state)` for pieces of `length` elements, with `state(i)` for each of a piece.
  template <class F>
  USMARRAY_INLINE void in_pieces(Local& local, int64_t offset, int64_t stride, int64_t length, F f) const {
    for (int64_t done = 0; done < length; done += capacity) {
      const int count = static_cast<int>(std::min<int64_t>(capacity, length - done));
      Patch piece{job.from.data + offset + done * stride, stride, 0};
      if (!holds<Value>(job.from.dtype)) {
        load_patch<Value>(local.staged, count, piece, job.from.dtype, count, 1, local.scratch);
        piece = {local.staged, sizeof(Value), 0};
      }
      f(done, count, [&](int64_t i) USMARRAY_INLINE { return R::lift(read<Value>(piece.at(i, 0)), 0); });
    }
  }

  template <bool OnlyTotals>
  USMARRAY_INLINE void run(int64_t task, Local& local, DType written) const {
    const int64_t chunk = task / tasks_per_chunk;
    const int64_t begin = chunk * job.chunk_length;
    const int64_t length = std::min(job.chunk_length, job.axis.extent - begin);
    const int64_t lines = std::min(width, columns.extent - task % ceil_div(columns.extent, width) * width);
    const Offsets first = tasks(task % tasks_per_chunk);

    const auto offset = [&](int operand, int64_t column, int64_t row) USMARRAY_INLINE {
      return first[operand] + column * columns.strides[operand] + (begin + row) * job.axis.strides[operand];
    };
    const auto total = [&](int64_t column, int64_t of_chunk) USMARRAY_INLINE -> State& {
      return job.total(offset(totals, column, 0), of_chunk);
    };
    const auto emit = [&](int64_t column, int64_t row, State state) USMARRAY_INLINE {
      if constexpr (!OnlyTotals)
        job.put(offset(output, column, row), chunk == 0 ? state : R::combine(total(column, chunk - 1), state),
                written);
      return state;
    };

    for (int64_t column = 0; along && column < lines; ++column) {
      State carry{};
      in_pieces(local, offset(input, column, 0), job.axis.strides[input], length,
                [&](int64_t done, int count, auto state) USMARRAY_INLINE {
                  if (done == 0) carry = emit(column, 0, state(0));
                  // In blocks, which keeps rounding errors small and lets the processor overlap their chains.
                  for (int64_t i = done == 0; i < count;) {
                    const State base = carry;
                    State block = R::identity();
                    for (const int64_t stop = std::min<int64_t>(i + cpu::scan_block, count); i < stop; ++i) {
                      block = R::combine(block, state(i));
                      carry = emit(column, done + i, R::combine(base, block));
                    }
                  }
                });
      if (OnlyTotals) total(column, chunk) = carry;
    }
    if (along) return;
    for (int64_t row = 0; row < length; ++row) {
      in_pieces(local, offset(input, 0, row), columns.strides[input], lines,
                [&](int64_t done, int count, auto state) USMARRAY_INLINE {
                  for (int64_t i = 0; i < count; ++i) {
                    State& carry = local.carries[done + i];
                    carry = emit(done + i, row, row == 0 ? state(i) : R::combine(carry, state(i)));
                  }
                });
    }
    for (int64_t column = 0; OnlyTotals && column < lines; ++column)
      total(column, chunk) = local.carries[column];
  }

  void operator()(const Group& group, Local& local) const {
    if (job.only_totals) return run<true>(group.id(), local, job.to.dtype);
    if constexpr (std::integral<Value>) {  // a constant dtype spares each store its branches
      if (holds<Value>(job.to.dtype)) return run<false>(group.id(), local, uint64);
    }
    run<false>(group.id(), local, job.to.dtype);
  }
};

template <class R>
void launch_on_cpu(runtime::Queue& queue, const ScanJob<R>& job, plan::Loop lines, bool along) {
  const int64_t for_size = ceil_div(cpu::group_elements, job.chunk_length);
  const int64_t for_threads = ceil_div(plan::size(lines) * job.chunks, queue.hardware().compute_units * 2);
  const int64_t width = along ? for_size
                              : std::min<int64_t>(plan::round_up(std::max(for_size, for_threads), cpu::lanes),
                                                  cpu::max_columns);
  if (lines.empty()) lines.emplace_back();
  const plan::Axis columns = std::exchange(lines[0], plan::pieces(lines[0], width));
  const LoopIndexer tasks{queue, lines};
  launch(queue, plan::size(lines) * job.chunks,
         CpuScan<R>{{}, job, tasks, plan::size(lines), columns, width, along});
}

template <class R>
void launch_on_gpu(runtime::Queue& queue, const ScanJob<R>& job, const plan::Loop& lines, int team_bits) {
  using Value = typename R::Value;
  const auto in_packs = [&](const View& view, int operand) {
    int64_t addresses = reinterpret_cast<std::intptr_t>(view.data);
    for (const plan::Axis& axis : lines) addresses |= axis.strides[operand];
    return holds<Value>(view.dtype) && job.axis.strides[operand] == sizeof(Value) &&
           addresses % gpu::pack_bytes == 0;
  };
  const int64_t count = plan::size(lines);
  const int64_t groups = ceil_div(count * job.chunks << team_bits, gpu::group_size);
  const LoopIndexer indexer{queue, lines};
  launch(queue, groups,
         GpuScan<R>{{},
                    job,
                    indexer,
                    plan::Divider::by(count),
                    groups,
                    team_bits,
                    in_packs(job.from, input),
                    in_packs(job.to, output)});
}

template <class R>
void scan_with(runtime::Queue& queue, Scan scan) {
  using Value = typename R::Value;
  using State = typename R::State;
  const int64_t length = scan.axis.extent;
  const int64_t lines = plan::size(scan.lines);
  const bool along = plan::runs_along_lines(scan.lines, {scan.axis});
  const int stored_size = holds<Value>(scan.input.dtype) ? sizeof(Value) : itemsize(scan.input.dtype);
  const plan::GpuScanGrid grid = plan::plan_gpu_scan(lines, length, along, queue.hardware().compute_units,
                                                     int{sizeof(State)} / stored_size);
  const int64_t chunk_length = std::min<int64_t>(on_cpu(queue) ? cpu::scan_chunk : grid.chunk_length, length);
  ScanJob<R> job{scan.input, scan.output, scan.axis, chunk_length, ceil_div(length, chunk_length)};
  const auto run = [&](const ScanJob<R>& pass) {
    on_cpu(queue) ? launch_on_cpu(queue, pass, scan.lines, along)
                  : launch_on_gpu(queue, pass, scan.lines, grid.team_bits);
  };
  if (job.chunks == 1) return run(job);

  // The table lies as the input does, and needs no entry for the last chunk.
  const int64_t count = job.chunks - 1;
  const runtime::Block table = queue.allocate(count * lines * int64_t{sizeof(State)});
  const View states{table.data(), reducers::state_dtype<R>};
  Scan running{scan.reducer, states, states, scan.lines, {}};
  int64_t stride = int64_t{sizeof(State)} * (along ? count : 1);
  for (std::size_t i = 0; i < scan.lines.size(); ++i) {
    scan.lines[i].strides[totals] = stride;
    running.lines[i].strides = {stride, stride};
    stride *= scan.lines[i].extent;
  }
  job.table = table.data();
  job.table_stride = along ? int64_t{sizeof(State)} : stride;
  running.axis = {count, {job.table_stride, job.table_stride}};

  ScanJob<R> totalling = job;
  totalling.chunks = count;
  totalling.only_totals = true;
  run(totalling);
  if (count > 1) scan_with<typename reducers::Continuation<R>::type>(queue, std::move(running));
  run(job);
}

}  // namespace

void scan(runtime::Queue& queue, Scan scan) {
  dispatch_accumulator(core::accumulator_dtype(scan.output.dtype), [&]<DType D>(Tag<D>) {
    if (scan.reducer == Reducer::sum) return scan_with<reducers::Sum<Type<D>>>(queue, std::move(scan));
    scan_with<reducers::Product<Type<D>>>(queue, std::move(scan));
  });
}

}  // namespace usmarray::kernels
