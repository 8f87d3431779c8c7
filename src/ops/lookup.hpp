// Gathering, scattering and masking: what subscripts and the indexing functions share.
#pragma once

#include "ops/chapter.hpp"

namespace usmarray::ops {

/// The elements of `source` that an array of indices chooses. For each point of `shape`, that is the
/// element `indices[point]` steps of `stride` from `origins[point]`.
struct Lookup {
  Array source;
  Shape shape;
  Layout origins;  ///< in the memory of `source`; it broadcasts to `shape`, and so do the indices
  Array indices;
  int64_t extent;
  int64_t stride;
  int axis;  ///< for messages
  IndexMode mode;
  bool distinct = false;  ///< whether the points are known to choose different elements
};

/// `indices` takes the place of one axis of `x`; its own axes go to `place` among the remaining ones.
Lookup look_along(const Array& x, int axis, const Array& indices, int place, IndexMode mode);

/// Indices into one axis of a layout.
struct AxisIndices {
  Array indices;
  int axis;
  std::optional<int> named_axis;  ///< for messages; empty if the indices are known to be in range
};

/// The same for several axes at once, whose indices broadcast to `shape`. They are checked here.
Lookup look_across(const Operation& op, const Array& x, const std::vector<AxisIndices>& axes,
                   const Shape& shape, int place);

Array gather(const Operation& op, const Lookup& lookup);

/// The `gather` of what `look_across` gives, with less memory.
Array gather_across(const Operation& op, const Array& x, const std::vector<AxisIndices>& axes,
                    const Shape& shape, int place);

/// Of several values for one element, the last in C order is stored.
void scatter(const Operation& op, const Lookup& lookup, const Operand& values);

/// Writes the `values` to the vector `x` where `mask` is true, if there is one for each such place. Returns
/// whether there is.
bool scatter_where(const Operation& op, const Array& x, const Array& mask, const Array& values);

/// Waits, and throws IndexError if an index lies outside an axis of `extent`. The kernels notice a bad index
/// on their way, so this only has to find it.
void check_indices(const Operation& op, const Array& indices, int64_t extent, int axis);

/// Throws TypeError unless `indices` are integers.
void check_index_dtype(const Operation& op, const Array& indices);

/// The flat indices, in C order, at which `mask` is true; or with `x`, which is as large, its elements there.
Array select(const Operation& op, const Array& mask, const std::optional<Array>& x = {});

/// For each axis of `shape`, the indices that correspond to the flat ones.
std::vector<Array> unravel(const Array& flat, const Shape& shape);

}  // namespace usmarray::ops
