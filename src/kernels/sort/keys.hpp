// Sorting sees only unsigned keys, so its kernels go by element size and not by dtype.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/sort/sort.hpp"

namespace usmarray::kernels {

/// Maps the bits of an element to an unsigned number of the same size that sorts as the element should.
/// One formula without branches serves every dtype. `B` is Bits, or a vector of them.
template <class Bits>
class Keys {
 public:
  static constexpr Bits all = std::numeric_limits<Bits>::max();

  Keys(DType dtype, bool descending) : flipped_{descending ? all : Bits{0}} {
    if (kind(dtype) == Kind::real) {
      magnitude_bits_ = all - sign;
      limit_ = infinity_bits(dtype);
    } else if (dtype == bool_) {
      limit_ = 0;
      beyond_ = 1 ^ flipped_;
    }
    if (kind(dtype) == Kind::real || is_signed_integer(dtype)) flipped_ ^= sign;
  }

  template <class B>
  USMARRAY_INLINE B operator()(B bits) const {
    const B magnitude = bits & magnitude_bits_;
    const B key = (magnitude == bits ? magnitude : B(-magnitude)) ^ flipped_;
    return magnitude > limit_ ? B(beyond_) : key;
  }

  /// An element with this key. Zeros, NaNs and true bytes have several.
  template <class B>
  USMARRAY_INLINE B element(B key) const {
    // In either direction, the last key of a float is NaN's.
    const B value =
        key == all ? B(magnitude_bits_ == all ? all ^ flipped_ : magnitude_bits_) : B(key ^ flipped_);
    return (value & magnitude_bits_) == value ? value : B(-value | sign);
  }

 private:
  static constexpr Bits sign = all - all / 2;

  static Bits infinity_bits(DType dtype) {
    if (dtype == float16) return static_cast<Bits>(core::Float16::infinity);
    if (dtype == bfloat16) return static_cast<Bits>(core::BFloat16::infinity);
    return static_cast<Bits>(dtype == float32 ? 0xFFULL << 23 : 0x7FFULL << 52);
  }

  Bits flipped_;
  Bits magnitude_bits_ = all;
  Bits limit_ = all;  ///< every larger magnitude has the key `beyond_`
  Bits beyond_ = all;
};

/// Calls `f(std::type_identity<Bits>{})` with the unsigned type as large as `dtype`.
template <class F>
void dispatch_bits(DType dtype, F f) {
  dispatch<uint8, uint16, uint32, uint64>(core::carrier_dtype(dtype),
                                          [&]<DType D>(Tag<D>) { f(std::type_identity<Type<D>>{}); });
}

/// Lines of at most plan::max_local_sort elements, each sorted inside one group.
void sort_locally(runtime::Queue& queue, const Sort& sort);

/// Whether `sort_by_network` can do this, and is the fastest way on a CPU.
bool suits_network(const Sort& sort);
void sort_by_network(runtime::Queue& queue, const Sort& sort);

}  // namespace usmarray::kernels
