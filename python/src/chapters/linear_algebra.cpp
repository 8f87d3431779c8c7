#include "../bind.hpp"

namespace usmarray::python {

void bind_linear_algebra(const Chapter& m) {
  m.def("_sliding_dot(signal, taps, before, after)", sliding_dot);
  m.def(
      "matmul(x1, x2, /, out=None, *, dtype=None)",
      [](const Array& x1, const Array& x2, const std::optional<Array>& out, std::optional<DType> dtype) {
        return dtype ? matmul(*cast_by_rule(x1, dtype).array(), *cast_by_rule(x2, dtype).array(), out)
                     : matmul(x1, x2, out);
      },
      "The matrix product. Leading axes broadcast, and a vector acts as one row or one column.");
  // Programs call it on short rows in their innermost loops, where a Python frame would double its time.
  m.def(
      "dot(a, b, out=None)",
      [](const Array& a, const Array& b, const std::optional<Array>& out) {
        if (a.ndim() == 0 || b.ndim() == 0) return multiply(a, b, {out});
        return b.ndim() <= 2 ? matmul(a, b, out) : into(out, tensordot(a, b, -1, -2));
      },
      "Sums of products over the last axis of the first array and the last but one of the second.");
  m.def("matrix_transpose(x, /)", matrix_transpose, "A view with the last two axes swapped.");
  m.def(
      "tensordot(x1, x2, /, axes: int | Sequence[Ints] = 2)",
      [](const Array& x1, const Array& x2, Argument axes) {
        const auto contract = [&](const auto&... over) {
          return without_gil([&] { return tensordot(x1, x2, over...); });
        };
        if (!axes.is_sequence()) return contract(axes.as<std::int64_t>());
        if (const std::size_t count = nb::len(axes.object()); count != 2) {
          Operation{"tensordot"}.fail<ValueError>(
              fmt::format("axes has {} items; give a number, or the axes of each array as a pair", count));
        }
        const auto pair = axes.as<std::vector<Axes>>();
        return contract(pair[0], pair[1]);
      },
      "Sums of products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes.");
  m.def("vecdot(x1, x2, /, *, axis=-1)", vecdot, "The sum of ``conj(x1) * x2`` along an axis.");
}

}  // namespace usmarray::python
