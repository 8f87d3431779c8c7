#include "kernels/for_each.hpp"
#include "kernels/functors/complex.hpp"
#include "kernels/sort/keys.hpp"

namespace usmarray::kernels {
namespace {

template <class Bits>
struct ByKey {
  Keys<Bits> keys;
  bool operator()(Bits a, Bits b) const { return keys(a) < keys(b); }
};

/// NumPy's order: numbers, then those with a NaN imaginary part, a NaN real part, and both.
template <class Bits>
struct ByParts {
  struct Parts {
    Bits re;
    Bits im;
  };
  Keys<Bits> keys;

  bool operator()(Parts a, Parts b) const {
    a = {keys(a.re), keys(a.im)};
    b = {keys(b.re), keys(b.im)};
    const auto nans = [](Parts z) { return 2 * (z.re == Keys<Bits>::all) + (z.im == Keys<Bits>::all); };
    if (nans(a) != nans(b)) return nans(a) < nans(b);
    return a.re != b.re ? a.re < b.re : a.im < b.im;
  }
};

template <class T, class Less>
struct Bisect {
  Search search;
  Less less;

  void operator()(int64_t i) const {
    const auto* sorted = reinterpret_cast<const T*>(search.sorted.data);
    const T needle = reinterpret_cast<const T*>(search.needles.data)[i];
    // The place lies in [low, low + left]; `left` shrinks the same way for every needle.
    int64_t low = 0;
    for (int64_t left = search.length; left > 0; left /= 2) {
      const T middle = sorted[low + (left - 1) / 2];
      if (search.right ? !less(needle, middle) : less(middle, needle)) low += (left + 1) / 2;
    }
    search.places[i] = low;
  }
};

}  // namespace

void search_sorted(runtime::Queue& queue, const Search& search) {
  const DType dtype = search.sorted.dtype;
  dispatch_bits(real_dtype(dtype), [&]<class Bits>(std::type_identity<Bits>) {
    const Keys<Bits> keys{real_dtype(dtype), false};
    if (kind(dtype) != Kind::complex) {
      for_each(queue, search.count, Bisect<Bits, ByKey<Bits>>{search, {keys}});
    } else if constexpr (sizeof(Bits) >= sizeof(float)) {
      for_each(queue, search.count, Bisect<typename ByParts<Bits>::Parts, ByParts<Bits>>{search, {keys}});
    }
  });
}

}  // namespace usmarray::kernels
