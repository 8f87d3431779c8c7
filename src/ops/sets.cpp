#include "ops/lookup.hpp"
#include "plan/tuning.hpp"

namespace usmarray {
namespace {

/// An array's elements in sorted order, with a mark where each run of equal ones starts.
class Runs {
 public:
  Runs(std::string_view name, const Array& x, bool with_positions)
      : op_{name, x},
        shape_{x.shape()},
        size_{x.size()},
        sorted_{sort_along(op_, flatten(op_, x), 0, false, with_positions ? Wanted::both : Wanted::values)},
        starts_{op_.allocate({size_}, bool_)} {
    assign(op_, slice(starts_, 0, 0, 1), true);
    not_equal(slice(*sorted_.values, 0, 1, size_), slice(*sorted_.values, 0, 0, -1),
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

/// Whether a pass over `x` would have ended when its call returns, so that reading its result is no wait.
bool is_at_hand(const Operation& op, const Array& x) {
  bool runs_now = false;
  run(op, {}, {&x}, [&](runtime::Queue& queue) { runs_now = queue.may_run_now(); });
  return runs_now;
}

/// Many needles with few possible values look their answers up in a table: of all the values of a narrow
/// dtype, or of the range of integers.
std::optional<Array> isin_by_table(const Operation& op, const Array& x, const Operand& set, bool invert) {
  const bool is_narrow = itemsize(x.dtype()) <= 2;
  if (x.size() < plan::many_needles ||
      !(is_narrow || (kind(x.dtype()) == Kind::integer && is_at_hand(op, x))))
    return std::nullopt;
  const DType carrier = core::carrier_dtype(x.dtype());
  const std::optional low = is_narrow ? std::nullopt : std::optional{reinterpret(min(x), carrier)};
  const std::uint64_t span =
      low ? (reinterpret(max(x), carrier) - *low).item<std::uint64_t>() : integer_limits(carrier).second;
  if (std::cmp_greater_equal(span, x.size() / plan::needles_per_entry)) return std::nullopt;
  const Array entries = arange(span + 1, {carrier, op.device(), op.usm_type()});
  const Array table = isin(reinterpret(low ? entries + *low : entries, x.dtype()), set, invert);
  const Array bits = reinterpret(x, carrier);
  return take(table, low ? bits - *low : bits, 0, IndexMode::clip);
}

Array isin_by_comparing(const Array& needles, const Array& members, bool invert) {
  return fuse([&] {
    Array found = needles == slice(members, 0, 0, 1);
    for (int64_t i = 1; i < members.size(); ++i) found = found | (needles == slice(members, 0, i, i + 1));
    return invert ? logical_not(found) : found;
  })();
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
  if (std::optional found = x1.array() ? isin_by_table(op, *x1.array(), x2, invert) : std::nullopt)
    return std::move(*found);
  const DType promoted = op.promote({x1, x2});
  const Array needles = set_operand(op, x1, promoted);
  const Array members = flatten(op, set_operand(op, x2, promoted));
  if (needles.size() >= plan::many_needles && members.size() > 0 &&
      members.size() <= plan::max_compared_members)
    return isin_by_comparing(needles, members, invert);
  const Array sorted = sort(members);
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
