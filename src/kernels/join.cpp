#include "kernels/join.hpp"

#include <algorithm>

#include "kernels/cpu_tiles.hpp"
#include "kernels/indexer.hpp"

namespace usmarray::kernels {
namespace {

struct Join {
  Patch to;
  int height;
  const Piece* pieces;
  int64_t count;
};

template <class T>
struct CpuJoin : ScalarCpuKernel {
  Join job;
  int64_t per_group;

  void operator()(const WorkItem& item) const {
    const int64_t end = std::min((item.group_id() + 1) * per_group, job.count);
    for (int64_t i = item.group_id() * per_group; i < end; ++i) {
      const Piece piece = job.pieces[i];
      patches::copy<sizeof(T)>({job.to.at(piece.start, 0), job.to.x_stride, job.to.y_stride},
                               {piece.data, piece.x_stride, piece.y_stride}, static_cast<int>(piece.width),
                               job.height);
    }
  }
};

/// Each piece has as many groups as the largest needs.
template <class T>
struct GpuJoin : GpuKernel {
  Join job;
  plan::Divider groups_per_piece;

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const auto [number, part] = divide(item.group_id(), groups_per_piece);
    const Piece piece = job.pieces[number];
    const auto width = static_cast<unsigned>(piece.width);
    const auto for_each_element = [&](auto visit) USMARRAY_INLINE {
      unroll<gpu::batch>([&](int k) USMARRAY_INLINE {
        const auto i = static_cast<unsigned>((part * gpu::batch + k) * gpu::group_size + item.local_id());
        if (i < width * job.height) visit(k, i % width, i / width);
      });
    };
    std::array<T, gpu::batch> elements;
    for_each_element([&](int k, int64_t x, int64_t y) USMARRAY_INLINE {
      elements[k] = at<T>(piece.data + x * piece.x_stride + y * piece.y_stride);
    });
    for_each_element([&](int k, int64_t x, int64_t y)
                         USMARRAY_INLINE { at<T>(job.to.at(piece.start + x, y)) = elements[k]; });
  }
};

}  // namespace

void join(runtime::Queue& queue, View to, int64_t width, int64_t height, std::span<const Piece> pieces) {
  const int64_t size = itemsize(to.dtype);
  const int64_t largest = std::ranges::max(pieces, {}, &Piece::width).width * height;
  const runtime::Block table = upload_table(queue, std::as_bytes(pieces));
  const Join job{
      {to.data, size, width * size}, static_cast<int>(height), table.as<Piece>(), std::ssize(pieces)};
  dispatch_by_size(to.dtype, [&]<DType D>(Tag<D>) {
    if (on_cpu(queue)) {
      const int64_t per_group = ceil_div(cpu::group_elements, largest);
      return launch(queue, ceil_div(job.count, per_group), CpuJoin<Type<D>>{{}, job, per_group});
    }
    const int64_t groups = ceil_div(largest, gpu::batch * gpu::group_size);
    launch(queue, job.count * groups, GpuJoin<Type<D>>{{}, job, plan::Divider::by(groups)});
  });
}

}  // namespace usmarray::kernels
