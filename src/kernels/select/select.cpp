// Radix selection. Each pass counts the next digit of the keys that agree with the result so far, and so
// learns that digit. A chunk without such keys is not read again, so the last passes are nearly free.
#include "kernels/select/select.hpp"

#include "kernels/cpu_tiles.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

constexpr int gpu_digit_bits = 8;
constexpr int cpu_digit_bits = 12;
constexpr int cpu_chunks_per_group = 32;

/// The keys that are still in question are those from `low` on whose higher digits are the same. `rank`
/// counts among them.
struct Candidates {
  std::uint64_t low;
  int64_t rank;
};

struct Counts {
  int64_t before;
  int64_t equal;  ///< while the search goes on, those in question
};

template <class Bits>
struct Pass {
  Selection job;
  Keys<Bits> keys;
  int64_t chunks;
  Candidates* searches;
  int64_t* histograms;
  int digits;
  int shift;
  Bits span;  ///< from the lowest key in question to the highest; 0 in the last pass, which only counts

  USMARRAY_INLINE bool is_first() const { return span == Keys<Bits>::all; }
  USMARRAY_INLINE Bits low(int64_t search) const {
    return is_first() ? 0 : static_cast<Bits>(searches[search].low);
  }
  USMARRAY_INLINE Counts& counts(int64_t search, int64_t chunk) const {
    return reinterpret_cast<Counts*>(job.counts)[search * chunks + chunk];
  }
  USMARRAY_INLINE int size(int64_t chunk) const {
    return static_cast<int>(std::min(+selection_chunk, job.length - chunk * selection_chunk));
  }

  USMARRAY_INLINE const Bits* elements(int64_t search, int64_t chunk) const {
    return reinterpret_cast<const Bits*>(job.input.data) + search / job.ranks_per_line * job.length +
           chunk * selection_chunk;
  }
};

template <class Bits>
struct GpuCountDigits : GpuKernel {
  static_assert(1 << gpu_digit_bits == gpu::group_size);

  Pass<Bits> pass;

  using Local = int[gpu::group_size];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& histogram) const {
    const int64_t search = item.group_id() / pass.chunks;
    const int64_t chunk = item.group_id() % pass.chunks;
    Counts& counts = pass.counts(search, chunk);
    if (!pass.is_first() && counts.equal == 0) return;
    const int rank = item.local_id();
    histogram[rank] = 0;
    item.barrier();
    const Bits* elements = pass.elements(search, chunk);
    const Bits low = pass.low(search);
    const int size = pass.size(chunk);
    constexpr int batch = selection_chunk / gpu::group_size;
    std::array<Bits, batch> held;
    unroll<batch>(
        [&](auto k) USMARRAY_INLINE { held[k] = elements[std::min(k * gpu::group_size + rank, size - 1)]; });
    int both = 0;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      if (k * gpu::group_size + rank >= size) return;
      const Bits key = pass.keys(held[k]);
      const Bits above = key - low;
      both += key < low ? 1 : above <= pass.span ? 1 << 16 : 0;
      if (key >= low && above <= pass.span)
        ++Atomic<int, sycl::memory_scope::work_group>{histogram[above >> pass.shift]};
    });
    both = sycl::reduce_over_group(item.work_group(), both, sycl::plus<>{});
    item.barrier();
    if (item.is_leader()) counts = {both & 0xFFFF, both >> 16};
    if (histogram[rank] != 0)
      Atomic<int64_t>{pass.histograms[search * pass.digits + rank]} += histogram[rank];
  }
};

constexpr int width = 16;

/// Calls `f` with the position, the elements and their number for each vector. The last is filled up with
/// zeros.
template <class Bits>
USMARRAY_INLINE inline void in_vectors(const Bits* elements, int size, auto f) {
  const auto load = [](const Bits* from) USMARRAY_INLINE {
    return patches::load_vector<Bits, width>(reinterpret_cast<const std::byte*>(from));
  };
  int i = 0;
  for (; i + width <= size; i += width) f(i, load(elements + i), width);
  if (i == size) return;
  std::array<Bits, width> rest{};
  std::copy(elements + i, elements + size, rest.begin());
  f(i, load(rest.data()), size - i);
}

/// Calls `f` with each position of a chunk, and with that modulo 4. This leaves the memory idle, so the next
/// chunk is fetched meanwhile.
template <class Bits>
USMARRAY_INLINE inline void in_scalars(const Bits* elements, int size, auto f) {
  constexpr int block = 64;
  int64_t i = 0;
  while (i + block <= size) {
    prefetch(elements + size + i, block);
#pragma nounroll
    for (const int64_t end = i + block; i < end; i += 4)
      unroll<4>([&](int k) USMARRAY_INLINE { f(i + k, k); });
  }
  for (; i < size; ++i) f(i, 0);
}

template <class Bits>
struct CpuCountDigits : ScalarCpuKernel {
  Pass<Bits> pass;

  static constexpr int others = 1 << cpu_digit_bits;  ///< the digit of the keys that are not in question

  struct Local {
    std::uint16_t digits[selection_chunk];
    int histograms[4][others + 16];  ///< neighbours count in different ones, since they often have one digit
  };

  /// Finds the digits with vector instructions, so that the scalar loop has only to count.
  [[gnu::noinline]] static Counts count(const Pass<Bits> pass, const Bits* elements, int size, Bits low,
                                        Local& local) {
    using Digits = Vector<std::uint16_t, width>;
    Digits before = 0;
    Digits outside = 0;
    in_vectors(elements, size, [&](int first, Vector<Bits, width> values, int valid) USMARRAY_INLINE {
      const Vector<Bits, width> keys = pass.keys(values);
      const Vector<Bits, width> above = keys - low;
      const Digits lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const Digits exists = __builtin_convertvector(lanes < std::uint16_t(valid), Digits);
      const Digits is_outside = __builtin_convertvector(above > pass.span, Digits);
      before -= __builtin_convertvector(keys < low, Digits) & exists;
      outside -= is_outside & exists;
      const Digits digits = __builtin_convertvector(above >> Bits(pass.shift), Digits);
      patches::store_vector(reinterpret_cast<std::byte*>(local.digits + first),
                            (digits & ~is_outside) | (Digits(others) & is_outside));
    });

    const volatile std::uint16_t* digits = local.digits;  // or they are loaded as vectors and taken apart
    in_scalars(elements, size, [&](int64_t i, int k) USMARRAY_INLINE { ++local.histograms[k][digits[i]]; });
    Counts counts{0, size};
    unroll<width>([&](int k)
                      USMARRAY_INLINE { counts = {counts.before + before[k], counts.equal - outside[k]}; });
    return counts;
  }

  void operator()(const WorkItem& item, Local& local) const {
    const int64_t groups = ceil_div(pass.chunks, cpu_chunks_per_group);
    const int64_t search = item.group_id() / groups;
    const int64_t begin = item.group_id() % groups * cpu_chunks_per_group;
    auto& histograms = local.histograms;
    __builtin_memset(histograms, 0, sizeof histograms);
    for (int64_t chunk = begin; chunk < std::min(begin + cpu_chunks_per_group, pass.chunks); ++chunk) {
      Counts& counts = pass.counts(search, chunk);
      if (pass.is_first() || counts.equal != 0)
        counts = count(pass, pass.elements(search, chunk), pass.size(chunk), pass.low(search), local);
    }
    for (int digit = 0; digit < pass.digits; ++digit) {
      const int total =
          histograms[0][digit] + histograms[1][digit] + histograms[2][digit] + histograms[3][digit];
      if (total != 0) Atomic<int64_t>{pass.histograms[search * pass.digits + digit]} += total;
    }
  }
};

/// A group finds the digit of one search, and clears its histogram.
template <class Bits>
struct ChooseDigit : AnyKernel {
  Pass<Bits> pass;

  using Local = int64_t[gpu::group_size];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& shares) const {
    const int64_t search = item.group_id();
    const int per_item = pass.digits / WorkItem::group_size;
    int64_t* histogram = pass.histograms + search * pass.digits;
    int64_t share = 0;
    for (int i = 0; i < per_item; ++i) share += histogram[item.local_id() * per_item + i];
    shares[item.local_id()] = share;
    item.once([&] {
      int64_t rank = pass.is_first() ? pass.job.ranks[search] : pass.searches[search].rank;
      int owner = 0;
      for (; owner < WorkItem::group_size - 1 && rank >= shares[owner]; ++owner) rank -= shares[owner];
      int digit = owner * per_item;
      for (; digit < (owner + 1) * per_item - 1 && rank >= histogram[digit]; ++digit)
        rank -= histogram[digit];
      const auto low =
          static_cast<Bits>(pass.low(search) + (static_cast<std::uint64_t>(digit) << pass.shift));
      pass.searches[search] = {low, rank};
      reinterpret_cast<Bits*>(pass.job.values)[search] = pass.keys.element(low);
    });
    for (int i = 0; i < per_item; ++i) histogram[item.local_id() * per_item + i] = 0;
  }
};

template <class Bits>
struct Partition {
  Selection job;
  Keys<Bits> keys;
  int64_t chunks;
  int64_t limit;
  Bits* elements;
  int64_t* positions;

  /// Where a chunk's elements of each of the three kinds begin.
  USMARRAY_INLINE std::array<int64_t, 3> starts(int64_t line, int64_t chunk) const {
    const Counts* totals = reinterpret_cast<const Counts*>(job.counts) + line * chunks;
    const Counts all = totals[chunks - 1];
    const Counts earlier = chunk == 0 ? Counts{} : totals[chunk - 1];
    return {earlier.before, all.before + earlier.equal,
            all.before + all.equal + chunk * selection_chunk - earlier.before - earlier.equal};
  }

  USMARRAY_INLINE Bits element(int64_t line, int64_t position) const {
    return reinterpret_cast<const Bits*>(job.input.data)[line * job.length + position];
  }
  USMARRAY_INLINE Bits pivot(int64_t line) const {
    return keys(reinterpret_cast<const Bits*>(job.values)[line]);
  }

  USMARRAY_INLINE void write(int64_t line, int64_t place, Bits value, int64_t position) const {
    if (place >= limit) return;
    if (elements) elements[line * limit + place] = value;
    if (positions) positions[line * limit + place] = position;
  }
};

template <class Bits>
struct GpuPartition : GpuKernel {
  Partition<Bits> job;

  USMARRAY_INLINE void operator()(const WorkItem& item) const {
    const int64_t line = item.group_id() / job.chunks;
    const int64_t chunk = item.group_id() % job.chunks;
    auto [before, equal, after] = job.starts(line, chunk);
    const Bits pivot = job.pivot(line);
    const int rank = item.local_id();
    for (int64_t first = chunk * selection_chunk;
         first < std::min((chunk + 1) * selection_chunk, job.job.length); first += gpu::group_size) {
      const bool exists = first + rank < job.job.length;
      const Bits value = job.element(line, exists ? first + rank : first);
      const Bits key = job.keys(value);
      const int own = !exists ? 0 : key < pivot ? 1 : key == pivot ? 1 << 16 : 0;
      const int earlier = sycl::exclusive_scan_over_group(item.work_group(), own, sycl::plus<>{});
      const int all = sycl::group_broadcast(item.work_group(), earlier + own, gpu::group_size - 1);
      const int64_t place = key < pivot    ? before + (earlier & 0xFFFF)
                            : key == pivot ? equal + (earlier >> 16)
                                           : after + rank - (earlier & 0xFFFF) - (earlier >> 16);
      if (exists) job.write(line, place, value, first + rank);
      before += all & 0xFFFF;
      equal += all >> 16;
      after += gpu::group_size - (all & 0xFFFF) - (all >> 16);
    }
  }
};

/// Elements are of three kinds: before the pivot, equal to it, and after it.
template <class Bits>
struct CpuPartition : ScalarCpuKernel {
  Partition<Bits> job;

  struct Local {
    std::int8_t is_before[selection_chunk];  ///< as -1, like the next
    std::int8_t is_after[selection_chunk];
    alignas(64) std::byte kinds[3][selection_chunk * sizeof(int64_t) + 320];
  };

  struct Chunk {
    const Bits* elements;
    int size;
    std::array<int64_t, 3> starts;
    bool has_equals;
  };

  [[gnu::noinline]] static void compare(const Keys<Bits> keys, Bits pivot, const Chunk chunk, Local& local) {
    in_vectors(chunk.elements, chunk.size, [&](int first, Vector<Bits, width> values, int) USMARRAY_INLINE {
      const auto put = [&](std::int8_t* to, auto mask) USMARRAY_INLINE {
        patches::store_vector(reinterpret_cast<std::byte*>(to + first),
                              __builtin_convertvector(mask, Vector<std::int8_t, width>));
      };
      put(local.is_before, keys(values) < pivot);
      if (chunk.has_equals) put(local.is_after, keys(values) > pivot);
    });
  }

  /// Puts each `item(i)` among those of its kind in `line`. It is written to the buffer of every kind, since
  /// a branch would be mispredicted.
  template <class T>
  [[gnu::noinline]] static void distribute(T* line, int64_t limit, const Chunk chunk, Local& local,
                                           auto item) {
    const auto buffer = [&](int kind) { return reinterpret_cast<T*>(local.kinds[kind]); };
    T* before = buffer(0);
    T* equal = buffer(1);
    T* after = buffer(2);
    const auto take = [&](auto has_equals) USMARRAY_INLINE {
      in_scalars(chunk.elements, chunk.size, [&](int64_t i, int) USMARRAY_INLINE {
        const int64_t is_before = local.is_before[i];
        const int64_t is_after = has_equals ? local.is_after[i] : ~is_before;
        const T value = *before = *after = item(i);
        if (has_equals) *std::exchange(equal, equal + 1 + is_before + is_after) = value;
        before -= is_before;
        after -= is_after;
      });
    };
    chunk.has_equals ? take(std::true_type{}) : take(std::false_type{});
    for (int kind = 0; const T* end : {before, equal, after}) {
      const int64_t start = chunk.starts[kind];
      const int count = static_cast<int>(std::clamp<int64_t>(limit - start, 0, end - buffer(kind)));
      store_patch<T>({reinterpret_cast<std::byte*>(line + start), sizeof(T), 0}, dtype_for<T>,
                     local.kinds[kind++], count, 1, limit * int64_t{sizeof(T)} >= cpu::streaming_bytes);
    }
  }

  void operator()(const WorkItem& item, Local& local) const {
    const int64_t end = std::min((item.group_id() + 1) * cpu_chunks_per_group, job.job.lines * job.chunks);
    for (int64_t task = item.group_id() * cpu_chunks_per_group; task < end; ++task) {
      const int64_t line = task / job.chunks;
      const int64_t first = task % job.chunks * selection_chunk;
      const Counts* total = reinterpret_cast<const Counts*>(job.job.counts) + task;
      const Chunk chunk{reinterpret_cast<const Bits*>(job.job.input.data) + line * job.job.length + first,
                        static_cast<int>(std::min(+selection_chunk, job.job.length - first)),
                        job.starts(line, task % job.chunks),
                        total->equal > (first == 0 ? 0 : total[-1].equal)};
      compare(job.keys, job.pivot(line), chunk, local);
      const auto write = [&](auto* to, auto each) {
        if (to) distribute(to + line * job.limit, job.limit, chunk, local, each);
      };
      write(job.elements, [from = chunk.elements](int64_t i) { return from[i]; });
      write(job.positions, [first](int64_t i) { return first + i; });
    }
    sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);  // for the streamed stores
  }
};

}  // namespace

void select(runtime::Queue& queue, const Selection& selection) {
  const int64_t searches = selection.lines * selection.ranks_per_line;
  const int64_t chunks = ceil_div(selection.length, selection_chunk);
  const int digit_bits = on_cpu(queue) ? cpu_digit_bits : gpu_digit_bits;
  const int64_t histogram_bytes = searches * (int64_t{sizeof(int64_t)} << digit_bits);
  const runtime::Block block = queue.allocate(histogram_bytes + searches * int64_t{sizeof(Candidates)});
  queue.fill(block.data(), 0, histogram_bytes);
  dispatch_bits(selection.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    Pass<Bits> pass{selection,
                    {selection.input.dtype, selection.descending},
                    chunks,
                    reinterpret_cast<Candidates*>(block.data() + histogram_bytes),
                    block.as<int64_t>(),
                    1 << digit_bits,
                    8 * sizeof(Bits),
                    Keys<Bits>::all};
    for (;; pass.span = static_cast<Bits>((std::uint64_t{1} << pass.shift) - 1)) {
      pass.shift = std::max(pass.shift - digit_bits, 0);
      on_cpu(queue)
          ? launch(queue, searches * ceil_div(chunks, cpu_chunks_per_group), CpuCountDigits<Bits>{{}, pass})
          : launch(queue, searches * chunks, GpuCountDigits<Bits>{{}, pass});
      if (pass.span == 0) break;
      launch(queue, searches, ChooseDigit<Bits>{{}, pass});
    }
  });
}

void partition(runtime::Queue& queue, const Selection& selection, int64_t limit, std::byte* elements,
               int64_t* positions) {
  const int64_t chunks = ceil_div(selection.length, selection_chunk);
  dispatch_bits(selection.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    const Partition<Bits> job{selection,
                              {selection.input.dtype, selection.descending},
                              chunks,
                              limit,
                              reinterpret_cast<Bits*>(elements),
                              positions};
    on_cpu(queue)
        ? launch(queue, ceil_div(selection.lines * chunks, cpu_chunks_per_group), CpuPartition<Bits>{{}, job})
        : launch(queue, selection.lines * chunks, GpuPartition<Bits>{{}, job});
  });
}

}  // namespace usmarray::kernels
