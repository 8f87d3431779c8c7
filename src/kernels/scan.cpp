#include "kernels/scan.hpp"

#include "kernels/functors/reducers.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels {
namespace {

using plan::reduction::input;
using plan::reduction::output;

/// The operand that follows the table of the chunks' running totals.
constexpr int totals = 3;

struct ScanJob {
  View from;
  View to;
  plan::Axis axis;
  int64_t chunk_length;
  int64_t chunks;
  std::byte* running_totals;
  int64_t totals_stride;  ///< from chunk to chunk

  /// The total of the chunks before `chunk`, which must not be the first.
  template <class T>
  USMARRAY_INLINE T before(int64_t chunk, int64_t line_offset) const {
    return read<T>(running_totals + line_offset + (chunk - 1) * totals_stride);
  }
};

/// 2^team_bits neighbouring work-items scan one chunk: a sub-group when lines are contiguous, and a
/// single work-item when neighbouring lines are.
template <class R>
struct GpuScan : GpuKernel {
  using T = typename R::Value;

  ScanJob job;
  Indexer lines;
  plan::Divider line_count;
  int team_bits;

  void operator()(const Group& group) const {
    const sycl::sub_group sub_group = group.sub_group();
    const int team = 1 << team_bits;
    const int member = group.rank() & (team - 1);
    const int last_member = (group.rank() % gpu::lanes) | (team - 1);
    const auto [chunk, line] = divide((group.id() * gpu::group_size + group.rank()) >> team_bits, line_count);
    const int64_t begin = chunk * job.chunk_length;
    const int64_t end = std::min(begin + job.chunk_length, job.axis.extent);
    const Offsets offsets = lines(line);
    const bool continues = chunk > 0 && begin < end;
    const T before = continues ? job.before<T>(chunk, offsets[totals]) : R::identity();

    // Every work-item runs the whole loop, because the shuffles need them all.
    T carry = R::identity();
    for (int64_t done = 0; done < job.chunk_length; done += gpu::scan_batch * team) {
      const auto index = [&](int k) USMARRAY_INLINE { return begin + done + k * team + member; };
      std::array<T, gpu::scan_batch> values{};
      if (index(0) < end) {
        values = load<T, gpu::scan_batch>(job.from, [&](int k) {
          return offsets[input] + (index(k) < end ? index(k) : index(0)) * job.axis.strides[input];
        });
      }
      for (int distance = 1; distance < team; distance *= 2) {
        unroll<gpu::scan_batch>([&](auto k) USMARRAY_INLINE {
          const T earlier = sycl::shift_group_right(sub_group, values[k], distance);
          if (member >= distance) values[k] = R::combine(earlier, values[k]);
        });
      }
      unroll<gpu::scan_batch>([&](auto k) USMARRAY_INLINE {
        const T value = k == 0 && done == 0 ? values[k] : R::combine(carry, values[k]);
        carry = team == 1 ? value : sycl::select_from_group(sub_group, value, last_member);
        if (index(k) >= end) return;
        store(job.to, offsets[output] + index(k) * job.axis.strides[output],
              continues ? R::combine(before, value) : value);
      });
    }
  }
};

/// A task scans one chunk of `width` neighbouring lines: line by line, or row by row if that is how they lie.
template <class R>
struct CpuScan : ScalarCpuKernel {
  using T = typename R::Value;

  ScanJob job;
  Indexer tasks;
  int64_t tasks_per_chunk;
  plan::Axis columns;
  int64_t width;
  bool along;

  template <class S>
  USMARRAY_INLINE void run(int64_t task, T* carries) const {
    const int64_t chunk = task / tasks_per_chunk;
    const int64_t begin = chunk * job.chunk_length;
    const int64_t end = std::min(begin + job.chunk_length, job.axis.extent);
    const int64_t count = std::min(width, columns.extent - task % ceil_div(columns.extent, width) * width);
    const Offsets first = tasks(task % tasks_per_chunk);

    const auto step = [&](T carry, int64_t column, int64_t row) USMARRAY_INLINE {
      const auto offset = [&](int operand) USMARRAY_INLINE {
        return first[operand] + column * columns.strides[operand] + row * job.axis.strides[operand];
      };
      const T value = convert<T>(read<S>(job.from.data + offset(input)));
      carry = row == begin ? value : R::combine(carry, value);
      store(job.to, offset(output),
            chunk == 0 ? carry : R::combine(job.before<T>(chunk, offset(totals)), carry));
      return carry;
    };
    if (along) {
      for (int64_t column = 0; column < count; ++column) {
        T carry{};
        for (int64_t row = begin; row < end; ++row) carry = step(carry, column, row);
      }
    } else {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < count; ++column)
          carries[column] = step(carries[column], column, row);
      }
    }
  }

  using Local = T[cpu::max_columns];

  void operator()(const Group& group, Local& carries) const {
    with_source_type<T>(job.from.dtype,
                        [&]<class S>(std::type_identity<S>) USMARRAY_INLINE { run<S>(group.id(), carries); });
  }
};

/// Fills a table with the running totals of all chunks but the last, and makes the lines follow it.
runtime::Block total_chunks(runtime::Queue& queue, Scan& whole, ScanJob& job, bool along) {
  const DType dtype = core::compute_dtype(whole.output.dtype);
  const int64_t count = job.chunks - 1;
  runtime::Block table = queue.allocate(count * plan::size(whole.lines) * itemsize(dtype));
  const View view{table.data(), dtype};

  Reduction reduction{whole.reducer, dtype,       whole.input,
                      view,          whole.lines, {{job.chunk_length, {whole.axis.strides[input]}}}};
  Scan running{whole.reducer, view, view, whole.lines, {}};
  int64_t stride = itemsize(dtype) * (along ? count : 1);
  for (std::size_t i = 0; i < whole.lines.size(); ++i) {
    whole.lines[i].strides[totals] = reduction.kept[i].strides[output] = stride;
    running.lines[i].strides = {stride, stride};
    stride *= whole.lines[i].extent;
  }
  job.running_totals = table.data();
  job.totals_stride = along ? itemsize(dtype) : stride;

  reduction.kept.push_back({count, {job.chunk_length * whole.axis.strides[input], job.totals_stride}});
  reduction.kept = plan::simplify(std::move(reduction.kept));
  reduce(queue, std::move(reduction));
  running.axis = {count, {job.totals_stride, job.totals_stride}};
  if (count > 1) scan(queue, std::move(running));
  return table;
}

template <class R>
void scan_with(runtime::Queue& queue, Scan scan) {
  const int64_t length = scan.axis.extent;
  const int64_t lines = plan::size(scan.lines);
  const int units = queue.hardware().compute_units;
  const bool along = plan::runs_along_lines(scan.lines, {scan.axis});
  const int team_bits = along ? plan::ceil_log2(std::min<int64_t>(ceil_div(length, 2), gpu::lanes)) : 0;

  int64_t chunk_length = cpu::scan_chunk;
  if (!on_cpu(queue)) {
    const int64_t wanted =
        ceil_div(int64_t{units} * gpu::groups_per_unit * gpu::group_size, lines << team_bits);
    const int64_t run = plan::round_up(ceil_div(length, wanted << team_bits), gpu::scan_min_run);
    chunk_length = std::min<int64_t>(run, gpu::reduce_max_run) << team_bits;
  }
  chunk_length = std::min(chunk_length, length);
  ScanJob job{scan.input, scan.output, scan.axis, chunk_length, ceil_div(length, chunk_length), nullptr, 0};
  const runtime::Block table = job.chunks > 1 ? total_chunks(queue, scan, job, along) : runtime::Block{};

  if (on_cpu(queue)) {
    if (scan.lines.empty()) scan.lines.emplace_back();
    const plan::Axis columns = scan.lines[0];
    const int64_t for_size = ceil_div(cpu::group_elements, chunk_length);
    const int64_t for_threads = plan::round_up(ceil_div(lines * job.chunks, units * 2), cpu::lanes);
    const int64_t width =
        along ? for_size : std::min<int64_t>(std::max(for_size, for_threads), cpu::max_columns);
    scan.lines[0] = plan::pieces(columns, width);
    const LoopIndexer tasks{queue, scan.lines};
    const int64_t tasks_per_chunk = plan::size(scan.lines);
    launch(queue, tasks_per_chunk * job.chunks,
           CpuScan<R>{{}, job, tasks, tasks_per_chunk, columns, width, along});
  } else {
    const LoopIndexer indexer{queue, scan.lines};
    launch(queue, ceil_div(lines * job.chunks << team_bits, gpu::group_size),
           GpuScan<R>{{}, job, indexer, plan::Divider::by(lines), team_bits});
  }
}

}  // namespace

void scan(runtime::Queue& queue, Scan scan) {
  dispatch_accumulator(scan.output.dtype, [&]<DType D>(Tag<D>) {
    if (scan.reducer == Reducer::sum) return scan_with<reducers::Sum<Type<D>>>(queue, std::move(scan));
    scan_with<reducers::Product<Type<D>>>(queue, std::move(scan));
  });
}

}  // namespace usmarray::kernels
