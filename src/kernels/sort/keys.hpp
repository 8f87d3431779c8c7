// Sorting sees only unsigned keys, so its kernels go by element size and not by dtype.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/sort.hpp"

namespace usmarray::kernels {

/// Maps the bits of an element to an unsigned number of the same size that sorts as the element should.
template <class Bits>
class Keys {
 public:
  Keys(DType dtype, bool descending)
      : kind_{kind(dtype)},
        infinity_{infinity_bits(dtype)},
        flipped_(static_cast<Bits>((descending ? all : 0) ^ (is_signed_integer(dtype) ? sign : 0))) {}

  USMARRAY_INLINE Bits operator()(Bits bits) const {
    if (kind_ == Kind::real) {
      const Bits magnitude = bits & ~sign;
      const Bits key = bits & sign ? sign - magnitude : sign + magnitude;
      return magnitude > infinity_ ? all : key ^ flipped_;
    }
    return (sizeof(Bits) == 1 && kind_ == Kind::boolean ? bits != 0 : bits) ^ flipped_;
  }

  static constexpr Bits all = std::numeric_limits<Bits>::max();

 private:
  static constexpr Bits sign = all - all / 2;

  static Bits infinity_bits(DType dtype) {
    if (dtype == float16) return static_cast<Bits>(core::Float16::infinity);
    if (dtype == bfloat16) return static_cast<Bits>(core::BFloat16::infinity);
    return static_cast<Bits>(dtype == float32 ? 0xFFULL << 23 : 0x7FFULL << 52);
  }

  Kind kind_;
  Bits infinity_;
  Bits flipped_;
};

/// Calls `f(std::type_identity<Bits>{})` with the unsigned type as large as `dtype`.
template <class F>
void dispatch_bits(DType dtype, F f) {
  dispatch<uint8, uint16, uint32, uint64>(core::carrier_dtype(dtype),
                                          [&]<DType D>(Tag<D>) { f(std::type_identity<Type<D>>{}); });
}

/// Lines of at most plan::max_local_sort elements, each sorted inside one group.
void sort_locally(runtime::Queue& queue, const Sort& sort);

}  // namespace usmarray::kernels
