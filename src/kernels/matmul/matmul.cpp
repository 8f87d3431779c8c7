#include "kernels/matmul/matmul.hpp"

#include "kernels/matmul/cpu.hpp"
#include "kernels/matmul/gpu.hpp"
#include "kernels/reduce/reduce.hpp"

namespace usmarray::kernels {
namespace {

using namespace products;

/// When the product has too few blocks to fill the device, the depth is cut into slices that run as
/// one more batch axis, and their products are summed. Those take no more room than the factors.
template <class Kernel>
void multiply(runtime::Queue& queue, Matmul m, DType compute, int groups_per_unit) {
  const int64_t row_blocks = ceil_div(m.rows.extent, Kernel::height);
  const int64_t column_blocks = ceil_div(m.columns.extent, Kernel::width);
  const int64_t blocks = row_blocks * column_blocks * plan::size(m.batch);
  const int64_t most = m.depth.extent / m.rows.extent + m.depth.extent / m.columns.extent;
  const int64_t wanted =
      std::max<int64_t>(std::min(queue.hardware().compute_units * groups_per_unit / blocks, most), 1);
  // Sums of 32-bit integers would come back in 64 bits.
  const int64_t slice_depth = compute == uint32
                                  ? m.depth.extent
                                  : plan::round_up(ceil_div(m.depth.extent, wanted), plan::min_matmul_slice);
  const int64_t slices = ceil_div(m.depth.extent, slice_depth);

  runtime::Block partial;
  Reduction total{Reducer::sum, compute, {}, m.product, {}, {}};
  if (slices > 1) {
    int64_t stride = itemsize(compute);
    const auto redirect = [&](plan::Axis& axis) {
      total.kept.push_back({axis.extent, {stride, std::exchange(axis.strides[product], stride)}});
      stride *= axis.extent;
    };
    redirect(m.columns);
    redirect(m.rows);
    std::ranges::for_each(m.batch, redirect);
    partial = queue.allocate(stride * slices);
    m.product = total.input = {partial.data(), compute};
    total.kept = plan::simplify(std::move(total.kept));
    total.reduced = {{slices, {stride}}};
    m.batch.push_back(plan::pieces(m.depth, slice_depth));
    m.batch.back().strides[product] = stride;
    m.batch.back().strides[depth_start] = slice_depth;
  }

  const LoopIndexer batch{queue, m.batch};
  launch(queue, blocks * slices,
         Kernel{{},
                {{m.product, m.left, m.right},
                 m.rows,
                 m.columns,
                 m.depth,
                 slice_depth,
                 batch,
                 plan::Divider::by(row_blocks),
                 plan::Divider::by(column_blocks)}});
  if (slices > 1) reduce(queue, std::move(total));
}

}  // namespace

void matmul(runtime::Queue& queue, Matmul matmul) {
  dispatch<uint32, uint64, float32, float64, complex64, complex128>(
      core::modular_dtype(matmul.product.dtype), [&]<DType D>(Tag<D>) {
        if (on_cpu(queue)) return multiply<CpuMatmul<Type<D>>>(queue, std::move(matmul), D, 2);
        multiply<GpuMatmul<Type<D>>>(queue, std::move(matmul), D, 4);
      });
}

}  // namespace usmarray::kernels
