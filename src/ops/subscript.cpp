// x[subscript], for reading and for writing, by NumPy's rules.
#include "core/overloaded.hpp"
#include "ops/lookup.hpp"

namespace usmarray {
namespace {

std::vector<Array> arrays_in(const std::vector<Index>& subscript) {
  std::vector<Array> arrays;
  for (const Index& index : subscript) {
    if (const auto* array = std::get_if<Array>(&index)) arrays.push_back(*array);
  }
  return arrays;
}

/// The axes of the array that an entry uses up.
int span_of(const Index& index) {
  return std::visit(
      core::Overloaded{[](const Array& array) { return array.dtype() == bool_ ? array.ndim() : 1; },
                       [](int64_t) { return 1; }, [](const Slice&) { return 1; }, [](auto) { return 0; }},
      index);
}

int64_t checked_position(const Operation& op, int64_t index, int axis, int64_t extent) {
  if (index < -extent || index >= extent)
    fail<IndexError>(op, "index {} is out of bounds for axis {} with size {}", index, axis, extent);
  return index < 0 ? index + extent : index;
}

/// The view that an integer for each axis gives, which loops over elements cannot afford to parse.
std::optional<Array> element(const Operation& op, const Array& x, const std::vector<Index>& subscript) {
  const auto is_integer = [](const Index& index) { return std::holds_alternative<int64_t>(index); };
  if (std::ssize(subscript) != x.ndim() || !std::ranges::all_of(subscript, is_integer)) return std::nullopt;
  int64_t offset = x.offset();
  for (int axis = 0; axis < x.ndim(); ++axis)
    offset +=
        checked_position(op, std::get<int64_t>(subscript[axis]), axis, x.shape()[axis]) * x.strides()[axis];
  return with_layout(x, {{}, {}, offset});
}

/// A subscript taken apart into a view, and the arrays that index some of the view's axes.
class Subscript {
 public:
  Subscript(const Operation& op, const Array& x, const std::vector<Index>& entries)
      : op_{op}, x_{x}, layout_{layout(x)} {
    int used = 0;
    for (const Index& entry : entries) used += span_of(entry);
    if (used > x.ndim())
      fail<IndexError>(op, "{} indices are too many for shape {}", used, core::tuple(x.shape()));
    skipped_ = x.ndim() - used;
    for (const Index& entry : entries) {
      std::visit([&](const auto& index) { apply(index); }, entry);
      source_axis_ += span_of(entry);
    }
    if (layout_.ndim() > max_ndim)
      fail<IndexError>(op, "the result would have more than {} dimensions", max_ndim);
  }

  bool is_view() const { return arrays_.empty(); }
  Array view() const& { return with_layout(x_, layout_); }
  Array view() && { return with_layout(x_, std::move(layout_)); }

  bool masks_all_axes() const { return has_lone_mask() && arrays_[0].indices.ndim() == layout_.ndim(); }

  /// The mask, if that is the only array, shaped to broadcast against the view.
  std::optional<Array> lone_mask() const {
    if (!has_lone_mask()) return std::nullopt;
    const auto& [mask, axis, named_axis] = arrays_[0];
    Layout expanded = layout(mask);
    while (axis + expanded.ndim() < layout_.ndim()) expanded.insert_axis(expanded.ndim());
    return with_layout(mask, std::move(expanded));
  }

  Array gathered() const {
    const std::vector<Entry> entries = without_masks();
    return entries.size() == 1 ? gather(op_, along(entries[0]))
                               : gather_across(op_, view(), entries, common_shape(entries), place());
  }

  Lookup lookup() const {
    const std::vector<Entry> entries = without_masks();
    Lookup result = entries.size() == 1 ? along(entries[0])
                                        : look_across(op_, view(), entries, common_shape(entries), place());
    result.distinct = has_lone_mask();
    return result;
  }

 private:
  using Entry = AxisIndices;

  bool has_lone_mask() const { return arrays_.size() == 1 && arrays_[0].indices.dtype() == bool_; }

  int place() const { return adjacent_ ? *place_ : 0; }

  Lookup along(const Entry& entry) const {
    const auto& [indices, axis, named_axis] = entry;
    Lookup result =
        look_along(view(), axis, indices, place(), named_axis ? IndexMode::raise : IndexMode::clip);
    result.axis = named_axis.value_or(0);
    return result;
  }

  Shape common_shape(const std::vector<Entry>& entries) const try {
    Shape shape;
    for (const Entry& entry : entries) core::broadcast_into(op_.name(), shape, entry.indices.shape());
    return shape;
  } catch (const ValueError& error) {
    throw IndexError{error.what()};
  }

  void apply(int64_t index) {
    layout_.offset +=
        checked_position(op_, index, source_axis_, layout_.shape[axis_]) * layout_.strides[axis_];
    layout_.shape.erase(layout_.shape.begin() + axis_);
    layout_.strides.erase(layout_.strides.begin() + axis_);
    note_advanced();
  }

  void apply(const Slice& slice) {
    if (slice.step == 0) fail<ValueError>(op_, "the step of a slice cannot be zero");
    layout_.slice(axis_++, slice);
    gap_ = place_.has_value();
  }

  void apply(Ellipsis) {
    if (std::exchange(has_ellipsis_, true)) fail<IndexError>(op_, "a subscript can have only one ellipsis");
    axis_ += skipped_;
    source_axis_ += skipped_;
    gap_ = place_.has_value();
  }

  void apply(NewAxis) {
    layout_.insert_axis(axis_++);
    gap_ = place_.has_value();
  }

  void apply(const Array& given) {
    if (kind(given.dtype()) > Kind::integer)
      fail<IndexError>(op_, "an index array is {}; use integers or a boolean mask", given.dtype());
    note_advanced();
    Array indices = given;
    if (given.dtype() == bool_) {
      if (given.ndim() == 0) {  // it chooses from a new axis of length 1
        layout_.insert_axis(axis_);
        indices = insert_axis(given, 0);
      }
      for (int i = 0; i < indices.ndim(); ++i) {
        // As in NumPy, an empty axis of a mask fits any axis.
        if (indices.shape()[i] != layout_.shape[axis_ + i] && indices.shape()[i] != 0)
          fail<IndexError>(op_, "a mask of shape {} does not fit shape {} at axis {}",
                           core::tuple(given.shape()), core::tuple(x_.shape()), source_axis_ + i);
        layout_.shape[axis_ + i] = indices.shape()[i];
      }
      if (indices.ndim() > 1 && merge_axes(indices.ndim())) indices = flatten(op_, indices);
    }
    arrays_.push_back({indices, axis_, source_axis_});
    axis_ += span_of(indices);
  }

  /// Makes one axis of the next `count`, if the strides allow. A mask's flat indices then serve as they are.
  bool merge_axes(int count) {
    Shape shape = layout_.shape;
    for (int i = 1; i < count; ++i) shape[axis_] *= shape[axis_ + i];
    shape.erase(shape.begin() + axis_ + 1, shape.begin() + axis_ + count);
    const std::optional merged = layout_.reshape(shape);
    if (merged) layout_ = *merged;
    return merged.has_value();
  }

  /// The axes of the index arrays replace the indexed ones if those are together, and else go first.
  /// Beside an array, an integer counts as one.
  void note_advanced() {
    if (!place_) place_ = axis_;
    if (gap_) adjacent_ = false;
  }

  std::vector<Entry> without_masks() const {
    std::vector<Entry> entries;
    for (const Entry& entry : arrays_) {
      if (entry.indices.dtype() != bool_) {
        entries.push_back(entry);
        continue;
      }
      for (int axis = entry.axis;
           const Array& indices : unravel(select(op_, entry.indices), entry.indices.shape())) {
        entries.push_back({indices, axis++, std::nullopt});
      }
    }
    return entries;
  }

  const Operation& op_;
  const Array& x_;
  Layout layout_;
  std::vector<Entry> arrays_;
  int axis_ = 0;
  int source_axis_ = 0;
  int skipped_ = 0;
  bool has_ellipsis_ = false;
  std::optional<int> place_;
  bool gap_ = false;
  bool adjacent_ = true;
};

}  // namespace

Array Array::operator[](const std::vector<Index>& subscript) const {
  const std::vector<Array> arrays = arrays_in(subscript);
  const Operation op{"__getitem__", *this, arrays};
  if (std::optional one = element(op, *this, subscript)) return std::move(*one);
  Subscript parsed{op, *this, subscript};
  if (parsed.is_view()) return std::move(parsed).view();
  if (parsed.masks_all_axes()) return select(op, arrays[0], parsed.view());
  return parsed.gathered();
}

Array Array::operator[](std::initializer_list<Index> subscript) const {
  return (*this)[std::vector(subscript)];
}
Array Array::operator[](const Index& index) const { return (*this)[std::vector{index}]; }

void Array::set(const std::vector<Index>& subscript, const Operand& value) const {
  const Operation op{"__setitem__", *this, arrays_in(subscript), value};
  const auto write = [&](const Array& part) {
    op.check_writeable(part);
    assign(op, part, value);
  };
  if (const std::optional one = element(op, *this, subscript)) return write(*one);
  Subscript parsed{op, *this, subscript};
  if (parsed.is_view()) return write(std::move(parsed).view());
  const Array view = parsed.view();
  op.check_writeable(view);

  const std::optional mask = parsed.lone_mask();
  // One value through a mask needs no count of the mask, and so no wait.
  if (mask && (value.scalar() || value.array()->ndim() == 0)) {
    // Bool and the half types go as integers, which keeps every bit of the other elements.
    const DType carrier = itemsize(dtype()) < 4 ? core::carrier_dtype(dtype()) : dtype();
    const Operand chosen = value.array() ? cast(op, *value.array(), dtype()) : value;
    const Array bits = reinterpret(view, carrier);
    where(*mask, bits_of(op, chosen, dtype(), carrier), bits, {.out = bits});
    return;
  }
  const bool are_vectors = mask && view.ndim() == 1 && value.array()->ndim() == 1;
  if (!are_vectors || !scatter_where(op, view, *mask, *value.array())) scatter(op, parsed.lookup(), value);
}

}  // namespace usmarray
