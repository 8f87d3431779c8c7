// Inner products for CPUs. A task is a slice of some neighbouring lines, and vectors run either along each
// line or across the lines.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/inner/job.hpp"

namespace usmarray::kernels::inner {

struct CpuGrid {
  plan::Axis columns;  ///< the axis whose lines lie side by side
  int width;           ///< lines in a task
  bool along;
  int64_t tasks_per_slice;
  int64_t tasks;
  int64_t tasks_per_group;
};

/// In the loop over tasks: the first of a task's columns.
inline constexpr int column = 3;

/// Elements that are staged at a time.
inline constexpr int run_length = 1024;

template <class T>
struct CpuInner : ScalarCpuKernel {
  static constexpr int image = image_for<T>;

  // A vector holds the parts of complex numbers.
  using Part = typename reducers::RealOf<T>::type;
  static constexpr int parts = 32 / sizeof(Part);
  static constexpr int per_vector = 32 / sizeof(T);
  using Parts = Part __attribute__((ext_vector_type(parts)));

  USMARRAY_INLINE static Parts vector_at(const T* from) {
    return patches::load_vector<Part, parts>(reinterpret_cast<const std::byte*>(from));
  }

  USMARRAY_INLINE static T element(Parts vector, int k) {
    if constexpr (ComplexFloat<T>) {
      return {vector[2 * k], vector[2 * k + 1]};
    } else {
      return vector[k];
    }
  }

  /// `Job::times` for vectors. `sign` is -1 to conjugate `a`.
  USMARRAY_INLINE static Parts times(Parts a, Parts b, [[maybe_unused]] Part sign) {
    if constexpr (ComplexFloat<T>) {
      const auto gather = [&]<int... K>(std::integer_sequence<int, K...>, auto part)
                              USMARRAY_INLINE { return Parts{part(K)...}; };
      constexpr std::make_integer_sequence<int, parts> all;
      const Parts re = gather(all, [&](int k) USMARRAY_INLINE { return a[k & ~1]; });
      const Parts im = gather(all, [&](int k) USMARRAY_INLINE { return a[k | 1]; });
      const Parts swapped = gather(all, [&](int k) USMARRAY_INLINE { return b[k ^ 1]; });
      return re * b +
             im * gather(all, [&](int k) USMARRAY_INLINE { return k % 2 == 0 ? -sign : sign; }) * swapped;
    } else {
      return a * b;
    }
  }

  struct Stage {
    Job job;
    CpuGrid grid;
    alignas(64) T totals[run_length];
    alignas(64) T sums[run_length];
    alignas(64) T buffers[2][run_length];
    CastBuffer scratch;

    /// So many elements of a factor as a dense run, in place if they are one already.
    USMARRAY_INLINE const T* run(int operand, int64_t offset, int64_t stride, int count) {
      std::byte* from = job.views[operand].data + offset;
      const DType dtype = job.views[operand].dtype;
      if (holds<T>(dtype) && stride == sizeof(T)) return reinterpret_cast<const T*>(from);
      T* buffer = buffers[operand == first];
      load_patch<T>(reinterpret_cast<std::byte*>(buffer), count, {from, stride, 0}, dtype, count, 1, scratch);
      return buffer;
    }

    USMARRAY_INLINE Part sign() const { return job.conjugates_first ? Part(-1) : Part(1); }

    USMARRAY_INLINE T dot(const T* a, const T* b, int count) const {
      constexpr int chains = 4;
      const Part conjugation = sign();
      Parts chain[chains] = {};
      int i = 0;
      const auto add = [&](int k) USMARRAY_INLINE {
        chain[k] += times(vector_at(a + i), vector_at(b + i), conjugation);
        i += per_vector;
      };
#pragma nounroll
      while (i + chains * per_vector <= count) unroll<chains>(add);
#pragma nounroll
      while (i + per_vector <= count) add(0);
      const Parts all = (chain[0] + chain[1]) + (chain[2] + chain[3]);
      T total = combine_pairwise<reducers::Sum<T>, per_vector>(
          [&](int k) USMARRAY_INLINE { return element(all, k); });
#pragma nounroll
      for (; i < count; ++i) total = total + job.times(a[i], b[i]);
      return total;
    }

    [[gnu::noinline]] void add_along(Offsets at, int width, int count) {
      const T* shared = nullptr;
#pragma nounroll
      for (int i = 0; i < width; ++i) {
        const auto line = [&](int operand) USMARRAY_INLINE {
          return run(operand, at[operand] + i * grid.columns.strides[operand], job.depth.strides[operand],
                     count);
        };
        if (i == 0 || grid.columns.strides[second] != 0) shared = line(second);
        totals[i] = totals[i] + dot(line(first), shared, count);
      }
    }

    /// `to += a * b`, in whole vectors but for the rest of the row.
    USMARRAY_INLINE void add_row(T* to, int width, const T* a, auto b_vector, auto b_element) const {
      const Part conjugation = sign();
      int i = 0;
#pragma unroll 2
      for (; i + per_vector <= width; i += per_vector)
        patches::store_vector(reinterpret_cast<std::byte*>(to + i),
                              vector_at(to + i) + times(vector_at(a + i), b_vector(i), conjugation));
#pragma nounroll
      for (; i < width; ++i) to[i] = to[i] + job.times(a[i], b_element(i));
    }

    [[gnu::noinline]] void add_across(Offsets at, int width, int count) {
      std::fill_n(sums, width, T{});
#pragma nounroll
      for (int k = 0; k < count; ++k) {
        const auto row = [&](int operand, int length) USMARRAY_INLINE {
          return run(operand, at[operand] + k * job.depth.strides[operand], grid.columns.strides[operand],
                     length);
        };
        const T* a = row(first, width);
        if (grid.columns.strides[second] == 0) {
          const T* b = row(second, per_vector);
          add_row(sums, width, a, [all = vector_at(b)](int) { return all; }, [one = *b](int) { return one; });
        } else {
          const T* b = row(second, width);
          add_row(sums, width, a, [&](int i) { return vector_at(b + i); }, [&](int i) { return b[i]; });
        }
      }
#pragma unroll 4
      for (int i = 0; i < width; ++i) totals[i] = totals[i] + sums[i];
    }

    [[gnu::noinline]] void compute(int64_t task) {
      const int64_t slice = task / grid.tasks_per_slice;
      const Offsets line = job.lines(task % grid.tasks_per_slice);
      const int width = static_cast<int>(std::min<int64_t>(grid.width, grid.columns.extent - line[column]));
      const int step = grid.along ? run_length : plan::max_additions;
      const int64_t end = std::min((slice + 1) * job.slice_length, job.depth.extent);
      std::fill_n(totals, width, T{});
      for (int64_t done = slice * job.slice_length; done < end; done += step) {
        Offsets at = line;
        unroll<3>([&](auto operand) USMARRAY_INLINE { at[operand] += done * job.depth.strides[operand]; });
        const int count = static_cast<int>(std::min<int64_t>(step, end - done));
        grid.along ? add_along(at, width, count) : add_across(at, width, count);
      }
      const View to = job.views[output];
      const int64_t spacing = grid.columns.strides[output];
      if (holds<T>(to.dtype) && !job.conjugates_output) {
        return patches::copy<sizeof(T)>({to.data + line[output] + slice * job.slice_stride, spacing, 0},
                                        {reinterpret_cast<std::byte*>(totals), sizeof(T), 0}, width, 1);
      }
#pragma nounroll
      for (int i = 0; i < width; ++i) job.put(line[output] + i * spacing, slice, totals[i]);
    }
  };

  Job job;
  CpuGrid grid;

  using Local = Stage;

  void operator()(const WorkItem& item, Local& stage) const {
    stage.job = job;
    stage.grid = grid;
    const int64_t begin = item.group_id() * grid.tasks_per_group;
    for (int64_t task = begin; task < std::min(begin + grid.tasks_per_group, grid.tasks); ++task)
      stage.compute(task);
  }
};

}  // namespace usmarray::kernels::inner
