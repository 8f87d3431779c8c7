#include "ops/lookup.hpp"

namespace usmarray {
namespace {

/// An array's elements in sorted order, with a mark where each run of equal ones starts.
class Runs {
 public:
  Runs(std::string_view name, const Array& x, bool with_positions)
      : op_{name, x},
        shape_{x.shape()},
        size_{x.size()},
        sorted_{sort_along(op_, flatten(op_, x), 0, false, with_positions)},
        starts_{op_.allocate({size_}, bool_)} {
    assign(op_, slice(starts_, 0, 0, 1), true);
    not_equal(slice(sorted_.values, 0, 1, size_), slice(sorted_.values, 0, 0, -1),
              {.out = slice(starts_, 0, 1, size_)});
  }

  Array values() const { return select(op_, starts_, sorted_.values); }
  Array first_indices() const { return select(op_, starts_, sorted_.positions); }
  Array counts() const { return diff(select(op_, starts_), 0, 1, {}, size_); }

  Array inverse_indices() const {
    const Array inverse = op_.allocate({size_}, int64);
    Lookup places = look_along(inverse, 0, *sorted_.positions, 0, IndexMode::clip);
    places.distinct = true;
    scatter(op_, places, cumulative_sum(starts_) -= 1);
    return reshape(inverse, shape_);
  }

 private:
  Operation op_;
  Shape shape_;
  int64_t size_;
  Sorted sorted_;
  Array starts_;
};

/// An integer scalar keeps its value, whatever the other operand is.
Array set_operand(const Operation& op, const Operand& operand, DType promoted) {
  const Scalar* scalar = operand.scalar();
  if (!scalar) return *operand.array();
  for (const DType dtype : {promoted, int64, uint64}) {
    if (core::fits(*scalar, dtype)) return to_array(op, operand, dtype);
  }
  return filled(op, {}, float32, std::numeric_limits<float>::infinity());  // equal to no integer
}

}  // namespace

UniqueAll unique_all(const Array& x) {
  const Runs runs{"unique_all", x, true};
  return {runs.values(), runs.first_indices(), runs.inverse_indices(), runs.counts()};
}

std::pair<Array, Array> unique_counts(const Array& x) {
  const Runs runs{"unique_counts", x, false};
  return {runs.values(), runs.counts()};
}

std::pair<Array, Array> unique_inverse(const Array& x) {
  const Runs runs{"unique_inverse", x, true};
  return {runs.values(), runs.inverse_indices()};
}

Array unique_values(const Array& x) { return Runs{"unique_values", x, false}.values(); }

Array isin(const Operand& x1, const Operand& x2, bool invert) {
  const Operation op{"isin", x1, x2};
  // Many needles of a narrow dtype look their answers up in a table of all its values.
  if (const Array* x = x1.array(); x && itemsize(x->dtype()) <= 2) {
    const int64_t count = int64_t{1} << 8 * itemsize(x->dtype());
    const DType carrier = core::carrier_dtype(x->dtype());
    if (x->size() > 4 * count) {
      const Array all = reinterpret(arange(count, {carrier, op.device(), op.usm_type()}), x->dtype());
      return take(isin(all, x2, invert), reinterpret(*x, carrier), 0, IndexMode::clip);
    }
  }
  const DType promoted = op.promote({x1, x2});
  const Array needles = set_operand(op, x1, promoted);
  const Array sorted = sort(flatten(op, set_operand(op, x2, promoted)));
  const auto has = [&](DType dtype) {
    return bisect(op, sorted, cast(op, needles, dtype), Side::left, bool_);
  };
  // Without a common dtype, integers are cast to the set's 64 bits. A needle whose top bit is then set has
  // changed its value, so the set cannot have it.
  const Array found = lack_common_integer(needles.dtype(), sorted.dtype())
                          ? has(core::accumulator_dtype(sorted.dtype())) & (cast(op, needles, int64) >= 0)
                          : has(op.promote({needles, sorted}));
  return invert ? logical_not(found) : found;
}

}  // namespace usmarray
