#include "../bind.hpp"

namespace usmarray::python {

void bind_sets(const Chapter& m) {
  m.def(
      "isin(x1, x2, /, assume_unique=False, invert=False)",
      [](const Operand& x1, const Operand& x2, bool, bool invert) { return isin(x1, x2, invert); },
      "Whether each of `x1` occurs in `x2`, or with `invert` whether it does not.");
  m.def(
      "unique_all(x, /) -> UniqueAll(values, indices, inverse_indices, counts)",
      [](const Array& x) {
        const auto [values, indices, inverse_indices, counts] = unique_all(x);
        return std::vector{values, indices, inverse_indices, counts};
      },
      "The unique values, where each first occurs, which of them each element is, and their counts.");
  m.def("unique_counts(x, /) -> UniqueCounts(values, counts)", unique_counts,
        "The unique values, and how often each occurs.");
  m.def("unique_inverse(x, /) -> UniqueInverse(values, inverse_indices)", unique_inverse,
        "The unique values, and which of them each element is.");
  m.def("unique_values(x, /)", unique_values, "The unique values, sorted. Every NaN is one of its own.");
}

}  // namespace usmarray::python
