// The elementwise kernels that have no row in the table: copies, casts, where, clip, division by a
// constant and the packing of bits.
#include "kernels/functors/logic.hpp"
#include "kernels/map/instances.hpp"

namespace usmarray::kernels {
namespace {

template <class To>
struct Cast {
  To operator()(auto x) const { return convert<To>(x); }

#if defined(__SYCL_DEVICE_ONLY__) && __SYCL_TARGET_INTEL_X86_64__
  /// The same result without the step through 64 bits, which AVX2 takes lane by lane.
  template <std::floating_point T>
    requires(Integer<To> && sizeof(To) <= 4)
  To operator()(T x) const {
    const T whole = sycl::fabs(x) < T{0x1p63F} ? sycl::trunc(x) : 0;
    const T low = whole - sycl::rint(whole * T{0x1p-32F}) * T{0x1p32F};
    return static_cast<To>(x >= T{0x1p63F} ? -1 : static_cast<std::int32_t>(low < T{0x1p31F} ? low : -low));
  }
#endif
};

struct Where {
  auto operator()(bool condition, auto x, auto y) const { return condition ? x : y; }
};

struct Clip {
  auto operator()(auto x, auto low, auto high) const {
    return functors::minimum{}(functors::maximum{}(x, low), high);
  }
};

/// The floor of a negative quotient is the complement of the quotient of the complement.
struct DivideByMultiplying {
  int64_t operator()(int64_t x, int64_t multiplier, int64_t shift) const {
    const int64_t sign = x >> 63;
    return divide(x ^ sign, {0, static_cast<std::uint64_t>(multiplier), static_cast<int>(shift)}).quotient ^
           sign;
  }

  template <class T, class Wide>
  T operator()(T x, Wide reciprocal) const {
    const T sign = x < 0 ? T(-1) : T{0};
    const core::Unsigned<2 * sizeof(Wide)> n = std::make_unsigned_t<T>(x ^ sign);
    return T(n * reciprocal >> 8 * sizeof(Wide)) ^ sign;
  }
};

struct PackBits {
  std::uint8_t operator()(std::uint64_t bytes, std::uint64_t multiplier) const {
    constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
    const std::uint64_t truths = ((((bytes & 0x7F * ones) + 0x7F * ones) | bytes) >> 7) & ones;
    return truths * multiplier >> 56;
  }
};

/// The dtypes that a cast's kernel reads and writes. A cast that the engine does on loading needs only
/// the destination's copy kernel; the others share one for each size of source.
constexpr std::pair<DType, DType> cast_signature(DType from, DType to) {
  const DType compute = core::modular_dtype(to);
  if (core::casts_on_load(from, compute)) return {compute, compute};
  if (kind(from) == Kind::integer) return {core::modular_dtype(from), compute};
  // A float converts to 64 bits by signedness, and a double to a half type in one rounding.
  return {core::compute_dtype(from), itemsize(to) < 8 && kind(to) == Kind::integer ? compute : to};
}

template <DType From, DType To>
constexpr const MapKernel* find_cast() {
  if constexpr (To == bool_ || (kind(From) == Kind::complex && kind(To) != Kind::complex)) {
    return nullptr;
  } else {
    constexpr auto signature = cast_signature(From, To);
    return &map_kernel<Cast<Type<signature.second>>, Types<Type<signature.second>>,
                       Types<Type<signature.first>>>;
  }
}

}  // namespace

const MapKernel& cast_kernel(DType from, DType to) {
  static constexpr auto table = [] {
    std::array<std::array<const MapKernel*, dtype_count>, dtype_count> kernels{};
    core::for_each_dtype([&]<DType From>(Tag<From>) {
      core::for_each_dtype([&]<DType To>(Tag<To>) {
        kernels[static_cast<int>(From)][static_cast<int>(To)] = find_cast<From, To>();
      });
    });
    return kernels;
  }();
  return *table[static_cast<int>(from)][static_cast<int>(to)];
}

const MapKernel& where_kernel(DType dtype) {
  const MapKernel* kernel = nullptr;
  core::with_dtype(dtype, [&]<DType D>(Tag<D>) {
    using T = Type<core::modular_dtype(D)>;
    kernel = &map_kernel<Where, Types<T>, Types<bool, T, T>>;
  });
  return *kernel;
}

const MapKernel& clip_kernel(DType dtype) {
  const MapKernel* kernel = nullptr;
  core::with_dtype(dtype, [&]<DType D>(Tag<D>) {
    using T = Type<core::compute_dtype(D)>;
    kernel = &map_kernel<Clip, Types<T>, Types<T, T, T>>;
  });
  return *kernel;
}

const MapKernel& division_kernel(DType dtype) {
  const MapKernel* kernel = &map_kernel<DivideByMultiplying, Types<int64_t>, Repeated<int64_t, 3>>;
  if (dtype == int64) return *kernel;
  dispatch<int8, uint8, int16, uint16>(dtype, [&]<DType D>(Tag<D>) {
    kernel =
        &map_kernel<DivideByMultiplying, Types<Type<D>>, Types<Type<D>, core::Unsigned<2 * itemsize(D)>>>;
  });
  return *kernel;
}

const MapKernel& packing_kernel() {
  return map_kernel<PackBits, Types<std::uint8_t>, Repeated<std::uint64_t, 2>>;
}

}  // namespace usmarray::kernels
