// The matrix product for CPUs.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/matmul/job.hpp"

namespace usmarray::kernels::products {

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
      for (int row = 0; row < block.rows; row += band)
        load_patch<T>(bytes(from_left[row]), pitch, {patch.at(0, row), patch.x_stride, patch.y_stride},
                      job.views[left].dtype, count, std::min(band, block.rows - row), scratch);
    }

    [[gnu::noinline]] void pack_right(int64_t done, int count, int column) {
      const int64_t step = job.columns.strides[right];
      load_patch<T>(bytes(from_right), cpu::lanes,
                    {origin(right, done) + column * step, step, job.depth.strides[right]},
                    job.views[right].dtype, std::min(cpu::lanes, block.columns - column), count, scratch);
    }

    [[gnu::noinline]] void write() {
      const Patch patch{origin(product, 0), job.columns.strides[product], job.rows.strides[product]};
      for (int row = 0; row < block.rows; ++row)
        store_patch<T>({patch.at(0, row), patch.x_stride, 0}, job.views[product].dtype, bytes(sums[row]),
                       block.columns, 1, false);
    }
  };

  MatmulJob job;

  using Local = Stage;

  void operator()(const WorkItem& item, Local& stage) const {
    const int64_t lane = item.lane();
    item.once([&] {
      stage.job = job;
      stage.begin(item.group_id());
    });
    // Read from local memory, it is known to be the same in every lane, and the loops need no masks.
    const Block block = stage.block;
    for (int64_t done = 0; done < block.depth; done += depth) {
      const int count = static_cast<int>(std::min<int64_t>(depth, block.depth - done));
      item.once([&] { stage.pack_left(done, count); });
      for (int64_t column = 0; column < block.columns; column += cpu::lanes) {
        item.once([&] { stage.pack_right(done, count, static_cast<int>(column)); });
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
    item.once([&] { stage.write(); });
  }
};

}  // namespace usmarray::kernels::products
