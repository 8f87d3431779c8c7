// How a GPU's group learns what the groups before it have found, without a second launch.
#pragma once

#include "kernels/kernel.hpp"

namespace usmarray::kernels {

/// A word of global memory through which groups talk. It is zero when the kernel starts.
using Signal = sycl::atomic_ref<std::uint64_t, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                sycl::access::address_space::global_space>;

/// Numbers the groups in the order in which they start. A group may wait for those with lower numbers, since
/// they are running or done. Groups that never wait need no `counter`. `shared` is in local memory.
USMARRAY_INLINE inline int64_t take_ticket(const WorkItem& item, std::uint64_t* counter, int64_t& shared) {
  if (item.is_leader())
    shared = counter ? static_cast<int64_t>(Signal{*counter}.fetch_add(1)) : item.group_id();
  item.barrier();
  return shared;
}

/// A value that one group posts and others wait for. Each word has 32 of its bits and a mark of its own, so
/// no fence is needed.
template <class T>
class Posted {
 public:
  USMARRAY_INLINE void post(T value) {
    Pieces pieces{};
    __builtin_memcpy(&pieces, &value, sizeof value);
    unroll<count>([&](auto k) USMARRAY_INLINE { Signal{words_[k]}.store(mark | pieces[k]); });
  }

  USMARRAY_INLINE T await() {
    Pieces pieces;
    for (std::uint64_t marks = 0; (marks & mark) == 0;) {
      marks = mark;
      unroll<count>([&](auto k) USMARRAY_INLINE {
        const std::uint64_t word = Signal{words_[k]}.load();
        marks &= word;
        pieces[k] = static_cast<std::uint32_t>(word);
      });
    }
    T value;
    __builtin_memcpy(&value, &pieces, sizeof value);
    return value;
  }

 private:
  static constexpr int count = ceil_div(sizeof(T), sizeof(std::uint32_t));
  static constexpr std::uint64_t mark = std::uint64_t{1} << 32;
  using Pieces = std::array<std::uint32_t, count>;

  std::uint64_t words_[count];
};

}  // namespace usmarray::kernels
