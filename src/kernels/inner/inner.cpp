#include "kernels/inner/inner.hpp"

#include "kernels/inner/cpu.hpp"
#include "kernels/inner/gpu.hpp"
#include "kernels/reduce/booleans.hpp"

namespace usmarray::kernels {
namespace {

using namespace inner;

/// Where lines are cut into slices, each has a total of its own, and a reduction adds those up.
class Slices {
 public:
  /// Points the output of `job` and `lines` at the totals, if there are several slices.
  Slices(runtime::Queue& queue, DType compute, Job& job, plan::Loop& lines) : queue_{queue} {
    // So many lines fill the device by themselves, and their totals could outgrow factors that overlap, as in
    // a convolution.
    constexpr int64_t most_totals = 1 << 22;
    job.slice_length =
        std::max(job.slice_length, ceil_div(job.depth.extent, ceil_div(most_totals, plan::size(lines))));
    count_ = ceil_div(job.depth.extent, job.slice_length);
    if (count_ == 1) return;
    plan::Loop kept;
    int64_t stride = itemsize(compute);
    for (plan::Axis& axis : lines) {
      kept.push_back({axis.extent, {stride, std::exchange(axis.strides[output], stride)}});
      stride *= axis.extent;
    }
    totals_ = queue.allocate(stride * count_);
    const View totals{totals_.data(), compute};
    sum_ = {Reducer::sum,
            compute,
            totals,
            std::exchange(job.views[output], totals),
            plan::simplify(std::move(kept)),
            {{count_, {stride}}}};
    job.slice_stride = stride;
  }

  int64_t count() const { return count_; }

  void add_up() {
    if (sum_) reduce(queue_, std::move(*sum_));
  }

 private:
  runtime::Queue& queue_;
  int64_t count_ = 1;
  runtime::Block totals_;
  std::optional<Reduction> sum_;
};

template <class T>
void run_on_gpu(runtime::Queue& queue, Job job, plan::Loop lines) {
  plan::GpuReduceGrid grid = plan::plan_gpu_reduction(lines, {job.depth}, queue.hardware().compute_units, 1);
  if (job.depth.extent <= gpu::reduce_short_line) {
    grid.depth_bits = 0;
    grid.line_bits = plan::ceil_log2(gpu::group_size);
    grid.groups_per_slice = plan::Divider::by(ceil_div(grid.lines, gpu::group_size));
  }
  job.slice_length = grid.slice_length;
  Slices slices{queue, dtype_for<T>, job, lines};
  const LoopIndexer indexer{queue, lines};
  job.lines = indexer;
  const auto lies_in_packs = [&](int operand) {
    const View& view = job.views[operand];
    int64_t addresses = reinterpret_cast<std::intptr_t>(view.data) | job.slice_length * int64_t{sizeof(T)};
    for (const plan::Axis& axis : lines) addresses |= axis.strides[operand];
    return holds<T>(view.dtype) && job.depth.strides[operand] == sizeof(T) &&
           addresses % gpu::pack_bytes == 0;
  };
  launch(queue, grid.groups_per_slice.divisor * slices.count(),
         GpuInner<T>{{}, job, grid, grid.along && lies_in_packs(first) && lies_in_packs(second)});
  slices.add_up();
}

template <class T>
void run_on_cpu(runtime::Queue& queue, Job job, plan::Loop lines) {
  if (lines.empty()) lines.emplace_back();
  const int64_t length = job.depth.extent;
  const bool is_narrow = lines[0].extent < cpu::lanes;
  CpuGrid grid{};
  grid.along = length >= cpu::lanes && (is_narrow || plan::runs_along_lines(lines, {job.depth}));
  // Short axes stay the fastest among the tasks, so that these find each other's elements in the cache.
  const std::size_t lead = is_narrow && !grid.along ? plan::longest_axis(lines) : 0;
  grid.width = static_cast<int>(std::min<int64_t>(lines[lead].extent, grid.along  ? cpu::lanes / 2
                                                                      : is_narrow ? run_length / 8
                                                                                  : run_length));
  job.slice_length =
      std::min<int64_t>(length, plan::max_additions * (grid.along ? run_length : plan::max_additions / 2));

  Slices slices{queue, dtype_for<T>, job, lines};
  lines[lead].strides[column] = 1;
  grid.columns = lines[lead];
  lines[lead] = plan::pieces(grid.columns, grid.width);
  grid.tasks_per_slice = plan::size(lines);
  grid.tasks = grid.tasks_per_slice * slices.count();
  grid.tasks_per_group = ceil_div(cpu::group_elements, grid.width * job.slice_length);
  const LoopIndexer indexer{queue, lines};
  job.lines = indexer;
  launch(queue, ceil_div(grid.tasks, grid.tasks_per_group), CpuInner<T>{{}, job, grid});
  slices.add_up();
}

}  // namespace

void inner_products(runtime::Queue& queue, const plan::Product& product, View result, View left, View right,
                    bool conjugates_left) {
  const bool swaps = product.columns.extent > product.rows.extent;
  const auto renumber = [&](plan::Axis axis) {
    namespace operand = plan::product;
    const Offsets given = axis.strides;
    axis.strides[first] = given[swaps ? operand::right : operand::left];
    axis.strides[second] = given[swaps ? operand::left : operand::right];
    axis.strides[output] = given[operand::result];
    return axis;
  };
  plan::Loop lines{renumber(product.columns), renumber(product.rows)};
  std::ranges::transform(product.batch, std::back_inserter(lines), renumber);
  // b * conj(a) is conj(conj(b) * a).
  const Job job{{swaps ? right : left, result, swaps ? left : right},
                renumber(product.depth),
                0,
                0,
                {},
                conjugates_left,
                conjugates_left && swaps};
  lines = plan::simplify(std::move(lines));
  static_assert(second == BooleanSearch::masking);
  if (result.dtype == bool_ && job.depth.strides[first] == 1 && job.depth.strides[second] == 1 &&
      search_booleans(queue,
                      {job.views[first].data, job.views[second].data, result, job.depth.extent, true, false},
                      lines))
    return;
  dispatch_accumulator(core::accumulator_dtype(result.dtype), [&]<DType D>(Tag<D>) {
    (on_cpu(queue) ? run_on_cpu<Type<D>> : run_on_gpu<Type<D>>)(queue, job, std::move(lines));
  });
}

}  // namespace usmarray::kernels
