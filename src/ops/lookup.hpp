// Gathering, scattering and masking: what subscripts and the indexing functions share.
#pragma once

#include "ops/operation.hpp"
#include "usmarray/indexing.hpp"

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
};

/// `indices` takes the place of one axis of `x`; its own axes go to `place` among the remaining ones.
Lookup look_along(const Array& x, int axis, const Array& indices, int place, IndexMode mode);

Array gather(const Operation& op, const Lookup& lookup);
void scatter(const Operation& op, const Lookup& lookup, const Operand& values);

/// Throws TypeError unless `indices` are integers.
void check_index_dtype(const Operation& op, const Array& indices);

/// Waits, and throws IndexError if an index lies outside an axis of `extent`.
void check_indices(const Operation& op, const Array& indices, int64_t extent, int axis);

/// The flat indices, in C order, at which `mask` is true; or with `x`, which is as large, its elements there.
Array select(const Operation& op, const Array& mask, const std::optional<Array>& x = {});

/// For each axis of `shape`, the indices that correspond to the flat ones.
std::vector<Array> unravel(const Array& flat, const Shape& shape);

}  // namespace usmarray::ops
