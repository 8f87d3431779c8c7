// The statistical functions that are not reductions.
#include "../bind.hpp"

namespace usmarray::python {
namespace {

template <auto scan>
Array with_out(const Array& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
               bool include_initial, const std::optional<Array>& out) {
  return into(out, scan(x, axis, dtype, include_initial));
}

template <auto scan>
Array extreme_with_out(const Array& x, std::optional<std::int64_t> axis, const std::optional<Array>& out) {
  return into(out, scan(x, axis));
}

}  // namespace

void bind_statistics(const Chapter& m) {
  m.def("_bin_totals(bins, count, weights=None, as_indices=False)", bin_totals);
  m.def("_bin_extremes(bins, count, values, smallest, as_indices)", bin_extremes);
  m.def("_find_bins(x, edges)", find_bins);
  m.def("_histogram_totals(x, edges, weights)", histogram_totals);
  m.def("_interp(x, xp, fp, left, right)", interp);
  m.def("bincount(x, /, weights=None, minlength=0)", bincount,
        "For each integer from 0 on, how often it occurs in `x`, or the sum of its weights.");
  m.def("cumprod(x, /, axis=None, dtype=None, out=None)", cumprod,
        "NumPy's form of `cumulative_prod`: without an axis it runs over the flattened `x`.");
  m.def("cumsum(x, /, axis=None, dtype=None, out=None)", cumsum,
        "NumPy's form of `cumulative_sum`: without an axis it runs over the flattened `x`.");
  m.def("cumulative_logsumexp(x, /, *, axis=None, dtype=None, include_initial=False, out=None)",
        with_out<cumulative_logsumexp>,
        "The running `logsumexp` along an axis; with `include_initial` it starts with -inf.");
  m.def("cumulative_max(x, /, *, axis=None, out=None)", extreme_with_out<cumulative_max>,
        "The largest element so far along an axis.");
  m.def("cumulative_min(x, /, *, axis=None, out=None)", extreme_with_out<cumulative_min>,
        "The smallest element so far along an axis.");
  m.def("cumulative_prod(x, /, *, axis=None, dtype=None, include_initial=False, out=None)",
        with_out<cumulative_prod>,
        "Running products along an axis; with `include_initial` they start with 1.");
  m.def("cumulative_sum(x, /, *, axis=None, dtype=None, include_initial=False, out=None)",
        with_out<cumulative_sum>, "Running sums along an axis; with `include_initial` they start with 0.");
  m.def(
      "median(x, /, axis=None, out=None, overwrite_input=False, keepdims=False)",
      [](const Array& x, const Axes& axis, const ReduceOptions& options, bool) {
        return median(x, axis, options);
      },
      "The middle element, or the mean of the middle two; NaN if there is one.");
  m.def("nancumprod(x, /, axis=None, dtype=None, out=None)", nancumprod, "`cumprod`, with NaNs as 1.");
  m.def("nancumsum(x, /, axis=None, dtype=None, out=None)", nancumsum, "`cumsum`, with NaNs as 0.");
}

}  // namespace usmarray::python
