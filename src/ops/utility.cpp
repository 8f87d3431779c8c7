// diff, isclose and allclose. The chapter's other functions are reductions.
#include "ops/chapter.hpp"

namespace usmarray {

Array diff(const Array& x, int64_t axis, int64_t n, const std::optional<Operand>& prepend,
           const std::optional<Operand>& append) {
  const Operation op{"diff", x, prepend, append};
  if (n < 0) fail<ValueError>(op, "n is {}; it must not be negative", n);
  const int along = op.axis(axis, x.ndim());
  if (n == 0) return copy(x);

  Shape layer = x.shape();
  layer[along] = 1;
  std::vector<Array> parts;
  for (const std::optional<Operand>& given : {prepend, std::optional<Operand>{x}, append}) {
    if (!given) continue;
    Array part = given->array() ? *given->array() : to_array(op, *given, op.promote({x, *given}));
    if (part.ndim() == 0) part = broadcast_to(part, layer);
    Shape shape = part.shape();
    if (part.ndim() == x.ndim()) shape[along] = 1;
    if (shape != layer) {
      fail<ValueError>(op, "shape {} does not join shape {}; they may differ only along axis {}",
                       core::tuple(part.shape()), core::tuple(x.shape()), along);
    }
    parts.push_back(part);
  }

  Array result = parts.size() > 1 ? concat(parts, along) : x;
  if (Shape shape = result.shape(); result.size() == 0 || n >= shape[along]) {  // an empty axis may be vast
    shape[along] = std::max<int64_t>(shape[along] - n, 0);
    return op.allocate(std::move(shape), result.dtype());
  }
  const DType dtype = result.dtype();
  if (n > 1) result = cast(op, result, core::compute_dtype(dtype));
  for (; n > 0; --n) {
    const Array later = slice(result, along, 1, result.shape()[along]);
    const Array earlier = slice(result, along, 0, -1);
    result = result.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return cast(op, result, dtype);
}

Array isclose(const Operand& a, const Operand& b, const Operand& rtol, const Operand& atol, bool equal_nan) {
  const Operation op{"isclose", a, b};
  const DType dtype = op.promote({a, b, 0.0});
  const auto compare = [&] {
    const Array x = cast(op, to_array(op, a, dtype), core::compute_dtype(dtype));
    const Array y = cast(op, to_array(op, b, dtype), core::compute_dtype(dtype));
    const Array close = (x == y) | (isfinite(y) & (abs(x - y) <= add(atol, multiply(rtol, abs(y)))));
    return equal_nan ? close | (isnan(x) & isnan(y)) : close;
  };
  return fuse(compare)();
}

bool allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  const Operation op{"allclose", a, b};
  return std::get<bool>(all(isclose(a, b, rtol, atol, equal_nan)).item().value());
}

}  // namespace usmarray
