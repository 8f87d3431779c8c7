// How the second library's kernels are written and launched.
//
// Intel's CPU compiler makes vectors of the work-items of a group, and not of loops. So a CPU's group is
// either one vector, or for code with long branches one work-item.
#pragma once

#include <usmarray/sycl.hpp>

#define USMARRAY_INLINE __attribute__((always_inline))

#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
#define USMARRAY_FOR_CPU true
#define USMARRAY_VECTOR_GROUP sycl::reqd_work_group_size(lanes), sycl::reqd_sub_group_size(lanes)
#else
#define USMARRAY_FOR_CPU false
#define USMARRAY_VECTOR_GROUP sycl::reqd_work_group_size(gpu_group_size)
#endif
#define USMARRAY_SCALAR_GROUP sycl::reqd_work_group_size(compiles_for_cpu ? 1 : gpu_group_size)

#pragma GCC visibility push(hidden)

namespace usmarray::science {

using std::int64_t;

inline constexpr bool compiles_for_cpu = USMARRAY_FOR_CPU;
inline constexpr int lanes = 16;
inline constexpr int gpu_group_size = 256;

/// Calls `f` with the constants 0 to N - 1.
template <int N>
USMARRAY_INLINE inline void unroll(auto f) {
  [&]<int... I>(std::integer_sequence<int, I...>)
      USMARRAY_INLINE { (f(std::integral_constant<int, I>{}), ...); }(std::make_integer_sequence<int, N>{});
}

/// A vector runs both sides of a branch for all its lanes, unless the condition is one of these.
USMARRAY_INLINE inline bool in_any_lane(bool condition) {
  if constexpr (!compiles_for_cpu) return condition;
  return sycl::any_of_group(sycl::ext::oneapi::this_work_item::get_sub_group(), condition);
}

/// The N elements that one work-item takes. They lie `lanes` apart, so that neighbouring work-items touch
/// neighbouring memory.
template <int N>
struct Batch {
  int64_t number;  ///< of the work-item
  int64_t first;   ///< the same for all lanes
  int64_t lane;
  int64_t count;  ///< of all elements

  /// Calls `f(k, index)` for those that exist.
  USMARRAY_INLINE void for_each(auto f) const {
    if (first + N * lanes <= count) {
      unroll<N>([&](auto k) USMARRAY_INLINE { f(k, first + k * lanes + lane); });
    } else {
      unroll<N>([&](auto k) USMARRAY_INLINE {
        if (first + k * lanes + lane < count) f(k, first + k * lanes + lane);
      });
    }
  }
};

/// An argument of an elementwise kernel, from `laid_out_as`.
template <class T>
class Parameter {
 public:
  Parameter(const Operand& operand) {
    if (const Array* x = operand.array()) {
      data_ = static_cast<const T*>(x->data_ptr());
      varies_ = x->size() > 1;
    } else if constexpr (std::integral<T>) {
      constant_ = std::visit(
          []<class V>(V value) {
            if constexpr (std::integral<V>) return static_cast<T>(value);
            return T{};
          },
          operand.scalar()->value());
    } else {
      constant_ = static_cast<T>(operand.scalar()->to_complex().real());
    }
  }

  USMARRAY_INLINE T operator[](int64_t index) const { return varies_ ? data_[index] : common(); }

  template <int N>
  USMARRAY_INLINE std::array<T, N> operator[](const Batch<N>& batch) const {
    std::array<T, N> values;
    const T filler = varies_ ? T{1} : common();
    unroll<N>([&](auto k) USMARRAY_INLINE { values[k] = filler; });
    if (varies_) batch.for_each([&](auto k, int64_t index) USMARRAY_INLINE { values[k] = data_[index]; });
    return values;
  }

 private:
  USMARRAY_INLINE T common() const { return data_ ? *data_ : constant_; }

  const T* data_ = nullptr;
  T constant_{};
  bool varies_ = false;
};

inline bool on_cpu(const Operation& op) { return op.device().kind() == "cpu"; }

inline std::vector<Array> arrays_among(std::initializer_list<Operand> operands) {
  std::vector<Array> arrays;
  for (const Operand& operand : operands) {
    if (operand.array()) arrays.push_back(*operand.array());
  }
  return arrays;
}

/// Queues `groups` groups of the kernel that `make(handler)` returns. It takes as long as a pass over so many
/// `elements`.
void launch(const Operation& op, std::initializer_list<Operand> touched, int64_t groups, int group_size,
            int64_t elements, const auto& make) {
  if (groups == 0) return;
  const sycl::nd_range<1> range{static_cast<std::size_t>(groups * group_size),
                                static_cast<std::size_t>(group_size)};
  const auto submit = [&](sycl::queue& queue) {
    sycl::ext::oneapi::experimental::submit(
        queue, [&](sycl::handler& handler) { handler.parallel_for(range, make(handler)); });
  };
  enqueue(op, arrays_among(touched), submit, elements);
}

template <class Body, int OnCpu, int OnGpu, int GpuRounds>
struct ForEachBatch {
  static constexpr int64_t cpu_group_items = 1 << 12;

  Body body;
  int64_t count;

  [[USMARRAY_VECTOR_GROUP]] USMARRAY_INLINE void operator()(sycl::nd_item<1> item) const {
    const auto id = static_cast<int64_t>(item.get_local_id(0));
    if constexpr (compiles_for_cpu) {
      const auto begin = static_cast<int64_t>(item.get_group(0)) * cpu_group_items;
      for (int64_t first = begin; first < begin + cpu_group_items && first * OnCpu < count; first += lanes)
        body(Batch<OnCpu>{first + id, first * OnCpu, id, count});
    } else {
      int64_t number = static_cast<int64_t>(item.get_group(0)) * gpu_group_size * GpuRounds + id;
#pragma nounroll
      for (int round = 0; round < GpuRounds; ++round, number += gpu_group_size)
        body(Batch<OnGpu>{number, (number & -lanes) * OnGpu, id & (lanes - 1), count});
    }
  }
};

/// Queues `body(batch)` for batches that cover `count` elements, as vector code on a CPU. A GPU's work-item
/// takes `GpuRounds` of them, which share its set-up.
template <int OnCpu, int OnGpu = OnCpu, int GpuRounds = 1, class Body>
void for_each_batch(const Operation& op, std::initializer_list<Operand> touched, int64_t count, Body body) {
  using Kernel = ForEachBatch<Body, OnCpu, OnGpu, GpuRounds>;
  const int64_t per_group = on_cpu(op) ? Kernel::cpu_group_items * OnCpu : gpu_group_size * OnGpu * GpuRounds;
  launch(op, touched, (count + per_group - 1) / per_group, on_cpu(op) ? lanes : gpu_group_size, count,
         [&](sycl::handler&) { return Kernel{body, count}; });
}

template <class Body>
struct ForEach {
  static constexpr int64_t cpu_group_items = 1 << 11;

  Body body;
  int64_t count;

  [[USMARRAY_SCALAR_GROUP]] USMARRAY_INLINE void operator()(sycl::nd_item<1> item) const {
    const auto id = static_cast<int64_t>(item.get_global_id(0));
    if constexpr (compiles_for_cpu) {
      const Body own = body;  // which no store can be thought to change
      for (int64_t i = id * cpu_group_items; i < std::min((id + 1) * cpu_group_items, count); ++i) own(i);
    } else if (id < count) {
      body(id);
    }
  }
};

/// Queues `body(0)` to `body(count - 1)`, as scalar code on a CPU. Each takes about `cost` times as long as
/// an addition.
template <class Body>
void for_each(const Operation& op, std::initializer_list<Operand> touched, int64_t count, int cost,
              Body body) {
  const int64_t per_group = on_cpu(op) ? ForEach<Body>::cpu_group_items : gpu_group_size;
  launch(op, touched, (count + per_group - 1) / per_group, on_cpu(op) ? 1 : gpu_group_size, count * cost,
         [&](sycl::handler&) { return ForEach<Body>{body, count}; });
}

template <class T>
T* data_of(const Array& x) {
  return static_cast<T*>(x.data_ptr());
}

}  // namespace usmarray::science

#pragma GCC visibility pop
