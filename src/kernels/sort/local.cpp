// Short lines. Keys are sorted together with their positions, which makes any algorithm stable.
#include <numeric>

#include "kernels/cpu_tiles.hpp"
#include "kernels/sort/pass.hpp"

namespace usmarray::kernels {
namespace {

constexpr int capacity = plan::max_local_sort;

template <class Bits>
struct Entries {
  Bits keys[capacity];
  std::uint16_t positions[capacity];
};

template <class Bits>
struct LocalJob {
  Sort sort;
  Keys<Bits> keys;

  USMARRAY_INLINE Bits element(int64_t line, int position) const {
    return reinterpret_cast<const Bits*>(sort.input.data)[line * sort.length + position];
  }

  USMARRAY_INLINE void place(int64_t line, int rank, int position) const {
    if (sort.sorted)
      reinterpret_cast<Bits*>(sort.sorted)[line * sort.length + rank] = element(line, position);
    if (sort.positions) sort.positions[line * sort.length + rank] = position;
  }
};

/// A bitonic network over lines padded to 2^line_bits, as many as fill the local memory.
template <class Bits>
struct GpuLocalSort : GpuKernel {
  LocalJob<Bits> job;
  int line_bits;

  using Local = Entries<Bits>;

  void operator()(const WorkItem& item, Local& entries) const {
    auto& [keys, positions] = entries;
    const int padded = 1 << line_bits;
    const auto line_of = [&](int slot) { return (item.group_id() * capacity + slot) >> line_bits; };
    const auto exists = [&](int slot) {
      return line_of(slot) < job.sort.lines && (slot & (padded - 1)) < job.sort.length;
    };

    for (int slot = item.local_id(); slot < capacity; slot += gpu::group_size) {
      positions[slot] = slot & (padded - 1);
      keys[slot] = exists(slot) ? job.keys(job.element(line_of(slot), positions[slot])) : Keys<Bits>::all;
    }
    // Each merge first compares mirrored slots, so that every run is ascending.
    for (int run = 1; run < padded; run *= 2) {
      for (int distance = run; distance > 0; distance /= 2) {
        item.barrier();
        for (int pair = item.local_id(); pair < capacity / 2; pair += gpu::group_size) {
          const int low = 2 * pair - (pair & (distance - 1));
          const int high = low ^ (distance == run ? 2 * run - 1 : distance);
          if (keys[high] < keys[low] || (keys[high] == keys[low] && positions[high] < positions[low])) {
            std::swap(keys[low], keys[high]);
            std::swap(positions[low], positions[high]);
          }
        }
      }
    }
    item.barrier();
    for (int slot = item.local_id(); slot < capacity; slot += gpu::group_size) {
      if (exists(slot)) job.place(line_of(slot), slot & (padded - 1), positions[slot]);
    }
  }
};

/// Takes the quickest of a radix sort by the digits that differ within a line, a merge sort, and counting for
/// each key those that come before it.
template <class Bits>
struct CpuLocalSort : ScalarCpuKernel {
  static constexpr int width = 32 / sizeof(Bits);
  using Rank = std::make_signed_t<Bits>;

  LocalJob<Bits> job;
  int64_t lines_per_group;

  /// It has no branch on the keys.
  USMARRAY_INLINE static void merge(const Entries<Bits>& from, Entries<Bits>& to, int begin, int middle,
                                    int end) {
    int left = begin;
    int right = middle;
    const auto take = [&](int slot, int source) USMARRAY_INLINE {
      to.keys[slot] = from.keys[source];
      to.positions[slot] = from.positions[source];
    };
    int slot = begin;
    for (; left < middle && right < end; ++slot) {
      const int from_right = from.keys[right] < from.keys[left];
      take(slot, left + ((right - left) & -from_right));
      left += 1 - from_right;
      right += from_right;
    }
    for (int source = left < middle ? left : right; slot < end; ++slot, ++source) take(slot, source);
  }

  [[gnu::noinline]] static void move_by_digit(const Entries<Bits>& from, Entries<Bits>& to, int length,
                                              int which) {
    std::array<std::uint16_t, radix> next{};
    for (int i = 0; i < length; ++i) ++next[Pass<Bits>::digit_of(from.keys[i], which)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint16_t{0});
    for (int i = 0; i < length; ++i) {
      const int slot = next[Pass<Bits>::digit_of(from.keys[i], which)]++;
      to.keys[slot] = from.keys[i];
      to.positions[slot] = from.positions[i];
    }
  }

  /// Writes only the positions. The lanes past the end of the line read stale keys, and are not used.
  [[gnu::noinline]] static void place_by_rank(const Entries<Bits>& from, Entries<Bits>& to, int length) {
    Vector<Rank, width> numbers;
    unroll<width>([&](int k) USMARRAY_INLINE { numbers[k] = k; });
    for (int first = 0; first < length; first += width, numbers += Rank{width}) {
      const auto own =
          patches::load_vector<Bits, width>(reinterpret_cast<const std::byte*>(from.keys + first));
      const int end = std::min(first + width, length);
      Vector<Rank, width> ranks = 0;
      for (int i = 0; i < first; ++i) ranks -= from.keys[i] <= own;
      for (int i = first; i < end; ++i) ranks -= Rank(i) < numbers ? from.keys[i] <= own : from.keys[i] < own;
      for (int i = end; i < length; ++i) ranks -= from.keys[i] < own;
      for (int i = first; i < end; ++i) to.positions[ranks[i - first]] = i;
    }
  }

  using Local = Entries<Bits>[2];

  /// Sorts the first buffer, and returns the one that then has the sorted positions.
  [[gnu::noinline]] static int sort(Local& buffers, int length) {
    Bits differences = 0;
    for (int i = 0; i < length; ++i) differences |= buffers[0].keys[i] ^ buffers[0].keys[0];
    const auto differs = [&](int which) { return Pass<Bits>::digit_of(differences, which) != 0; };
    int passes = 0;
    for (int which = 0; which < Pass<Bits>::digits; ++which) passes += differs(which);

    // The times, in steps of a pass without its scan.
    const int merging = 2 * length * plan::ceil_log2(length);
    const int ranking = std::in_range<Rank>(length) ? length * length / (2 * width) + length : merging;
    int current = 0;
    if (passes * (length + radix / 3) < std::min(merging, ranking)) {
      for (int which = 0; which < Pass<Bits>::digits; ++which) {
        if (!differs(which)) continue;
        move_by_digit(buffers[current], buffers[1 - current], length, which);
        current = 1 - current;
      }
      return current;
    }
    if (ranking < merging) {
      place_by_rank(buffers[0], buffers[1], length);
      return 1;
    }
    for (int run = 1; run < length; run *= 2, current = 1 - current) {
      for (int begin = 0; begin < length; begin += 2 * run)
        merge(buffers[current], buffers[1 - current], begin, std::min(begin + run, length),
              std::min(begin + 2 * run, length));
    }
    return current;
  }

  void operator()(const WorkItem& item, Local& buffers) const {
    const int length = static_cast<int>(job.sort.length);
    const int64_t first = item.group_id() * lines_per_group;
    for (int64_t line = first; line < std::min(first + lines_per_group, job.sort.lines); ++line) {
      for (int i = 0; i < length; ++i) {
        buffers[0].keys[i] = job.keys(job.element(line, i));
        buffers[0].positions[i] = i;
      }
      const int current = sort(buffers, length);
      for (int rank = 0; rank < length; ++rank) job.place(line, rank, buffers[current].positions[rank]);
    }
  }
};

}  // namespace

void sort_locally(runtime::Queue& queue, const Sort& sort) {
  dispatch_bits(sort.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    const LocalJob<Bits> job{sort, {sort.input.dtype, sort.descending}};
    if (on_cpu(queue)) {
      const int64_t per_group = 2 * capacity / sort.length;
      launch(queue, ceil_div(sort.lines, per_group), CpuLocalSort<Bits>{{}, job, per_group});
    } else {
      const int line_bits = plan::ceil_log2(sort.length);
      launch(queue, ceil_div(sort.lines << line_bits, capacity), GpuLocalSort<Bits>{{}, job, line_bits});
    }
  });
}

}  // namespace usmarray::kernels
