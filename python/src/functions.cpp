// The functions that the package wraps, by chapter of the standard.
#include "bind.hpp"

namespace usmarray::python {

void bind_functions(nb::module_& m) {
  bind<Array, const Array&, const Options&, std::optional<bool>>(m, "asarray", asarray);
  bind<Array, const Scalar&, const Scalar&, const Scalar&, const Options&>(m, "arange", arange);
  bind(m, "copy", copy);
  bind(m, "empty", empty);
  bind(m, "empty_like", empty_like);
  bind(m, "eye", eye);
  bind(m, "full", full);
  bind(m, "full_like", full_like);
  bind(m, "linspace", linspace);
  bind(m, "meshgrid", meshgrid);
  bind(m, "ones", ones);
  bind(m, "ones_like", ones_like);
  bind(m, "tril", tril);
  bind(m, "triu", triu);
  bind(m, "zeros", zeros);
  bind(m, "zeros_like", zeros_like);

  bind(m, "astype", astype);
  bind<bool, DType, DType>(m, "can_cast", can_cast);
  bind<bool, const Array&, DType>(m, "can_cast", can_cast, "_array");
  bind(m, "default_dtype", default_dtype);
  bind(m, "result_type", result_type);
  m.def(
      "_dtype",
      [](nb::handle dtype, std::string_view function) { return Argument{dtype, function}.as<DType>(); },
      nb::arg().none(), nb::arg());

  bind(m, "clip", clip);
  bind(m, "imag", imag);
  bind(m, "real", real);

  bind(m, "extract", extract);
  bind(m, "place", place);
  bind(m, "put", put);
  bind(m, "put_along_axis", put_along_axis);
  bind(m, "take", take);
  bind(m, "take_along_axis", take_along_axis);

  bind(m, "matmul", matmul);
  bind(m, "matrix_transpose", matrix_transpose);
  bind<Array, const Array&, const Array&, std::int64_t>(m, "tensordot", tensordot);
  bind<Array, const Array&, const Array&, const Axes&, const Axes&>(m, "tensordot", tensordot, "_over");
  bind(m, "vecdot", vecdot);

  bind(m, "broadcast_arrays", broadcast_arrays);
  bind(m, "broadcast_shapes", broadcast_shapes);
  bind(m, "broadcast_to", broadcast_to);
  bind(m, "concat", concat);
  bind(m, "diagonal", diagonal);
  bind(m, "expand_dims", expand_dims);
  bind(m, "flip", flip);
  bind(m, "moveaxis", moveaxis);
  bind(m, "permute_dims", permute_dims);
  bind(m, "repeat", repeat);
  bind(m, "reshape", reshape);
  bind(m, "roll", roll);
  bind(m, "squeeze", squeeze);
  bind(m, "stack", stack);
  bind(m, "swapaxes", swapaxes);
  bind(m, "tile", tile);
  bind(
      m, "unstack", +[](const Array& x, std::int64_t axis) {
        return unstack(x.ndim() == 1 ? copy(x) : x, axis);  // elements are copies
      });

  bind(m, "argmax", argmax);
  bind(m, "argmin", argmin);
  bind(m, "count_nonzero", count_nonzero);
  bind(m, "nonzero", nonzero);
  bind(m, "searchsorted", searchsorted);
  bind(m, "where", where);

  bind(m, "isin", isin);
  bind(
      m, "unique_all", +[](const Array& x) {
        const auto [values, indices, inverse_indices, counts] = unique_all(x);
        return std::tuple{values, indices, inverse_indices, counts};
      });
  bind(m, "unique_counts", unique_counts);
  bind(m, "unique_inverse", unique_inverse);
  bind(m, "unique_values", unique_values);

  bind(m, "argsort", argsort);
  bind(m, "sort", sort);
  bind(m, "top_k", top_k);

  bind(m, "bincount", bincount);
  bind(m, "cumulative_prod", cumulative_prod);
  bind(m, "cumulative_sum", cumulative_sum);
  bind(m, "logsumexp", logsumexp);
  bind(m, "max", max);
  bind(m, "mean", mean);
  bind(m, "median", median);
  bind(m, "min", min);
  bind(m, "prod", prod);
  bind(m, "std", usmarray::std);
  bind(m, "sum", sum);
  bind(m, "var", var);

  bind(m, "all", all);
  bind(m, "allclose", allclose);
  bind(m, "any", any);
  bind(m, "diff", diff);
}

}  // namespace usmarray::python
