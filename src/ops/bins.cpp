// The functions that put numbers into bins.
#include "kernels/bins/bins.hpp"

#include "ops/lookup.hpp"

namespace usmarray {
namespace {

void check_weights(const Operation& op, const Array& x, const std::optional<Array>& weights) {
  if (weights && weights->shape() != x.shape()) {
    fail<ValueError>(op, "values of shape {} have weights of shape {}; give one for each",
                     core::tuple(x.shape()), core::tuple(weights->shape()));
  }
}

void check_bins(const Operation& op, const Array& bins, int64_t count, const std::optional<Array>& weights) {
  check_index_dtype(op, bins);
  if (count < 0) fail<ValueError>(op, "cannot make {} bins; the number must not be negative", count);
  check_weights(op, bins, weights);
}

/// Calls `kernel` with the queue and the job of filling the `totals`.
void fill_bins(const Operation& op, const Array& totals, const Array& bins,
               const std::optional<Array>& weights, bool as_indices, auto kernel) {
  const Array places =
      contiguous(op, bins, itemsize(bins.dtype()) < 4 || bins.dtype() == int32 ? int32 : int64);
  const std::optional dense =
      weights ? std::optional{contiguous(op, *weights, totals.dtype())} : std::nullopt;
  const int64_t from_end = as_indices && is_signed_integer(bins.dtype()) ? totals.size() : 0;
  bool is_in_range = totals.size() > 0 || !as_indices;
  if (totals.size() > 0) {
    run(op, {&totals}, {&places, dense ? &*dense : nullptr}, [&](runtime::Queue& queue) {
      is_in_range =
          kernel(queue, kernels::BinTotals{view(places), places.size(), dense ? view(*dense).data : nullptr,
                                           view(totals), totals.size(), from_end, as_indices});
    });
  }
  if (!is_in_range) check_indices(op, bins, totals.size(), 0);
}

/// A vector of `count` totals: of int64 without weights, and else of the weights' dtype, which is of 64 bits
/// or floating.
Array total_bins(const Operation& op, const Array& bins, const std::optional<Array>& weights, int64_t count,
                 bool as_indices) {
  const DType dtype = weights ? weights->dtype() : int64;
  if (bins.size() == 0) return filled(op, {count}, dtype, 0);
  Array totals = op.allocate({count}, dtype);
  if (kind(dtype) == Kind::complex) {
    for (const auto part : {real, imag})
      assign(op, part(totals), total_bins(op, bins, part(*weights), count, as_indices));
  } else {
    fill_bins(op, totals, bins, weights, as_indices, kernels::total_bins);
  }
  return totals;
}

/// The dtype in which `x` is placed among the `knots`.
DType lookup_dtype(const Operation& op, const Array& x, const Array& knots) {
  const DType dtype = op.promote({x, knots});
  if (kind(dtype) == Kind::complex)
    fail<TypeError>(op, "{} numbers have no place on a line; take their real parts or magnitudes", dtype);
  op.check_ndim(knots, 1);
  return core::compute_dtype(floating(op, dtype));
}

}  // namespace

Array bin_totals(const Array& bins, int64_t count, const std::optional<Array>& weights, bool as_indices) {
  const Operation op{"bin_totals", bins, weights};
  check_bins(op, bins, count, weights);
  if (!weights) return total_bins(op, bins, weights, count, as_indices);
  return total_bins(op, bins,
                    cast(op, *weights, core::compute_dtype(core::accumulator_dtype(weights->dtype()))), count,
                    as_indices);
}

Array bin_extremes(const Array& bins, int64_t count, const Array& values, bool smallest, bool as_indices) {
  const Operation op{"bin_extremes", bins, values};
  check_bins(op, bins, count, values);
  const DType given = values.dtype();
  if (kind(given) == Kind::complex)
    fail<TypeError>(op, "the values are {}; take their real parts or magnitudes", given);
  const DType narrowest = kind(given) == Kind::real ? float32 : is_signed_integer(given) ? int32 : uint32;
  Array extremes = op.allocate({count}, promote_types(given, narrowest));
  fill_bins(op, extremes, bins, values, as_indices,
            [&](runtime::Queue& queue, const kernels::BinTotals& job) {
              return kernels::find_bin_extremes(queue, job, smallest);
            });
  return extremes;
}

Array bincount(const Array& x, const std::optional<Array>& weights, int64_t minlength) {
  const Operation op{"bincount", x, weights};
  op.check_ndim(x, 1);
  if (kind(x.dtype()) > Kind::integer)
    fail<TypeError>(op, "not defined for {}; cast to an integer dtype first", x.dtype());
  if (minlength < 0) fail<ValueError>(op, "minlength is {}; it must not be negative", minlength);
  if (weights && kind(weights->dtype()) == Kind::complex)
    fail<TypeError>(op, "the weights are {}; they must be real", weights->dtype());
  const Array bins = x.dtype() == bool_ ? cast(op, x, int32) : x;
  if (x.size() > 0) {
    // Without their sign, negative values are the largest.
    const int bits = 8 * itemsize(bins.dtype());
    const auto highest = max(reinterpret(bins, core::unsigned_dtype(bits / 8))).item<std::uint64_t>();
    if (is_signed_integer(x.dtype()) && highest >> (bits - 1) != 0)
      fail<ValueError>(op, "cannot count {}; values must not be negative", min(bins).item());
    if (highest >> 53 != 0) fail<ValueError>(op, "{} bins are too many; use unique_counts", highest);
    minlength = std::max(minlength, static_cast<int64_t>(highest) + 1);
  }
  return bin_totals(bins, minlength,
                    weights ? std::optional{cast(op, *weights, op.default_dtype(Kind::real))} : std::nullopt);
}

Array find_bins(const Array& x, const Array& edges) {
  const Operation op{"find_bins", x, edges};
  const DType dtype = lookup_dtype(op, x, edges);
  if (!std::in_range<std::int32_t>(edges.size()))
    fail<ValueError>(op, "{} edges are too many; use searchsorted", edges.size());
  if (x.size() == 0 || edges.size() < 2) return filled(op, x.shape(), int32, -1);
  if (std::max(kind(x.dtype()), kind(edges.dtype())) < Kind::real &&
      itemsize(x.dtype()) == 8) {  // too wide for floats
    const Array below = searchsorted(edges, x, Side::right) - 1;
    const int64_t last = edges.size() - 2;
    return cast(op, where(below <= last, below, where(x == edges[-1], last, -1)), int32);
  }
  const Array values = contiguous(op, x, dtype);
  const Array knots = contiguous(op, edges, dtype);
  Array bins = op.allocate(x.shape(), int32);
  run(op, {&bins}, {&values, &knots}, [&](runtime::Queue& queue) {
    kernels::find_intervals(queue, {view(values), x.size(), view(knots), knots.size(), view(bins).data});
  });
  return bins;
}

Array histogram_totals(const Array& x, const Array& edges, const std::optional<Array>& weights) {
  const Operation op{"histogram_totals", x, edges, weights};
  check_weights(op, x, weights);
  const DType dtype = lookup_dtype(op, x, edges);
  const int64_t scratch = x.size() * (itemsize(int32) + (dtype == x.dtype() ? 0 : itemsize(dtype)));
  const Array values = flatten(op, x);
  const std::optional flat_weights = weights ? std::optional{flatten(op, *weights)} : std::nullopt;
  std::optional<Array> totals;
  // Each slab has totals of its own, which have to be the lesser work.
  for (const Slab& slab :
       slabs(op, x.size(), scratch, std::max(nbytes(x), 8 * edges.size() * itemsize(int64)))) {
    const Array own = bin_totals(find_bins(slab.of(values), edges), std::max<int64_t>(edges.size() - 1, 0),
                                 weights ? std::optional{slab.of(*flat_weights)} : std::nullopt);
    totals = totals ? add(*totals, own) : own;
  }
  return *totals;
}

Array interp(const Array& x, const Array& xp, const Array& fp, const std::optional<Operand>& left,
             const std::optional<Operand>& right) {
  const Operation op{"interp", x, xp, fp, left, right};
  lookup_dtype(op, x, xp);
  if (fp.shape() != xp.shape() || xp.size() == 0) {
    fail<ValueError>(op, "xp has shape {} and fp {}; give two vectors of the same length, not empty",
                     core::tuple(xp.shape()), core::tuple(fp.shape()));
  }
  const DType wide = op.default_dtype(Kind::real);
  const bool is_complex = kind(fp.dtype()) == Kind::complex;
  const DType dtype = op.default_dtype(is_complex ? Kind::complex : Kind::real);
  const Array ends = op.allocate({2}, dtype);
  assign(op, ends[0], left.value_or(fp[0]));
  assign(op, ends[1], right.value_or(fp[-1]));
  Array result = op.allocate(x.shape(), dtype);
  if (is_complex) {
    for (const auto part : {real, imag})
      assign(op, part(result), interp(x, xp, part(fp), part(ends)[0], part(ends)[1]));
  } else if (x.size() > 0) {
    const Array values = contiguous(op, x, wide);
    const Array knots = contiguous(op, xp, wide);
    const Array heights = contiguous(op, fp, wide);
    run(op, {&result}, {&values, &knots, &heights, &ends}, [&](runtime::Queue& queue) {
      kernels::interpolate(queue, {view(values), x.size(), view(knots), knots.size(), view(result).data},
                           view(heights).data, view(ends).data);
    });
  }
  return result;
}

}  // namespace usmarray
