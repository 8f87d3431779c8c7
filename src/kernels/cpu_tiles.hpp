// Moving strided rectangles to and from dense buffers on the CPU.
//
// The CPU compiler vectorises across work-items and not along loops. So a CPU kernel does its arithmetic
// on dense buffers with one element a lane, and leaves strides and casts to these functions, which one
// lane calls. They are out of line, and so compiled once a file and not once a kernel.
#pragma once

#include "kernels/kernel.hpp"

namespace usmarray::kernels {

template <class T, int N>
using Vector [[gnu::aligned(1)]] = T __attribute__((ext_vector_type(N)));

/// A rectangle in memory, with strides in bytes.
struct Patch {
  std::byte* data;
  int64_t x_stride;
  int64_t y_stride;

  std::byte* at(int64_t x, int64_t y) const { return data + x * x_stride + y * y_stride; }
  Patch transposed() const { return {data, y_stride, x_stride}; }

  /// Whether the rows follow each other without a gap.
  bool is_run(int size, int width, int height) const {
    return (x_stride == size || width == 1) && (y_stride == int64_t{size} * width || height == 1);
  }
};

/// How many of `count` elements a group takes.
inline int64_t cpu_group_elements(const runtime::Queue& queue, int64_t count, bool streaming) {
  const int few = queue.hardware().compute_units * cpu::streaming_groups_per_unit;
  return std::max(cpu::group_elements, streaming ? count / few : 0);
}

/// Room for a tile of the widest dtype that casts on load, which is twice as wide as the compute type.
struct alignas(64) CastBuffer {
  std::byte bytes[2 * cpu::tile_bytes];
};

namespace patches {

template <class T, int N>
USMARRAY_INLINE inline Vector<T, N> load_vector(const std::byte* from) {
  Vector<T, N> vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
USMARRAY_INLINE inline void store_vector(std::byte* to, V vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

/// Calls `f` with 0, Step, 2 * Step and so on. The last step overlaps the one before, to end at `extent`.
template <int Step, class F>
USMARRAY_INLINE inline void in_steps(int extent, F f) {
  for (int i = 0; i < extent - Step; i += Step) f(i);
  f(extent - Step);
}

/// `to` is contiguous along x and `from` along y.
template <class Bits>
USMARRAY_INLINE inline void transpose(Patch to, Patch from, int width, int height) {
  in_steps<4>(width, [&](int x) USMARRAY_INLINE {
    in_steps<4>(height, [&](int y) USMARRAY_INLINE {
      Vector<Bits, 4> c[4];
      unroll<4>([&](int k) USMARRAY_INLINE { c[k] = load_vector<Bits, 4>(from.at(x + k, y)); });
      unroll<4>([&](int k) USMARRAY_INLINE {
        store_vector(to.at(x, y + k), Vector<Bits, 4>{c[0][k], c[1][k], c[2][k], c[3][k]});
      });
    });
  });
}

template <int Size>
[[gnu::noinline]] void copy(Patch to, Patch from, int width, int height) {
  constexpr int per_vector = 32 / Size;
  const auto swap_axes = [&] {
    to = to.transposed();
    from = from.transposed();
    std::swap(width, height);
  };
  if (to.x_stride != Size && to.y_stride == Size) swap_axes();

  if (to.x_stride == Size && from.x_stride == Size && width >= per_vector) {
    for (int y = 0; y < height; ++y) {
      in_steps<32>(width * Size, [&](int i) USMARRAY_INLINE {
        store_vector(to.at(0, y) + i, load_vector<std::uint32_t, 8>(from.at(0, y) + i));
      });
    }
    return;
  }
  if constexpr (Size <= 8) {
    using Bits = core::Unsigned<Size>;
    if (to.x_stride == Size && from.x_stride == 0 && width * Size >= 16) {
      for (int y = 0; y < height; ++y) {
        const Vector<Bits, 16 / Size> repeated = read<Bits>(from.at(0, y));
        in_steps<16>(width * Size, [&](int i) USMARRAY_INLINE { store_vector(to.at(0, y) + i, repeated); });
      }
      return;
    }
    if (to.x_stride == Size && from.y_stride == Size && width >= 4 && height >= 4)
      return transpose<Bits>(to, from, width, height);
  }
  if (width < 8 && width < height) swap_axes();
  for (int y = 0; y < height; ++y) {
#pragma unroll 4
    for (int x = 0; x < width; ++x) __builtin_memcpy(to.at(x, y), from.at(x, y), Size);
  }
}

/// `convert` for N real elements.
template <class T, class S, int N>
USMARRAY_INLINE inline auto convert_vector(const std::byte* from) {
  using Words = Vector<std::uint32_t, N>;
  using Shorts = Vector<std::uint16_t, N>;
  using Floats = Vector<float, N>;
  if constexpr (core::HalfFloat<T>) {
    const Floats values = load_vector<float, N>(from);
    const Words bits = __builtin_bit_cast(Words, values);
    const auto is_nan = values != values;  // NOLINT(misc-redundant-expression)
    const Words tidy = is_nan ? (bits & 0x80000000) | 0x7FC00000 : bits;
    if constexpr (std::same_as<T, core::Float16>) {
      return __builtin_convertvector(__builtin_bit_cast(Floats, tidy), Vector<_Float16, N>);
    } else {
      return __builtin_convertvector((tidy + 0x7FFF + (tidy >> 16 & 1)) >> 16, Shorts);
    }
  } else if constexpr (std::same_as<S, core::Float16>) {
    return __builtin_convertvector(__builtin_convertvector(load_vector<_Float16, N>(from), Floats),
                                   Vector<T, N>);
  } else if constexpr (std::same_as<S, core::BFloat16>) {
    const Words bits = __builtin_convertvector(load_vector<std::uint16_t, N>(from), Words) << 16;
    return __builtin_convertvector(__builtin_bit_cast(Floats, bits), Vector<T, N>);
  } else if constexpr (std::same_as<S, bool>) {
    return __builtin_convertvector(-(load_vector<std::uint8_t, N>(from) != 0), Vector<Stored<T>, N>);
  } else {
    return __builtin_convertvector(load_vector<S, N>(from), Vector<Stored<T>, N>);
  }
}

template <class T, class S>
USMARRAY_INLINE inline void convert_run(std::byte* to, const std::byte* from, int count) {
  int i = 0;
  if constexpr (!ComplexFloat<T> && !ComplexFloat<S>) {
    constexpr int step = std::min<int>(16, 64 / sizeof(T));  // a cache line at most
#pragma nounroll
    for (; i + step <= count; i += step)
      store_vector(to + i * sizeof(T), convert_vector<T, S, step>(from + i * sizeof(S)));
  }
#pragma nounroll
  for (; i < count; ++i) store_vector(to + i * sizeof(T), convert<T>(read<S>(from + i * sizeof(S))));
}

/// Copies past the caches: whole lines are not read before they are written.
[[gnu::noinline]] inline void stream(std::byte* to, const std::byte* from, int bytes) {
  using Line = std::uint32_t __attribute__((ext_vector_type(16)));
  const int head = static_cast<int>(-reinterpret_cast<std::intptr_t>(to) & 63);
  const int tail = head + (bytes - head) / 64 * 64;
  const auto copy_part_of_line = [&](int first, int size) USMARRAY_INLINE {
    unroll<6>([&](int k) USMARRAY_INLINE {
      if (size >> k & 1) __builtin_memcpy(to + first, from + first, 1 << k);
      first += size & 1 << k;
    });
  };
  if (head != 0) copy_part_of_line(0, head);
  for (int i = head; i < tail; i += 64)
    __builtin_nontemporal_store(load_vector<std::uint32_t, 16>(from + i), reinterpret_cast<Line*>(to + i));
  if (tail != bytes) copy_part_of_line(tail, bytes - tail);
}

}  // namespace patches

/// Reads a rectangle of `dtype` into rows of T's that are `pitch` elements apart.
template <class T>
[[gnu::noinline]] void load_patch(std::byte* to, int pitch, Patch from, DType dtype, int width, int height,
                                  CastBuffer& scratch) {
  constexpr int64_t size = sizeof(T);
  if (holds<T>(dtype)) return patches::copy<size>({to, size, pitch * size}, from, width, height);

  with_source_type<T>(dtype, [&]<class S>(std::type_identity<S>) USMARRAY_INLINE {
    if constexpr (!std::same_as<S, T>) {
      constexpr int64_t source_size = sizeof(S);
      if (from.x_stride != source_size || (width < cpu::lanes && !from.is_run(source_size, width, height))) {
        const Patch gathered{scratch.bytes, source_size, width * source_size};
        patches::copy<source_size>(gathered, from, width, height);
        from = gathered;
      }
      if (pitch == width && from.is_run(source_size, width, height)) width *= std::exchange(height, 1);
#pragma nounroll
      for (int y = 0; y < height; ++y)
        patches::convert_run<T, S>(to + y * pitch * size, from.at(0, y), width);
    }
  });
}

/// Writes a dense rectangle of T's to memory of `dtype`, as `store` would. It may be overwritten.
template <class T>
[[gnu::noinline]] void store_patch(Patch to, DType dtype, std::byte* from, int width, int height,
                                   bool streaming) {
  constexpr int size = sizeof(T);
  if constexpr (std::same_as<T, float>) {
    if (!holds<T>(dtype)) {
      std::byte* halves = !streaming && to.is_run(2, width, height) ? to.data : from;
      dtype == float16 ? patches::convert_run<core::Float16, T>(halves, from, width * height)
                       : patches::convert_run<core::BFloat16, T>(halves, from, width * height);
      if (halves == from) store_patch<std::uint16_t>(to, uint16, from, width, height, streaming);
      return;
    }
  }
  if (to.is_run(size, width, height)) {
    width *= std::exchange(height, 1);
    to.x_stride = size;
  }
  const Patch source{from, size, int64_t{width} * size};
  if (streaming && to.x_stride == size && width * size >= 256) {
    for (int y = 0; y < height; ++y) patches::stream(to.at(0, y), source.at(0, y), width * size);
  } else {
    patches::copy<size>(to, source, width, height);
  }
}

}  // namespace usmarray::kernels
