// Statistical functions. Float sums are blocked and pairwise, and repeat bit for bit on a device.
#pragma once

#include <optional>

#include "usmarray/array.hpp"

namespace usmarray {

/// Integers are summed and multiplied in 64 bits unless a dtype is given.
Array sum(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array prod(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array min(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array max(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array mean(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array median(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array logsumexp(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});

/// The divisor is the number of elements less `correction`; the result is NaN unless that is positive.
Array var(const Array& x, const Axes& axis = {}, double correction = 0, const ReduceOptions& options = {});
Array std(const Array& x, const Axes& axis = {}, double correction = 0, const ReduceOptions& options = {});

/// The axis may be left out for a one-dimensional array.
Array cumulative_sum(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                     bool include_initial = false);
Array cumulative_prod(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                      bool include_initial = false);
Array cumulative_logsumexp(const Array& x, std::optional<std::int64_t> axis = {},
                           std::optional<DType> dtype = {}, bool include_initial = false);
Array cumulative_min(const Array& x, std::optional<std::int64_t> axis = {});
Array cumulative_max(const Array& x, std::optional<std::int64_t> axis = {});
/// NumPy's forms, which without an axis run over the flattened `x`.
Array cumsum(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
             const std::optional<Array>& out = {});
Array cumprod(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
              const std::optional<Array>& out = {});

/// These pass over NaNs. A line of nothing else gives 0 or 1 for a sum or a product, and otherwise NaN.
Array nansum(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanprod(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanmin(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanmax(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanmean(const Array& x, const Axes& axis = {}, const ReduceOptions& options = {});
Array nanvar(const Array& x, const Axes& axis = {}, double correction = 0, const ReduceOptions& options = {});
Array nanstd(const Array& x, const Axes& axis = {}, double correction = 0, const ReduceOptions& options = {});
Array nancumsum(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                const std::optional<Array>& out = {});
Array nancumprod(const Array& x, std::optional<std::int64_t> axis = {}, std::optional<DType> dtype = {},
                 const std::optional<Array>& out = {});

/// For each integer from 0 on, how often it occurs in `x`, or the sum of its weights.
Array bincount(const Array& x, const std::optional<Array>& weights = {}, std::int64_t minlength = 0);

/// For each of `count` bins, how many of the integers `bins` name it, or the sum of their weights. Others are
/// passed over, and nothing waits. But `as_indices`, negative ones count from the end, and others are an
/// IndexError. Integers are summed in 64 bits, and half types in float32.
Array bin_totals(const Array& bins, std::int64_t count, const std::optional<Array>& weights = {},
                 bool as_indices = false);

/// The same for the largest or the `smallest` of the real `values`, in a dtype of 32 bits or more. NaN wins.
/// An empty bin gets the dtype's opposite extreme, or an infinity.
Array bin_extremes(const Array& bins, std::int64_t count, const Array& values, bool smallest = false,
                   bool as_indices = false);

/// The bin of each number among ascending `edges`, as int32, or -1 if it has none. The last bin includes its
/// right edge.
Array find_bins(const Array& x, const Array& edges);

/// The `bin_totals` of what `find_bins` gives, with less memory.
Array histogram_totals(const Array& x, const Array& edges, const std::optional<Array>& weights = {});

/// The piecewise linear function through the points `xp`, which ascend, and `fp`. Beyond them it is `left`
/// and `right`, by default the first and the last of `fp`.
Array interp(const Array& x, const Array& xp, const Array& fp, const std::optional<Operand>& left = {},
             const std::optional<Operand>& right = {});

}  // namespace usmarray
