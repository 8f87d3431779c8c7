// Runs a reduction pass by pass.
#include "kernels/reduce/instances.hpp"

namespace usmarray::kernels {
namespace {

using namespace plan::reduction;

/// Booleans have reducers that work on whole vectors of bytes.
void prefer_bytes(Reduction& reduction) {
  if (reduction.input.dtype != bool_ || kind(reduction.compute) > Kind::integer) return;
  switch (reduction.reducer) {
    case Reducer::any: reduction.reducer = Reducer::max; break;
    case Reducer::all: reduction.reducer = Reducer::min; break;
    case Reducer::sum: reduction.reducer = Reducer::count_nonzero; break;
    default: return;
  }
  reduction.compute = bool_;
}

/// A search of one long line of booleans is mostly decided early. If the answer is at hand at once, ever
/// longer beginnings are tried, and the line is cut to the first that has a deciding element.
void cut_to_deciding_part(runtime::Queue& queue, Reduction& reduction) {
  using enum Reducer;
  const Reducer reducer = reduction.reducer;
  const bool seeks_true = reducer == max || reducer == argmax;
  if (reduction.input.dtype != bool_ || !(seeks_true || reducer == min || reducer == argmin)) return;
  if (plan::size(reduction.kept) != 1 || reduction.reduced.size() != 1) return;
  plan::Axis& line = reduction.reduced[0];
  if (line.strides[position] < 0 || !queue.may_run_now()) return;
  constexpr int64_t growth = 64;
  for (int64_t length = 4096; length * growth <= line.extent; length *= growth) {
    bool answer = false;  // a CPU's kernels can write to any memory
    reduce(queue, {seeks_true ? any : all,
                   bool_,
                   reduction.input,
                   {reinterpret_cast<std::byte*>(&answer), bool_},
                   {},
                   {{length, {line.strides[input]}}}});
    queue.wait_and_throw();
    if (answer == seeks_true) line.extent = length;
  }
}

reducers::Epilogue epilogue_of(const Reduction& reduction) {
  const DType real = real_dtype(core::compute_dtype(reduction.compute));
  const bool finds_smallest = reduction.reducer == Reducer::min || reduction.reducer == Reducer::argmin;
  return {.divisor = core::cast(core::Value::of(reduction.divisor), float64, real),
          .least = static_cast<std::uint64_t>(
              reduction.reducer == Reducer::all ? plan::size(reduction.reduced) : 0),
          .flips = reducers::flips_for(reduction.compute, finds_smallest),
          .adds_count = reduction.skips_nans,
          .takes_root = reduction.reducer == Reducer::deviation};
}

/// One pass, and those that its states need.
class Pass {
 public:
  Pass(runtime::Queue& queue, const ReduceKernel& kernel, Reduction reduction, reducers::Epilogue epilogue)
      : queue_{queue}, kernel_{kernel}, reduction_{std::move(reduction)}, epilogue_{epilogue} {}

  /// `flips` make keys of the input. The states that a further pass reads hold keys already.
  void run(std::uint64_t flips) {
    on_cpu(queue_) ? run_on_cpu(flips) : run_on_gpu(flips);
    if (rest_) Pass{queue_, kernel_.continuation(), std::move(*rest_), epilogue_}.run(0);
  }

 private:
  /// With several slices, points the kept loop at a table of states and describes the reduction of that
  /// table.
  Destination destination(int64_t slices) {
    if (slices == 1) return {reduction_.output, 0, epilogue_};
    rest_ = reduction_;
    int64_t stride = kernel_.state_size;
    for (std::size_t i = 0; i < reduction_.kept.size(); ++i) {
      reduction_.kept[i].strides[output] = rest_->kept[i].strides[input] = stride;
      stride *= reduction_.kept[i].extent;
    }
    states_ = queue_.allocate(stride * slices);
    rest_->input = {states_.data(), kernel_.state_dtype};
    rest_->kept = plan::simplify(std::move(rest_->kept));
    rest_->reduced = {{slices, {stride}}};
    return {rest_->input, stride, {}};
  }

  bool casts() const { return !kernel_.holds_values(reduction_.input.dtype); }

  int state_elements() const {
    return kernel_.state_size / (casts() ? itemsize(reduction_.input.dtype) : kernel_.value_size);
  }

  void run_on_gpu(std::uint64_t flips) {
    const auto grid = plan::plan_gpu_reduction(reduction_.kept, reduction_.reduced,
                                               queue_.hardware().compute_units, state_elements(),
                                               kernel_.gpu_batch(reduction_.input.dtype, reduction_.reduced));
    const Destination to = destination(grid.slices);
    const LoopIndexer kept{queue_, reduction_.kept};
    const LoopIndexer reduced{queue_, reduction_.reduced};
    kernel_.on_gpu(queue_, grid.groups_per_slice.divisor * grid.slices,
                   {reduction_.input, flips, to, grid, kept, reduced});
  }

  void run_on_cpu(std::uint64_t flips) {
    const int capacity = static_cast<int>(std::bit_floor(unsigned{cpu::tile_bytes} / kernel_.value_size));
    auto grid = plan::plan_cpu_reduction(reduction_.kept, reduction_.reduced, kernel_.value_size, capacity,
                                         casts(), state_elements());
    const Destination to = destination(grid.slices);
    grid.columns = reduction_.kept[0];
    reduction_.kept[0] = plan::pieces(grid.columns, grid.width);
    const LoopIndexer tasks{queue_, reduction_.kept};
    const LoopIndexer reduced{queue_, reduction_.reduced};
    kernel_.on_cpu(queue_, ceil_div(grid.tasks_per_slice * grid.slices, grid.tasks_per_group),
                   {reduction_.input, flips, to, grid, tasks, reduced});
  }

  runtime::Queue& queue_;
  const ReduceKernel& kernel_;
  Reduction reduction_;
  reducers::Epilogue epilogue_;
  runtime::Block states_;
  std::optional<Reduction> rest_;
};

}  // namespace

const ReduceKernel& find_kernel(Reducer reducer, DType dtype) {
  const ReduceKernel* kernel = nullptr;
  const auto choose = [&]<template <class> class R>() {
    return [&]<DType D>(Tag<D>) { kernel = &reduce_kernel<R<Type<D>>>(); };
  };
  switch (reducer) {
    case Reducer::min:
    case Reducer::max: return max_kernel(reducers::key_dtype(dtype));
    case Reducer::argmin:
    case Reducer::argmax: return argmax_kernel(reducers::key_dtype(dtype));
    case Reducer::mean:
    case Reducer::sum: dispatch_accumulator(dtype, choose.operator()<reducers::Sum>()); break;
    case Reducer::prod: dispatch_accumulator(dtype, choose.operator()<reducers::Product>()); break;
    case Reducer::count_nonzero:
    case Reducer::any:
    case Reducer::all:
      dispatch<bool_, uint8, uint16, uint32, uint64, float32, float64, complex64, complex128>(
          core::modular_dtype(dtype), choose.operator()<reducers::CountNonzero>());
      break;
    case Reducer::variance:
    case Reducer::deviation: dispatch_floating(dtype, choose.operator()<reducers::Variance>()); break;
    case Reducer::logsumexp:
      dispatch<float32, float64>(core::compute_dtype(dtype), choose.operator()<reducers::LogSumExp>());
      break;
  }
  return *kernel;
}

void reduce(runtime::Queue& queue, Reduction reduction) {
  prefer_bytes(reduction);
  cut_to_deciding_part(queue, reduction);
  const ReduceKernel& kernel =
      (reduction.skips_nans ? nan_skipping_kernel : find_kernel)(reduction.reducer, reduction.compute);
  const reducers::Epilogue epilogue = epilogue_of(reduction);
  Pass{queue, kernel, std::move(reduction), epilogue}.run(epilogue.flips);
}

}  // namespace usmarray::kernels
