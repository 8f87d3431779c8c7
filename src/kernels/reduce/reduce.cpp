// Runs a reduction pass by pass.
#include "kernels/reduce/booleans.hpp"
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

/// Does a reduction of booleans as a search, if it can. Returns whether it did.
bool try_as_search(runtime::Queue& queue, const Reduction& reduction) {
  using enum Reducer;
  const Reducer reducer = reduction.reducer;
  const bool gives_position = reducer == argmax || reducer == argmin;
  if (reduction.input.dtype != bool_ || reduction.compute != bool_ || reduction.reduced.size() != 1)
    return false;
  const auto [length, strides] = reduction.reduced[0];
  if (!(gives_position || reducer == max || reducer == min) || strides[input] != 1 || strides[position] < 0)
    return false;
  return search_booleans(queue,
                         {reduction.input.data, nullptr, reduction.output, length,
                          reducer == max || reducer == argmax, gives_position},
                         reduction.kept);
}

/// A CPU loads the parts of complex numbers lane by lane. Neighbouring sums are twice as many real ones.
void split_complex_sums(Reduction& reduction) {
  const DType dtype = reduction.compute;
  const bool is_sum = reduction.reducer == Reducer::sum || reduction.reducer == Reducer::mean;
  if (kind(dtype) != Kind::complex || !is_sum || reduction.skips_nans || reduction.kept.empty()) return;
  if (reduction.input.dtype != dtype || reduction.output.dtype != dtype) return;
  plan::Axis& columns = reduction.kept[0];
  if (columns.strides[input] != itemsize(dtype) || columns.strides[output] != itemsize(dtype)) return;
  columns.extent *= 2;
  columns.strides[input] = columns.strides[output] = itemsize(dtype) / 2;
  reduction.compute = reduction.input.dtype = reduction.output.dtype = real_dtype(dtype);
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
    const bool is_staged = casts() || kind(reduction_.input.dtype) == Kind::complex;
    auto grid = plan::plan_cpu_reduction(reduction_.kept, reduction_.reduced, kernel_.value_size, capacity,
                                         is_staged, state_elements());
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
  if (try_as_search(queue, reduction)) return;
  if (on_cpu(queue)) split_complex_sums(reduction);
  const ReduceKernel& kernel =
      (reduction.skips_nans ? nan_skipping_kernel : find_kernel)(reduction.reducer, reduction.compute);
  const reducers::Epilogue epilogue = epilogue_of(reduction);
  Pass{queue, kernel, std::move(reduction), epilogue}.run(epilogue.flips);
}

}  // namespace usmarray::kernels
