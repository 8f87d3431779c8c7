#include "kernels/scan/scan.hpp"

#include "kernels/scan/cpu.hpp"
#include "kernels/scan/gpu.hpp"

namespace usmarray::kernels {
namespace {

using namespace scans;

/// The blocks of a chunk are added in sequence, and so are the chunks. Rounding errors are least if those two
/// are about as many.
int64_t cpu_chunk(int64_t length, int block) {
  return std::max<int64_t>(cpu::scan_chunk, int64_t{1} << plan::ceil_log2(length * block) / 2);
}

template <class R>
void scan_with(runtime::Queue& queue, Scan scan, std::uint64_t flips, int block = cpu::scan_block) {
  using Value = typename R::Value;
  using State = typename R::State;
  const int64_t length = scan.axis.extent;
  const int64_t lines = plan::size(scan.lines);
  // On a CPU, a row of a few lines would not repay its fixed cost.
  const bool along =
      plan::runs_along_lines(scan.lines, {scan.axis}) ||
      (on_cpu(queue) && scan.lines[0].extent <= cpu::scan_few_lines && length > cpu::scan_block);
  const int stored_size = holds<Value>(scan.input.dtype) ? sizeof(Value) : itemsize(scan.input.dtype);
  const plan::GpuScanGrid grid = plan::plan_gpu_scan(lines, length, along, queue.hardware().compute_units,
                                                     int{sizeof(State)} / stored_size);
  const int64_t chunk_length =
      std::min(on_cpu(queue) ? cpu_chunk(length, along ? block : 1) : grid.chunk_length, length);
  ScanJob<R> job{scan.input, scan.output, flips, scan.axis, chunk_length, ceil_div(length, chunk_length)};
  job.block = block;
  job.skips_nans = scan.skips_nans;
  job.neutral = scan.reducer == Reducer::prod ? 1 : 0;
  const auto run = [&](const ScanJob<R>& pass) {
    on_cpu(queue) ? launch_on_cpu(queue, pass, scan.lines, along)
                  : launch_on_gpu(queue, pass, scan.lines, grid.team_bits);
  };
  if (job.chunks == 1) return run(job);
  const bool rereads =
      std::integral<Value> && stored_size < int{sizeof(Value)} && lines * length >= gpu::scan_reread_elements;
  if (along && !on_cpu(queue) && !rereads) return launch_chained(queue, job, scan.lines);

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
  // Without blocks, so that each total is the very result that its chunk ends with.
  if (count > 1) scan_with<typename reducers::Continuation<R>::type>(queue, std::move(running), 0, 1);
  run(job);
}

}  // namespace

void scan(runtime::Queue& queue, Scan scan) {
  const DType dtype = scan.output.dtype;
  const std::uint64_t flips = reducers::flips_for(dtype, scan.reducer == Reducer::min);
  const auto with = [&]<template <class> class R>() {
    return [&]<DType D>(Tag<D>) { scan_with<R<Type<D>>>(queue, std::move(scan), flips); };
  };
  switch (scan.reducer) {
    case Reducer::sum:
      return dispatch_accumulator(core::accumulator_dtype(dtype), with.operator()<reducers::Sum>());
    case Reducer::prod:
      return dispatch_accumulator(core::accumulator_dtype(dtype), with.operator()<reducers::Product>());
    case Reducer::min:
    case Reducer::max: return dispatch_key(reducers::key_dtype(dtype), with.operator()<reducers::Max>());
    case Reducer::logsumexp:
      return dispatch<float32, float64>(core::compute_dtype(dtype), with.operator()<reducers::LogSumExp>());
    default: throw std::logic_error{"usmarray: no scan for this reducer"};
  }
}

}  // namespace usmarray::kernels
