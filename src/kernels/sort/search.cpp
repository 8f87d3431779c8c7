#include "kernels/for_each.hpp"
#include "kernels/functors/complex.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

/// For the types of under four bytes.
template <class Bits>
struct ByKey {
  Keys<Bits> keys;
  bool has_nans;

  bool less(Bits a, Bits b) const { return keys(a) < keys(b); }
  bool equal(Bits a, Bits b) const { return keys(a) == keys(b) && !(has_nans && keys(a) == Keys<Bits>::all); }
};

template <class T>
struct ByValue {
  static bool less(T a, T b) { return int{!(a >= b)} & int{!is_nan(a)}; }
  static bool equal(T a, T b) { return a == b; }
};

/// NumPy's order: numbers, then those with a NaN imaginary part, a NaN real part, and both.
template <class T>
struct ByValue<Complex<T>> {
  static bool less(Complex<T> a, Complex<T> b) {
    const auto nans = [](Complex<T> z) { return 2 * is_nan(z.re) + is_nan(z.im); };
    if (nans(a) != nans(b)) return nans(a) < nans(b);
    return a.re == b.re || is_nan(a.re) ? ByValue<T>::less(a.im, b.im) : a.re < b.re;
  }
  static bool equal(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
};

template <class T, class Order>
struct Bisect {
  Search search;
  Order order;

  /// The last element that comes `before`, or else the first. The range shrinks alike for every needle.
  USMARRAY_INLINE const T* narrow(auto before) const {
    const T* low = sorted();
    for (auto left = static_cast<std::uint64_t>(search.length); left > 1; left -= left / 2) {
      const T* middle = low + left / 2;
      low = before(*middle) ? middle : low;
    }
    return low;
  }

  USMARRAY_INLINE int64_t count(auto before) const {
    const T* last = narrow(before);
    return last - sorted() + before(*last);
  }

  USMARRAY_INLINE const T* sorted() const { return reinterpret_cast<const T*>(search.sorted.data); }

  USMARRAY_INLINE void operator()(int64_t i) const {
    const T needle = reinterpret_cast<const T*>(search.needles.data)[i];
    const int64_t place = search.right ? count([&](T x) USMARRAY_INLINE { return !order.less(needle, x); })
                                       : count([&](T x) USMARRAY_INLINE { return order.less(x, needle); });
    if (search.result.dtype == bool_) {
      reinterpret_cast<std::uint8_t*>(search.result.data)[i] =
          order.equal(sorted()[std::min(place, search.length - 1)], needle);
    } else {
      reinterpret_cast<int64_t*>(search.result.data)[i] = place;
    }
  }
};

}  // namespace

void search_sorted(runtime::Queue& queue, const Search& search) {
  const DType dtype = search.sorted.dtype;
  if (itemsize(dtype) < 4) {
    return dispatch<uint8, uint16>(core::carrier_dtype(dtype), [&]<DType D>(Tag<D>) {
      for_each(queue, search.count,
               Bisect<Type<D>, ByKey<Type<D>>>{search, {{dtype, false}, kind(dtype) == Kind::real}});
    });
  }
  dispatch<int32, uint32, int64, uint64, float32, float64, complex64, complex128>(
      dtype,
      [&]<DType D>(Tag<D>) { for_each(queue, search.count, Bisect<Type<D>, ByValue<Type<D>>>{search, {}}); });
}

}  // namespace usmarray::kernels
