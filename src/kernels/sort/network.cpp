// Lines that fit a CPU's cache, when positions are not wanted: a bitonic network of vector instructions.
//
// A line is padded to a power of two and laid down the columns of a table whose rows are vectors. All but a
// few stages then compare whole rows, and need no shuffle.
#include "kernels/cpu_tiles.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

template <class Bits>
struct Table {
  static constexpr int columns = 32 / sizeof(Bits);
  /// Signed, because AVX2 compares no others in 64 bits.
  using Row = Vector<std::make_signed_t<Bits>, columns>;
  using Unsigned = Vector<Bits, columns>;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);

  alignas(64) Row rows[cpu::network_bytes / sizeof(Row)];
  int height;

  USMARRAY_INLINE static void order(Row& low, Row& high) {
    const Row least = low < high ? low : high;
    high = low < high ? high : low;
    low = least;
  }

  /// Column c of the result is column `c ^ Mask`.
  template <int Mask>
  USMARRAY_INLINE static Row swapped(Row row) {
    return [&]<int... C>(std::integer_sequence<int, C...>) USMARRAY_INLINE {
      return __builtin_shufflevector(row, row, (C ^ Mask)...);
    }(std::make_integer_sequence<int, columns>{});
  }

  /// The columns whose number has `Bit` come from `set`, and the others from `clear`.
  template <int Bit>
  USMARRAY_INLINE static Row blended(Row clear, Row set) {
    return [&]<int... C>(std::integer_sequence<int, C...>) USMARRAY_INLINE {
      return __builtin_shufflevector(clear, set, (C & Bit ? C + columns : C)...);
    }(std::make_integer_sequence<int, columns>{});
  }

  /// The stages from `span / 2` rows apart down to `span >> Stages`, in registers. Rows whose number has the
  /// bit `descending` are taken from the far end, which orders them the other way.
  template <int Stages>
  [[gnu::noinline]] void order_rows(int span, int descending) {
    constexpr int count = 1 << Stages;
    const int distance = span >> Stages;
    for (int block = 0, end = height; block < end; block += span) {
      const int64_t step = block & descending ? -distance : distance;
      Row* first = rows + block + (step < 0 ? span - distance : 0);
#pragma nounroll
      for (const Row* last = first + distance; first < last; ++first) {
        Row held[count];
        unroll<count>([&](auto k) USMARRAY_INLINE { held[k] = first[k * step]; });
        unroll<Stages * count>([&](auto n) USMARRAY_INLINE {
          constexpr int bit = count / 2 >> n / count;
          if constexpr (!(n & bit)) order(held[n % count], held[n % count + bit]);
        });
        unroll<count>([&](auto k) USMARRAY_INLINE { first[k * step] = held[k]; });
      }
    }
  }

  /// Sorts each bitonic run of `run` rows.
  void merge_rows(int run) {
    int span = run;
    for (; span >= 8; span /= 8) order_rows<3>(span, run);
    if (span == 4) order_rows<2>(span, run);
    if (span == 2) order_rows<1>(span, run);
  }

  template <int Distance>
  USMARRAY_INLINE static Row order_columns(Row row) {
    if constexpr (Distance == 0) {
      return row;
    } else {
      Row other = swapped<Distance>(row);
      order(row, other);
      return order_columns<Distance / 2>(blended<Distance>(row, other));
    }
  }

  /// Merges ascending runs of `Run` columns in pairs. Each key first meets its mirror image in the pair.
  template <int Run>
  [[gnu::noinline]] void merge_columns() {
    for (Row *top = rows, *bottom = rows + height - 1; top < bottom; ++top, --bottom) {
      Row low = *top;
      Row high = swapped<2 * Run - 1>(*bottom);
      order(low, high);
      *top = order_columns<Run / 2>(blended<Run>(low, high));
      *bottom = order_columns<Run / 2>(swapped<2 * Run - 1>(blended<Run>(high, low)));
    }
    merge_rows(height);
    if constexpr (2 * Run < columns) merge_columns<2 * Run>();
  }

  /// Returns whether every element can be told from its key.
  [[gnu::noinline]] bool fill(const Bits* line, int length, const Keys<Bits> keys) {
    height = 1 << plan::ceil_log2(ceil_div(length, columns));
    Unsigned lost = 0;
    const int whole = length / columns;
    for (int row = 0; row < whole; ++row) {
      const Unsigned bits =
          patches::load_vector<Bits, columns>(reinterpret_cast<const std::byte*>(line + row * columns));
      lost |= keys.element(keys(bits)) ^ bits;
      rows[row] = Row(keys(bits) ^ sign);
    }
    Bits any_lost = 0;
    unroll<columns>([&](int column) USMARRAY_INLINE { any_lost |= lost[column]; });
    for (int row = whole; row < height; ++row) rows[row] = sign - 1;
    for (int i = whole * columns; i < length; ++i) {
      any_lost |= keys.element(keys(line[i])) ^ line[i];
      reinterpret_cast<Bits*>(rows)[i] = keys(line[i]) ^ sign;
    }
    return any_lost == 0;
  }

  [[gnu::noinline]] void empty(Bits* line, int length, const Keys<Bits> keys) {
    for (int row = 0, end = height; row < end; ++row)
      rows[row] = Row(keys.element(Unsigned(rows[row]) ^ sign));
    constexpr int64_t size = sizeof(Bits);
    const Patch from{reinterpret_cast<std::byte*>(rows), sizeof(Row), size};
    const Patch to{reinterpret_cast<std::byte*>(line), size, height * size};
    const int whole = length / height;
    patches::copy<size>(to, from, height, whole);
    patches::copy<size>({to.at(0, whole), size, 0}, {from.at(0, whole), sizeof(Row), 0}, length % height, 1);
  }
};

/// Zeros of either sign share a key, and so do NaNs. This puts them in `sorted` as they came.
template <class Bits>
[[gnu::noinline]] void restore_equals(const Bits* line, Bits* sorted, int length, const Keys<Bits> keys) {
  for (const Bits key : {keys(Bits{0}), Keys<Bits>::all}) {
    int place = 0;
    for (int i = 0; i < length; ++i) place += keys(line[i]) < key;
    for (int i = 0; i < length; ++i) {
      if (keys(line[i]) == key) sorted[place++] = line[i];
    }
  }
}

template <class Bits>
struct NetworkSort : ScalarCpuKernel {
  Sort sort;
  Keys<Bits> keys;
  int64_t lines_per_group;

  using Local = Table<Bits>;

  void operator()(const WorkItem& item, Local& table) const {
    const int length = static_cast<int>(sort.length);
    const int64_t first = item.group_id() * lines_per_group;
    for (int64_t line = first; line < std::min(first + lines_per_group, sort.lines); ++line) {
      const Bits* from = reinterpret_cast<const Bits*>(sort.input.data) + line * length;
      Bits* to = reinterpret_cast<Bits*>(sort.sorted) + line * length;
      const bool distinct = table.fill(from, length, keys);
      for (int run = 2; run <= table.height; run *= 2) table.merge_rows(run);
      table.template merge_columns<1>();
      table.empty(to, length, keys);
      if (!distinct) restore_equals(from, to, length, keys);
    }
  }
};

}  // namespace

bool suits_network(const Sort& sort) {
  const int size = itemsize(sort.input.dtype);
  return !sort.positions && size >= 4 && sort.length >= cpu::min_network_line &&
         sort.length * size <= cpu::network_bytes;
}

void sort_by_network(runtime::Queue& queue, const Sort& sort) {
  dispatch<uint32, uint64>(core::carrier_dtype(sort.input.dtype), [&]<DType D>(Tag<D>) {
    const int64_t per_group = ceil_div(cpu::group_elements, sort.length);
    launch(queue, ceil_div(sort.lines, per_group),
           NetworkSort<Type<D>>{{}, sort, {sort.input.dtype, sort.descending}, per_group});
  });
}

}  // namespace usmarray::kernels
