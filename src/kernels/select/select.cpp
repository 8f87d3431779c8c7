// Radix selection. Each pass counts the keys of a range by digit, which narrows the range to one digit's. A
// chunk without such keys is not read again, so the last passes are nearly free. A sample, if there is one,
// suggests a first range that holds few keys.
#include "kernels/select/select.hpp"

#include "kernels/compress.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

/// The keys that a search still has in question: those from `low` to `low + span`.
template <class Bits>
struct Range {
  int64_t rank;  ///< among those keys; if the range is new, among all until the pass has counted
  Bits low;
  Bits span;
  int shift;    ///< from a key's distance above `low` to its digit
  bool is_new;  ///< the range is no part of the last one, so each chunk has to be read
  bool is_done;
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
  Range<Bits>* ranges;
  int64_t* histograms;
  int digit_bits;

  USMARRAY_INLINE int64_t* histogram(int64_t search) const { return histograms + (search << digit_bits); }

  USMARRAY_INLINE void narrow(int64_t search, int64_t rank, Bits low, Bits high, bool is_new) const {
    const Bits span = high - low;
    const int shift = std::max(64 - static_cast<int>(sycl::clz(std::uint64_t{span})) - digit_bits, 0);
    ranges[search] = {rank, low, span, shift, is_new, false};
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
  static_assert(1 << gpu::selection_digit_bits == gpu::group_size);

  Pass<Bits> pass;

  using Local = int[gpu::group_size];

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& histogram) const {
    const int64_t search = item.group_id() / pass.chunks;
    const int64_t chunk = item.group_id() % pass.chunks;
    Counts& counts = pass.counts(search, chunk);
    const Range<Bits> range = pass.ranges[search];
    if (range.is_done || (!range.is_new && counts.equal == 0)) return;
    const int rank = item.local_id();
    histogram[rank] = 0;
    item.barrier();
    const Bits* elements = pass.elements(search, chunk);
    const int size = pass.size(chunk);
    constexpr int batch = selection_chunk / gpu::group_size;
    std::array<Bits, batch> held;
    unroll<batch>(
        [&](auto k) USMARRAY_INLINE { held[k] = elements[std::min(k * gpu::group_size + rank, size - 1)]; });
    int both = 0;
    unroll<batch>([&](auto k) USMARRAY_INLINE {
      if (k * gpu::group_size + rank >= size) return;
      const Bits key = pass.keys(held[k]);
      const Bits above = key - range.low;
      both += key < range.low ? 1 : above <= range.span ? 1 << 16 : 0;
      if (above <= range.span) ++LocalAtomic<int>{histogram[above >> range.shift]};
    });
    both = sycl::reduce_over_group(item.work_group(), both, sycl::plus<>{});
    item.barrier();
    if (item.is_leader()) counts = {both & 0xFFFF, both >> 16};
    if (histogram[rank] != 0) Atomic<int64_t>{pass.histogram(search)[rank]} += histogram[rank];
  }
};

constexpr int width = 16;

/// Calls `f` with the position of each vector, its elements, and a bit for each that exists. The last is
/// filled up with zeros.
template <class Bits>
USMARRAY_INLINE inline void in_vectors(const Bits* elements, int size, auto f) {
  const auto take = [&](int i, const Bits* from, int count) USMARRAY_INLINE {
    f(i, patches::load_vector<Bits, width>(reinterpret_cast<const std::byte*>(from)), (1U << count) - 1);
  };
  int i = 0;
#pragma nounroll
  for (; i + width <= size; i += width) take(i, elements + i, width);
  if (i == size) return;
  std::array<Bits, width> rest{};
  std::copy(elements + i, elements + size, rest.begin());
  take(i, rest.data(), size - i);
}

/// Calls `f` with the offset and the bits of each part of a vector that a Compressor takes.
USMARRAY_INLINE inline void in_parts(unsigned chosen, auto f) {
  constexpr int part = Compressor<int>::width;
  unroll<width / part>([&](int k) USMARRAY_INLINE { f(k * part, chosen >> k * part & ((1U << part) - 1)); });
}

template <class Bits>
struct CpuCountDigits : ScalarCpuKernel {
  Pass<Bits> pass;

  struct Local {
    std::uint16_t places[selection_chunk + width];
    int histogram[1 << cpu::selection_digit_bits];
  };

  /// Vector instructions find the keys in question, so that the scalar loop has only those to count.
  [[gnu::noinline]] static Counts count(const Keys<Bits> keys, const Range<Bits> range, const Bits* elements,
                                        int size, Local& local) {
    Compressor<std::uint16_t> places{local.places, std::end(local.places)};
    Counts counts{};
    // Calls `f` with the position of each vector, and a bit for each of its keys in question.
    const auto search = [&](auto f) USMARRAY_INLINE {
      in_vectors(elements, size, [&](int first, auto values, unsigned exist) USMARRAY_INLINE {
        counts.before += sycl::popcount(bits_of<width>(keys(values) < range.low) & exist);
        f(first, bits_of<width>(keys(values) - range.low <= range.span) & exist);
      });
    };
    if (range.span == 0) {
      search([&](int, unsigned inside) USMARRAY_INLINE { counts.equal += sycl::popcount(inside); });
      local.histogram[0] += static_cast<int>(counts.equal);
      return counts;
    }
    search([&](int first, unsigned inside) USMARRAY_INLINE {
      if ((inside | range.is_new) == 0) return;  // as is usual in a narrowed range
      in_parts(inside,
               [&](int k, unsigned chosen) USMARRAY_INLINE { places.append_numbers(first + k, chosen); });
    });
#pragma nounroll
    for (const std::uint16_t* place = local.places; place < places.next; ++place)
      ++local.histogram[static_cast<Bits>(keys(elements[*place]) - range.low) >> range.shift];
    return {counts.before, places.next - local.places};
  }

  void operator()(const WorkItem& item, Local& local) const {
    const int64_t groups = ceil_div(pass.chunks, cpu::selection_chunks_per_group);
    const int64_t search = item.group_id() / groups;
    const int64_t begin = item.group_id() % groups * cpu::selection_chunks_per_group;
    const Range<Bits> range = pass.ranges[search];
    if (range.is_done) return;
    const int digits = static_cast<int>(range.span >> range.shift) + 1;
    std::fill_n(local.histogram, digits, 0);
    for (int64_t chunk = begin; chunk < std::min(begin + cpu::selection_chunks_per_group, pass.chunks);
         ++chunk) {
      Counts& counts = pass.counts(search, chunk);
      if (range.is_new || counts.equal != 0)
        counts = count(pass.keys, range, pass.elements(search, chunk), pass.size(chunk), local);
    }
    for (int digit = 0; digit < digits; ++digit) {
      if (local.histogram[digit] != 0)
        Atomic<int64_t>{pass.histogram(search)[digit]} += local.histogram[digit];
    }
  }
};

/// A group starts one search. The range reaches three standard deviations either way from the rank's place in
/// the sample.
template <class Bits>
struct StartSearch : AnyKernel {
  Pass<Bits> pass;

  void operator()(const WorkItem& item) const {
    const int64_t search = item.group_id();
    for (int digit = item.local_id(); digit < 1 << pass.digit_bits; digit += WorkItem::group_size)
      pass.histogram(search)[digit] = 0;
    if (!item.is_leader()) return;
    const int64_t rank = pass.job.ranks[search];
    const int64_t size = pass.job.sample_size;
    if (size == 0) return pass.narrow(search, rank, 0, Keys<Bits>::all, true);
    const Bits* sample =
        reinterpret_cast<const Bits*>(pass.job.samples) + search / pass.job.ranks_per_line * size;
    const int64_t place = rank * size / pass.job.length;
    const float variance = static_cast<float>(place * (size - place)) / static_cast<float>(size);
    const int64_t margin = static_cast<int>(3 * sycl::sqrt(variance)) + 5;
    const Bits low = pass.keys(sample[std::max<int64_t>(place - margin, 0)]);
    const Bits high = pass.keys(sample[std::min(place + margin, size - 1)]);
    // The line's extremes are likely some way beyond the sample's.
    constexpr Bits all = Keys<Bits>::all;
    const Bits reach = 4 * std::min<Bits>(high - low, all / 4);
    pass.narrow(search, rank, place < margin ? low - std::min(reach, low) : low,
                place + margin >= size ? high + std::min<Bits>(reach, all - high) : high, true);
  }
};

/// A group narrows the range of one search, and clears its histogram.
template <class Bits>
struct ChooseDigit : AnyKernel {
  Pass<Bits> pass;

  using Local = Counts[gpu::group_size];

  USMARRAY_INLINE void choose(int64_t search, const Range<Bits> range, const Local& shares) const {
    const int per_item = (1 << pass.digit_bits) / WorkItem::group_size;
    const int64_t wanted = pass.job.ranks[search];
    int64_t rank = range.rank;
    for (int i = 0; range.low != 0 && range.is_new && i < WorkItem::group_size; ++i) rank -= shares[i].before;
    // If the sample has misled, the search goes on below its range, or above.
    if (rank < 0) return pass.narrow(search, wanted, 0, range.low - 1, true);
    int owner = 0;
    for (; owner < WorkItem::group_size && rank >= shares[owner].equal; ++owner) rank -= shares[owner].equal;
    if (owner == WorkItem::group_size)
      return pass.narrow(search, wanted, range.low + range.span + 1, Keys<Bits>::all, true);

    const int64_t* histogram = pass.histogram(search);
    std::uint64_t digit = owner * per_item;
    for (; rank >= histogram[digit]; ++digit) rank -= histogram[digit];
    const std::uint64_t last = std::min<std::uint64_t>(((digit + 1) << range.shift) - 1, range.span);
    pass.narrow(search, rank, range.low + (digit << range.shift), range.low + last, false);
    pass.ranges[search].is_done = range.span == 0;
    reinterpret_cast<Bits*>(pass.job.values)[search] = pass.keys.element(pass.ranges[search].low);
  }

  USMARRAY_INLINE void operator()(const WorkItem& item, Local& shares) const {
    const int64_t search = item.group_id();
    const Range<Bits> range = pass.ranges[search];
    if (range.is_done) return;
    const int per_item = (1 << pass.digit_bits) / WorkItem::group_size;
    int64_t* own = pass.histogram(search) + item.local_id() * per_item;
    Counts share{};
    for (int i = 0; i < per_item; ++i) share.equal += own[i];
    if (range.is_new && range.low != 0) {
      for (int64_t chunk = item.local_id(); chunk < pass.chunks; chunk += WorkItem::group_size)
        share.before += pass.counts(search, chunk).before;
    }
    shares[item.local_id()] = share;
    item.once([&] { choose(search, range, shares); });
    for (int i = 0; i < per_item; ++i) own[i] = 0;
  }
};

template <class Bits>
struct Partition {
  Selection job;
  Keys<Bits> keys;
  int64_t chunks;
  int64_t limit;
  bool as_positions;
  std::byte* results;

  template <class T>
  USMARRAY_INLINE T* results_of(int64_t line) const {
    return reinterpret_cast<T*>(results) + line * limit;
  }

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
    if (as_positions) {
      results_of<int64_t>(line)[place] = position;
    } else {
      results_of<Bits>(line)[place] = value;
    }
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

  /// Writes a chunk's elements, or their positions, to the `line` of results.
  template <bool AsPositions, class T>
  [[gnu::noinline]] static void distribute(const Partition<Bits> job, int64_t line, int64_t chunk,
                                           T* results) {
    const int64_t first = chunk * selection_chunk;
    const int size = static_cast<int>(std::min(+selection_chunk, job.job.length - first));
    const auto starts = job.starts(line, chunk);
    auto ends = job.starts(line, chunk + 1);
    ends[2] -= selection_chunk - size;
    std::array<Compressor<T>, 3> kinds;
    bool has_room = false;
    unroll<3>([&](int kind) USMARRAY_INLINE {
      kinds[kind] = {results + std::min(starts[kind], job.limit), results + std::min(ends[kind], job.limit)};
      has_room |= kinds[kind].next < kinds[kind].end;
    });
    if (!has_room) return;

    const Bits pivot = job.pivot(line);
    const Bits* elements = reinterpret_cast<const Bits*>(job.job.input.data) + line * job.job.length + first;
    in_vectors(elements, size, [&](int i, auto values, unsigned exist) USMARRAY_INLINE {
      const unsigned before = bits_of<width>(job.keys(values) < pivot);
      const unsigned after = bits_of<width>(job.keys(values) > pivot);
      const std::array masks{before, ~(before | after), after};
      unroll<3>([&](int kind) USMARRAY_INLINE {
        if (kinds[kind].next == kinds[kind].end) return;
        in_parts(masks[kind] & exist, [&](int k, unsigned chosen) USMARRAY_INLINE {
          if constexpr (AsPositions) {
            kinds[kind].append_numbers(first + i + k, chosen);
          } else {
            kinds[kind].append(elements + i + k, chosen);
          }
        });
      });
    });
  }

  void operator()(const WorkItem& item) const {
    const int64_t end =
        std::min((item.group_id() + 1) * cpu::selection_chunks_per_group, job.job.lines * job.chunks);
    for (int64_t task = item.group_id() * cpu::selection_chunks_per_group; task < end; ++task) {
      const int64_t line = task / job.chunks;
      job.as_positions
          ? distribute<true>(job, line, task % job.chunks, job.template results_of<int64_t>(line))
          : distribute<false>(job, line, task % job.chunks, job.template results_of<Bits>(line));
    }
  }
};

}  // namespace

void select(runtime::Queue& queue, const Selection& selection) {
  const int64_t searches = selection.lines * selection.ranks_per_line;
  const int64_t chunks = ceil_div(selection.length, selection_chunk);
  const int digit_bits = on_cpu(queue) ? cpu::selection_digit_bits : gpu::selection_digit_bits;
  const int64_t histogram_bytes = searches * (int64_t{sizeof(int64_t)} << digit_bits);
  dispatch_bits(selection.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    const runtime::Block block = queue.allocate(histogram_bytes + searches * int64_t{sizeof(Range<Bits>)});
    const Pass<Bits> pass{selection,
                          {selection.input.dtype, selection.descending},
                          chunks,
                          reinterpret_cast<Range<Bits>*>(block.data() + histogram_bytes),
                          block.as<int64_t>(),
                          digit_bits};
    launch(queue, searches, StartSearch<Bits>{{}, pass});
    // One for each digit, one more if the sample misleads, and a last one that only counts.
    for (int64_t left = ceil_div(8 * sizeof(Bits), digit_bits) + (selection.sample_size > 0);; --left) {
      on_cpu(queue) ? launch(queue, searches * ceil_div(chunks, cpu::selection_chunks_per_group),
                             CpuCountDigits<Bits>{{}, pass})
                    : launch(queue, searches * chunks, GpuCountDigits<Bits>{{}, pass});
      if (left == 0) break;
      launch(queue, searches, ChooseDigit<Bits>{{}, pass});
    }
  });
}

void partition(runtime::Queue& queue, const Selection& selection, int64_t limit, bool as_positions,
               std::byte* results) {
  const int64_t chunks = ceil_div(selection.length, selection_chunk);
  dispatch_bits(selection.input.dtype, [&]<class Bits>(std::type_identity<Bits>) {
    const Partition<Bits> job{
        selection, {selection.input.dtype, selection.descending}, chunks, limit, as_positions, results};
    on_cpu(queue) ? launch(queue, ceil_div(selection.lines * chunks, cpu::selection_chunks_per_group),
                           CpuPartition<Bits>{{}, job})
                  : launch(queue, selection.lines * chunks, GpuPartition<Bits>{{}, job});
  });
}

}  // namespace usmarray::kernels
