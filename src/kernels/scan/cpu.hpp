// The scan for CPUs.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/scan/job.hpp"

namespace usmarray::kernels::scans {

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
      if (!holds<Value>(job.from.dtype) || job.skips_nans) {
        load_patch<Value>(local.staged, count, piece, job.from.dtype, count, 1, local.scratch);
        piece = {local.staged, sizeof(Value), 0};
      }
      if constexpr (ScanJob<R>::may_skip_nans) {
#pragma nounroll
        for (int i = 0; job.skips_nans && i < count; ++i)
          at<Value>(piece.at(i, 0)) = job.without_nan(at<Value>(piece.at(i, 0)));
      }
      f(done, count, [&](int64_t i) USMARRAY_INLINE { return job.lift(read<Value>(piece.at(i, 0))); });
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
                    for (const int64_t stop = std::min<int64_t>(i + job.block, count); i < stop; ++i) {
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

  void operator()(const WorkItem& item, Local& local) const {
    if (job.only_totals) return run<true>(item.group_id(), local, job.to.dtype);
    // A constant dtype spares each store its branches.
    if constexpr (std::same_as<Value, std::uint64_t> || std::same_as<Value, float>) {
      if (holds<Value>(job.to.dtype)) return run<false>(item.group_id(), local, dtype_for<Value>);
    }
    run<false>(item.group_id(), local, job.to.dtype);
  }
};

template <class R>
void launch_on_cpu(runtime::Queue& queue, const ScanJob<R>& job, plan::Loop lines, bool along) {
  const int64_t for_size = ceil_div(cpu::group_elements, job.chunk_length);
  const int64_t for_threads = ceil_div(plan::size(lines) * job.chunks, queue.hardware().compute_units * 2);
  const int64_t interleaved = plan::runs_along_lines(lines, {job.axis}) ? 1 : lines[0].extent;
  const int64_t width = along ? std::max(for_size, interleaved)
                              : std::min<int64_t>(plan::round_up(std::max(for_size, for_threads), cpu::lanes),
                                                  cpu::max_columns);
  if (lines.empty()) lines.emplace_back();
  const plan::Axis columns = std::exchange(lines[0], plan::pieces(lines[0], width));
  const LoopIndexer tasks{queue, lines};
  launch(queue, plan::size(lines) * job.chunks,
         CpuScan<R>{{}, job, tasks, plan::size(lines), columns, width, along});
}

}  // namespace usmarray::kernels::scans
