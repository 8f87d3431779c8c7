// The reductions, with NumPy's `initial`, `where` and `ddof`.
#include "../bind.hpp"

namespace usmarray::python {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::optional<Array> mask_for(const Operand& chosen, const Array& x) {
  const std::optional<Array> mask = mask_of(chosen, x);
  return mask ? std::optional{broadcast_to(*mask, x.shape())} : std::nullopt;
}

/// A number or a 0-dimensional array as an element of `like`.
Array element_like(const Array& like, const Operand& value) {
  return full({}, value, {like.dtype(), like.device(), like.usm_type()});
}

/// A reduction whose results `combine`. What `where` leaves out counts as `identity`; if that is -1, as
/// `initial`.
template <auto reduce, auto combine, int identity = -1>
Array with_initial(const Array& x, const Axes& axis, const ReduceOptions& options,
                   const std::optional<Operand>& initial, const Operand& chosen) {
  const std::optional<Array> mask = mask_for(chosen, x);
  if (!mask && !initial) return reduce(x, axis, options);
  if (identity < 0 && !initial)
    Operation{"reduce"}.fail<ValueError>("where may leave nothing to compare; give initial too");
  const Array kept = mask ? where(*mask, x, element_like(x, identity < 0 ? *initial : identity)) : x;
  if (!initial) return reduce(kept, axis, options);
  const bool is_vacant = identity < 0 && x.size() == 0;
  const Array result =
      is_vacant ? full_like(any(x, axis, {.keepdims = options.keepdims}), *initial, {.dtype = x.dtype()})
                : reduce(kept, axis, {options.dtype, options.keepdims});
  return into(options.out, combine(result, element_like(result, *initial), {}));
}

template <auto reduce, int identity>
Array with_mask(const Array& x, const Axes& axis, const ReduceOptions& options, const Operand& chosen) {
  return with_initial<reduce, logical_and, identity>(x, axis, options, std::nullopt, chosen);
}

/// `plain` of the chosen elements, by way of the variant that skips NaNs.
Array of_chosen(const Array& x, const Axes& axis, const ReduceOptions& options, const Operand& chosen,
                auto plain, auto skipping, bool skips_nans) {
  const std::optional<Array> mask = mask_for(chosen, x);
  if (!mask) return plain(x, options);
  const Array result =
      skipping(where(*mask, x, not_a_number), ReduceOptions{options.dtype, options.keepdims});
  return into(options.out, skips_nans ? result
                                      : where(any(*mask & isnan(x), axis, {.keepdims = options.keepdims}),
                                              not_a_number, result));
}

template <auto average>
Array mean_where(const Array& x, const Axes& axis, const ReduceOptions& options, const Operand& chosen) {
  const auto by = [&](auto reduce) {
    return [&axis, reduce](const Array& y, const ReduceOptions& own) { return reduce(y, axis, own); };
  };
  return of_chosen(x, axis, options, chosen, by(average), by(nanmean), average == nanmean);
}

template <auto variance, auto skipping>
Array with_ddof(const Array& x, const Axes& axis, const ReduceOptions& options, double ddof,
                const Operand& chosen, double correction) {
  const Operation op{"var"};
  if (correction != 0 && ddof != 0)
    op.fail<ValueError>(
        fmt::format("correction ({}) and ddof ({}) mean the same; give one", correction, ddof));
  if (options.dtype && kind(*options.dtype) < Kind::real)
    op.fail<TypeError>(fmt::format("cannot compute in {}; use a floating dtype", to_string(*options.dtype)));
  const auto by = [&](auto reduce) {
    return [&, reduce](const Array& y, const ReduceOptions& own) {
      return reduce(y, axis, ddof + correction, own);
    };
  };
  return of_chosen(x, axis, options, chosen, by(variance), by(skipping), variance == skipping);
}

}  // namespace

void bind_reductions(const Chapter& m) {
  const std::string total =
      "(x, /, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True)";
  const std::string extreme = "(x, /, axis=None, out=None, keepdims=False, initial=None, where=True)";
  const std::string truth = "(x, /, axis=None, out=None, keepdims=False, *, where=True)";
  const std::string average = "(x, /, axis=None, dtype=None, out=None, keepdims=False, *, where=True)";
  const std::string dispersion =
      "(x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=False, *, where=True, correction=0.0)";

  m.def("all" + truth, with_mask<all, 1>, "Whether every element is true.");
  m.def("any" + truth, with_mask<any, 0>, "Whether some element is true.");
  m.def("logsumexp(x, /, axis=None, *, dtype=None, keepdims=False, out=None)", logsumexp,
        "``log(sum(exp(x)))``, without overflow on the way.");
  m.def("max" + extreme, with_initial<max, maximum>, "The largest element; NaN if there is one.");
  m.def("mean" + average, mean_where<mean>, "The arithmetic mean.");
  m.def("min" + extreme, with_initial<min, minimum>, "The smallest element; NaN if there is one.");
  m.def("nanmax" + extreme, with_initial<nanmax, fmax>,
        "`max` of the elements that are not NaN; NaN if there are none.");
  m.def("nanmean" + average, mean_where<nanmean>, "`mean` of the elements that are not NaN.");
  m.def("nanmin" + extreme, with_initial<nanmin, fmin>,
        "`min` of the elements that are not NaN; NaN if there are none.");
  m.def("nanprod" + total, with_initial<nanprod, multiply, 1>, "`prod`, with NaNs as 1.");
  m.def("nanstd" + dispersion, with_ddof<nanstd, nanstd>, "`std` of the elements that are not NaN.");
  m.def("nansum" + total, with_initial<nansum, add, 0>, "`sum`, with NaNs as 0.");
  m.def("nanvar" + dispersion, with_ddof<nanvar, nanvar>, "`var` of the elements that are not NaN.");
  m.def("prod" + total, with_initial<prod, multiply, 1>,
        "The product. Integers are multiplied in 64 bits unless `dtype` is given.");
  m.def("std" + dispersion, with_ddof<usmarray::std, nanstd>,
        "The standard deviation: the square root of `var`.");
  m.def("sum" + total, with_initial<sum, add, 0>,
        "The sum. Integers are added in 64 bits unless `dtype` is given, and floats in blocks and pairs.");
  m.def("var" + dispersion, with_ddof<var, nanvar>,
        "The variance. Its divisor is the number of elements less `correction`, which NumPy calls `ddof`.");
}

}  // namespace usmarray::python
