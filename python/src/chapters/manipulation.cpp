#include "../bind.hpp"

namespace usmarray::python {

namespace {

/// The parts of a join, with each number as an array of the dtype that they all promote to.
std::vector<Array> all_arrays(const std::vector<Operand>& parts, const std::optional<Array>& out) {
  std::optional<Options> beside;
  std::vector<Array> arrays;
  for (const Operand& part : parts) {
    if (part.scalar() && !beside) {
      const Operation op{"concatenate", std::span{parts}, out};
      beside = {op.promote(parts), op.device(), op.usm_type()};
    }
    arrays.push_back(part.array() ? *part.array() : full({}, *part.scalar(), *beside));
  }
  return arrays;
}

/// The parts of a join in the dtype of its result, if that is given or `casting` allows no promotion.
std::vector<Array> all_cast(std::vector<Array> arrays, const std::optional<Array>& out,
                            std::optional<DType> dtype, Casting casting) {
  if (dtype && out) Operation{"dtype"}.fail<TypeError>("both out and dtype are given; leave out dtype");
  if (out) dtype = out->dtype();
  if (!dtype && (casting == Casting::no || casting == Casting::equiv)) {
    for (const Array& x : arrays) dtype = promote_types(dtype.value_or(x.dtype()), x.dtype());
  }
  if (!dtype) return arrays;
  for (Array& x : arrays) x = *cast_by_rule(x, dtype, casting).array();
  return arrays;
}

}  // namespace

void bind_manipulation(const Chapter& m) {
  m.def("_as_strided(x, shape, strides, offset=0, dtype=None)", as_strided);
  m.def("broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]", broadcast_arrays,
        "Read-only views of the arrays in the shape that they broadcast to.");
  m.def("broadcast_shapes(*shapes: Ints) -> tuple[int, ...]", broadcast_shapes,
        "The shape that all the shapes broadcast to.");
  m.def("broadcast_to(x, /, shape)", broadcast_to, "A read-only view of `x` stretched to `shape`.");
  m.def("concat(arrays, /, axis=0)", concat,
        "The arrays joined along an axis; with None, flattened and joined.");
  m.def(
      "concatenate(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')",
      [](const std::vector<Operand>& parts, std::optional<std::int64_t> axis, const std::optional<Array>& out,
         std::optional<DType> dtype, Casting casting) {
        return into(out, concat(all_cast(all_arrays(parts, out), out, dtype, casting), axis));
      },
      "NumPy's form of `concat`, with `out` and `dtype`.");
  m.def("diagonal(x, /, offset=0, axis1=0, axis2=1)", diagonal,
        "A read-only view of a diagonal, as the last axis.");
  m.def("expand_dims(x, /, axis: Ints = 0)", expand_dims,
        "A view with new axes of length 1 at the given positions of the result.");
  m.def("flip(x, /, axis=None)", flip,
        "A view with the order of the elements reversed along some axes, or all.");
  m.def("moveaxis(x, source: Ints, destination: Ints, /)", moveaxis,
        "A view with some axes at new positions and the others in their old order.");
  m.def("permute_dims(x, /, axes: Sequence[int])", permute_dims,
        "A view whose axis i is axis ``axes[i]`` of `x`.");
  m.def("repeat(x, repeats, /, axis=None)", repeat,
        "Each element repeated a number of times, along an axis or in the flattened `x`.");
  m.def(
      "reshape(x, /, shape, order: Literal['C', 'F'] = 'C', *, copy=None)",
      [](const Array& x, const Shape& shape, Order order, std::optional<bool> copy) {
        return reshape(x, shape, copy, order);
      },
      "`x` in a new shape, of which one extent may be -1: a view if the strides allow one, else a copy.");
  m.def("roll(x, /, shift, axis=None)", roll,
        "A copy with the elements shifted around some axes, or around the flattened `x`.");
  m.def("squeeze(x, /, axis=None)", squeeze, "A view without some axes of length 1, or without all of them.");
  m.def(
      "stack(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')",
      [](std::vector<Array> arrays, std::int64_t axis, const std::optional<Array>& out,
         std::optional<DType> dtype, Casting casting) {
        return into(out, stack(all_cast(std::move(arrays), out, dtype, casting), axis));
      },
      "Arrays of one shape joined along a new axis.");
  m.def("swapaxes(x, /, axis1, axis2)", swapaxes, "A view with two axes exchanged.");
  m.def("tile(x, repetitions, /)", tile, "The whole of `x` repeated along each axis.");
  m.def("transpose(x, /, axes=None)", permute_dims,
        "NumPy's form of `permute_dims`: without `axes` it reverses them.");
  m.def(
      "unstack(x, /, *, axis=0) -> tuple[Array, ...]",
      [](const Array& x, std::int64_t axis) { return unstack(x.ndim() == 1 ? copy(x) : x, axis); },
      "A view for each index along an axis; for a vector, copies of its elements.");
}

}  // namespace usmarray::python
