// The matrix product for GPUs.
#pragma once

#include "kernels/matmul/job.hpp"

namespace usmarray::kernels::products {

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
  struct PanelLoader {
    View view;
    int64_t step;
    int64_t panel_step;
    int outer;
    int inner;
    int outer_step;
    int inner_step;
    int extent;
    std::array<T, per_item> held;

    USMARRAY_INLINE PanelLoader(int rank, View factor, int64_t offset, int count, int64_t outer_stride,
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

    USMARRAY_INLINE void write_to(Panel& panel) const {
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

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& panels) const {
    const Block block = job.block(item.group_id(), height, width);
    const int rank = item.local_id();
    PanelLoader a{rank,       job.views[left],        block.offsets[left],
                  block.rows, job.rows.strides[left], job.depth.strides[left]};
    PanelLoader b{rank,          job.views[right],           block.offsets[right],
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
    int buffer = 0;
    for (int64_t done = 0; done < block.depth; buffer = 1 - buffer) {
      a.write_to(panels[buffer][0]);
      b.write_to(panels[buffer][1]);
      item.barrier();
      done += gpu::matmul_depth;
      if (done < block.depth) fetch(done);
      unroll<gpu::matmul_depth>([&](auto k) USMARRAY_INLINE {
        Quad from_a[square / quad];
        Quad from_b[square / quad];
        unroll<square / quad>([&](auto q) USMARRAY_INLINE {
          from_a[q] = panels[buffer][0][k][q * side + y];
          from_b[q] = panels[buffer][1][k][q * side + x];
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

}  // namespace usmarray::kernels::products
