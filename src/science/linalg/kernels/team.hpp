// Launches a task for each matrix of a stack. A team of work-items works on a copy of the matrix, which is in
// local memory if it fits. On a CPU the team is one work-item, and on a GPU it grows with the matrix.
#pragma once

#include <bit>

#include "../../launch.hpp"

namespace usmarray::linalg::small {

using science::compiles_for_cpu;
using science::gpu_group_size;
using std::int64_t;

inline constexpr int gpu_lanes = 32;
inline constexpr int local_bytes = 32 << 10;
inline constexpr int groups_per_unit = 8;

/// All teams of a group take the same steps, since they share its barriers.
template <class T>
struct Team {
  sycl::group<1> group;
  T* elements;
  int columns;
  int rank;
  int size;

  T& operator()(int row, int column) const { return elements[row * columns + column]; }

  bool is_leader() const { return compiles_for_cpu || rank == 0; }

  USMARRAY_INLINE void barrier() const {
    if constexpr (!compiles_for_cpu) sycl::group_barrier(group);
  }

  /// Shares `step(row, column)` for a rectangle among the team, and ends with a barrier.
  USMARRAY_INLINE void for_each(int top, int bottom, int left, int right, auto step) const {
    const int lanes = compiles_for_cpu || right - left == 1 ? 1
                      : bottom - top == 1                   ? size
                                                            : std::min(size, +gpu_lanes);
    const int bits = sycl::ctz(lanes);
#pragma nounroll
    for (int row = top + (compiles_for_cpu ? 0 : rank >> bits); row < bottom;
         row += compiles_for_cpu ? 1 : size >> bits) {
#pragma nounroll
      for (int column = left + (rank & (lanes - 1)); column < right; column += lanes) step(row, column);
    }
    barrier();
  }
};

/// A Task has a number of `columns`, and `operator()(team, matrix, is_real)`. A team that has run out of
/// matrices repeats the last with `is_real` false, and must not store it.
template <class T, class Task>
struct ForEachMatrix {
  Task task;
  int64_t count;
  int64_t per_group;
  int team_size;
  int pitch;
  T* scratch;  ///< null if local memory serves
  sycl::local_accessor<T> local;

  [[USMARRAY_SCALAR_GROUP]] USMARRAY_INLINE void operator()(sycl::nd_item<1> item) const {
    const auto group = static_cast<int64_t>(item.get_group(0));
    const auto id = static_cast<int>(item.get_local_id(0));
    const int own = compiles_for_cpu ? 0 : id / team_size;
    const int teams = compiles_for_cpu ? 1 : gpu_group_size / team_size;
    T* elements = !compiles_for_cpu && scratch ? scratch + group * pitch : &local[own * pitch];
    const Team<T> team{item.get_group(), elements, task.columns, id - own * team_size, team_size};
    for (int64_t first = group * per_group; first < std::min((group + 1) * per_group, count); first += teams)
      task(team, std::min(first + own, count - 1), first + own < count);
  }
};

/// `make_task` is called once the memory of the arrays is ready.
template <class T>
void for_each_matrix(const Operation& op, std::vector<Array> touched, int rows, int columns,
                     const auto& make_task) {
  const auto ceil_div = [](int64_t n, int64_t d) { return (n + d - 1) / d; };
  const int64_t count = touched[0].shape()[0];
  const bool on_cpu = op.device().kind() == "cpu";
  const int group_size = on_cpu ? 1 : gpu_group_size;
  const int pitch = rows * columns | 1;  // so that neighbouring teams meet in no bank
  const int64_t bytes = int64_t{rows} * columns * int64_t{sizeof(T)};
  const auto filling = static_cast<unsigned>(ceil_div(bytes * group_size, local_bytes));
  const int team_size = std::min(static_cast<int>(std::bit_ceil(filling)), group_size);
  const int teams = group_size / team_size;

  constexpr int64_t cpu_group_elements = 1 << 12;
  const int64_t shares = ceil_div(count, int64_t{teams} * op.device().compute_units() * groups_per_unit);
  const int64_t per_group = on_cpu ? std::max(shares, cpu_group_elements / pitch) : shares * teams;
  const int64_t groups = ceil_div(count, per_group);
  const bool is_local = on_cpu || bytes <= local_bytes;
  if (!is_local)
    touched.push_back(
        empty({groups * pitch}, {.dtype = dtype_of<T>, .device = op.device(), .usm_type = UsmType::device}));

  enqueue(
      op, touched,
      [&](sycl::queue& queue) {
        const auto task = make_task();
        T* scratch = is_local ? nullptr : static_cast<T*>(touched.back().data_ptr());
        sycl::ext::oneapi::experimental::submit(queue, [&](sycl::handler& handler) {
          const sycl::local_accessor<T> local{static_cast<std::size_t>(is_local ? teams * pitch : 1),
                                              handler};
          handler.parallel_for(sycl::nd_range<1>{static_cast<std::size_t>(groups * group_size),
                                                 static_cast<std::size_t>(group_size)},
                               ForEachMatrix<T, std::decay_t<decltype(task)>>{
                                   task, count, per_group, team_size, pitch, scratch, local});
        });
      },
      count * pitch * rows);
}

}  // namespace usmarray::linalg::small
