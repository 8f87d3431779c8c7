#include "kernels/matmul.hpp"

#include "kernels/cpu_tiles.hpp"
#include "kernels/functors/complex.hpp"
#include "kernels/indexer.hpp"
#include "kernels/reduce.hpp"

namespace usmarray::kernels {
namespace {

constexpr int product = 0;
constexpr int left = 1;
constexpr int right = 2;
/// In the loop over batches: where a slice of the depth starts.
constexpr int depth_start = 3;

template <class T>
USMARRAY_INLINE inline T multiply_add(T a, T b, T c) {
  if constexpr (std::floating_point<T>) {
    return sycl::fma(a, b, c);
  } else if constexpr (ComplexFloat<T>) {
    return {sycl::fma(a.re, b.re, sycl::fma(-a.im, b.im, c.re)),
            sycl::fma(a.re, b.im, sycl::fma(a.im, b.re, c.im))};
  } else {
    return a * b + c;
  }
}

/// The part of a product that one group computes.
struct Block {
  Offsets offsets;
  int rows;
  int columns;
  int64_t depth;
};

struct MatmulJob {
  std::array<View, 3> views;
  plan::Axis rows;
  plan::Axis columns;
  plan::Axis depth;
  int64_t slice_depth;
  Indexer batch;
  plan::Divider row_blocks;
  plan::Divider column_blocks;

  USMARRAY_INLINE Block block(int64_t number, int height, int width) const {
    const Division by_column = divide(number, column_blocks);
    const Division by_row = divide(by_column.quotient, row_blocks);
    const int64_t row = by_row.remainder * height;
    const int64_t column = by_column.remainder * width;
    Offsets offsets = batch(by_row.quotient);
    unroll<3>([&](auto i)
                  USMARRAY_INLINE { offsets[i] += row * rows.strides[i] + column * columns.strides[i]; });
    return {offsets, static_cast<int>(std::min<int64_t>(height, rows.extent - row)),
            static_cast<int>(std::min<int64_t>(width, columns.extent - column)),
            std::min(slice_depth, depth.extent - offsets[depth_start])};
  }
};

/// 16 x 16 work-items each keep a square of the product in registers. Panels of the factors pass through
/// local memory, and the next is loaded while the current one is multiplied.
template <class T>
struct GpuMatmul : GpuKernel {
  static constexpr int resident = sizeof(T) < 16 ? 2 : 1;
  static constexpr int side = 16;
  static constexpr int quad = gpu::pack_bytes / sizeof(T);
  static constexpr int square = sizeof(T) == 4 ? 8 : 4;
  static constexpr int height = side * square;
  static constexpr int width = height;
  static constexpr int per_item = height * gpu::matmul_depth / gpu::group_size;

  struct alignas(gpu::pack_bytes) Quad {
    T items[quad];
  };
  /// The extra quad spreads a column of the panel over the banks.
  using Panel = Quad[gpu::matmul_depth][height / quad + 1];

  /// One work-item's share of moving a factor's panels, laid along whichever axis is faster in memory.
  struct Feeder {
    View view;
    int64_t step;
    int64_t panel_step;
    int outer;
    int inner;
    int outer_step;
    int inner_step;
    int extent;
    std::array<T, per_item> held;

    USMARRAY_INLINE Feeder(int rank, View factor, int64_t offset, int count, int64_t outer_stride,
                           int64_t depth_stride)
        : panel_step{gpu::matmul_depth * depth_stride}, extent{count} {
      const bool along_depth = std::abs(depth_stride) < std::abs(outer_stride);
      outer = along_depth ? rank / gpu::matmul_depth : rank % height;
      inner = along_depth ? rank % gpu::matmul_depth : rank / height;
      outer_step = along_depth ? gpu::group_size / gpu::matmul_depth : 0;
      inner_step = along_depth ? 0 : gpu::group_size / height;
      step = outer_step * outer_stride + inner_step * depth_stride;
      view = {factor.data + offset + outer * outer_stride + inner * depth_stride, factor.dtype};
    }

    USMARRAY_INLINE void fetch(int depth_left) {
      with_factor_type(view.dtype, [&]<class S>(std::type_identity<S>) USMARRAY_INLINE {
        unroll<per_item>([&](auto k) USMARRAY_INLINE {
          const bool exists = outer + k * outer_step < extent && inner + k * inner_step < depth_left;
          held[k] = exists ? convert<T>(read<S>(view.data + k * step)) : T{};
        });
      });
      view.data += panel_step;
    }

    USMARRAY_INLINE void deliver(Panel& panel) const {
      unroll<per_item>([&](auto k) USMARRAY_INLINE {
        reinterpret_cast<T*>(panel[inner + k * inner_step])[outer + k * outer_step] = held[k];
      });
    }
  };

  template <class F>
  USMARRAY_INLINE static void with_factor_type(DType dtype, F f) {
    if constexpr (std::same_as<T, float>) {
      if (dtype == float16) return f(std::type_identity<core::Float16>{});
      if (dtype == bfloat16) return f(std::type_identity<core::BFloat16>{});
    }
    f(std::type_identity<T>{});
  }

  MatmulJob job;

  using Local = Panel[2][2];

  USMARRAY_INLINE void operator()(const Group& group, Local& panels) const {
    const Block block = job.block(group.id(), height, width);
    const int rank = group.rank();
    Feeder a{rank,       job.views[left],        block.offsets[left],
             block.rows, job.rows.strides[left], job.depth.strides[left]};
    Feeder b{rank,          job.views[right],           block.offsets[right],
             block.columns, job.columns.strides[right], job.depth.strides[right]};
    const auto fetch = [&](int64_t done) USMARRAY_INLINE {
      const int depth_left = static_cast<int>(std::min<int64_t>(block.depth - done, gpu::matmul_depth));
      a.fetch(depth_left);
      b.fetch(depth_left);
    };

    // A work-item's rows and columns come in quads that lie `side` quads apart.
    // A sub-group covers 4 x 8 of them, so that it reads no more of a panel than the banks give at once.
    const int y = rank / 64 * 4 + rank % 4;
    const int x = rank / 4 % side;
    T sums[square][square] = {};
    fetch(0);
    int turn = 0;
    for (int64_t done = 0; done < block.depth; turn = 1 - turn) {
      a.deliver(panels[turn][0]);
      b.deliver(panels[turn][1]);
      group.barrier();
      done += gpu::matmul_depth;
      if (done < block.depth) fetch(done);
      unroll<gpu::matmul_depth>([&](auto k) USMARRAY_INLINE {
        Quad from_a[square / quad];
        Quad from_b[square / quad];
        unroll<square / quad>([&](auto q) USMARRAY_INLINE {
          from_a[q] = panels[turn][0][k][q * side + y];
          from_b[q] = panels[turn][1][k][q * side + x];
        });
        unroll<square * square>([&](auto n) USMARRAY_INLINE {
          constexpr int i = n / square;
          constexpr int j = n % square;
          sums[i][j] =
              multiply_add(from_a[i / quad].items[i % quad], from_b[j / quad].items[j % quad], sums[i][j]);
        });
      });
    }

    unroll<square * square>([&](auto n) USMARRAY_INLINE {
      constexpr int i = n / square;
      constexpr int j = n % square;
      const int row = (i / quad * side + y) * quad + i % quad;
      const int column = (j / quad * side + x) * quad + j % quad;
      if (row >= block.rows || column >= block.columns) return;
      store(job.views[product],
            block.offsets[product] + row * job.rows.strides[product] + column * job.columns.strides[product],
            sums[i][j]);
    });
  }
};

/// The lanes are 16 columns, and each keeps as many rows of the product as fill the vector registers.
template <class T>
struct CpuMatmul : CpuKernel {
  static constexpr int image = image_for<T>;
  static constexpr int strip = sizeof(T) == 4 ? 6 : sizeof(T) == 8 ? 3 : 1;
  static constexpr int height = cpu::matmul_rows;
  static constexpr int width = cpu::matmul_row_bytes / sizeof(T);
  static constexpr int depth = cpu::matmul_row_bytes / sizeof(T);
  static constexpr int pitch =
      depth + 64 / sizeof(T);  ///< which spreads a strip's rows over the cache's sets

  struct Stage {
    MatmulJob job;
    Block block;
    alignas(64) T sums[height][width];
    alignas(64) T from_left[height][pitch];
    alignas(64) T from_right[depth][cpu::lanes];
    CastBuffer scratch;

    static std::byte* bytes(void* buffer) { return static_cast<std::byte*>(buffer); }

    std::byte* origin(int operand, int64_t done) const {
      return job.views[operand].data + block.offsets[operand] + done * job.depth.strides[operand];
    }

    [[gnu::noinline]] void begin(int64_t number) { block = job.block(number, height, width); }

    [[gnu::noinline]] void pack_left(int64_t done, int count) {
      constexpr int band = cpu::tile_bytes / cpu::matmul_row_bytes;
      const Patch patch{origin(left, done), job.depth.strides[left], job.rows.strides[left]};
      for (int row = 0; row < block.rows; row += band) {
        load_patch<T>(bytes(from_left[row]), pitch, {patch.at(0, row), patch.x_stride, patch.y_stride},
                      job.views[left].dtype, count, std::min(band, block.rows - row), scratch);
      }
    }

    [[gnu::noinline]] void pack_right(int64_t done, int count, int column) {
      const int64_t step = job.columns.strides[right];
      load_patch<T>(bytes(from_right), cpu::lanes,
                    {origin(right, done) + column * step, step, job.depth.strides[right]},
                    job.views[right].dtype, std::min(cpu::lanes, block.columns - column), count, scratch);
    }

    [[gnu::noinline]] void write() {
      const Patch patch{origin(product, 0), job.columns.strides[product], job.rows.strides[product]};
      for (int row = 0; row < block.rows; ++row) {
        store_patch<T>({patch.at(0, row), patch.x_stride, 0}, job.views[product].dtype, bytes(sums[row]),
                       block.columns, 1, false);
      }
    }
  };

  MatmulJob job;

  using Local = Stage;

  void operator()(const Group& group, Local& stage) const {
    const int64_t lane = group.lane();
    group.once([&] {
      stage.job = job;
      stage.begin(group.id());
    });
    // Read from local memory, it is known to be the same in every lane, and the loops need no masks.
    const Block block = stage.block;
    for (int64_t done = 0; done < block.depth; done += depth) {
      const int count = static_cast<int>(std::min<int64_t>(depth, block.depth - done));
      group.once([&] { stage.pack_left(done, count); });
      for (int64_t column = 0; column < block.columns; column += cpu::lanes) {
        group.once([&] { stage.pack_right(done, count, static_cast<int>(column)); });
        for (int64_t row = 0; row < block.rows; row += strip) {
          std::array<T, strip> sums{};
          for (int64_t k = 0; k < count; ++k) {
            const T b = stage.from_right[k][lane];
            unroll<strip>([&](auto i) USMARRAY_INLINE {
              sums[i] = multiply_add(stage.from_left[row + i][k], b, sums[i]);
            });
          }
          unroll<strip>([&](auto i) USMARRAY_INLINE {
            T& total = stage.sums[row + i][column + lane];
            total = done == 0 ? sums[i] : total + sums[i];
          });
        }
      }
    }
    group.once([&] { stage.write(); });
  }
};

/// When the product has too few blocks to fill the device, the depth is cut into slices that run as
/// one more batch axis, and their products are summed.
template <class Kernel>
void multiply(runtime::Queue& queue, Matmul m, DType compute, int groups_per_unit) {
  const int64_t row_blocks = ceil_div(m.rows.extent, Kernel::height);
  const int64_t column_blocks = ceil_div(m.columns.extent, Kernel::width);
  const int64_t blocks = row_blocks * column_blocks * plan::size(m.batch);
  const int64_t wanted = std::max<int64_t>(queue.hardware().compute_units * groups_per_unit / blocks, 1);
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
