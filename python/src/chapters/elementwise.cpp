#include "../bind.hpp"

namespace usmarray::python {

namespace {

std::string signature(std::string_view name, int operands, int results) {
  // The package has a wider form of these, and makes ufuncs of the functions of two operands.
  const char* prefix = name == "round" || name == "angle" || name == "ldexp" ? "_" : "";
  return fmt::format(
      "{}{}({}, /, out=None, *, dtype=None{}", prefix, name,
      std::array{"x", "x1, x2", "x1, x2, x3"}[operands - 1],
      results == 1 ? ", where=True, casting='same_kind', order='K')" : ") -> tuple[Array, Array]");
}

template <class T>
T operand_as(const Operand& x) {
  if constexpr (std::same_as<T, Array>) {
    return *x.array();
  } else {
    return x;
  }
}

/// As in NumPy, `dtype` is that of the computation, unless the result is always bool or a count.
std::optional<DType> computed(std::optional<DType> dtype, bool counts) {
  return dtype == bool_ || counts ? std::nullopt : dtype;
}

void check_result(const Array& result, std::optional<DType> dtype) {
  if (dtype && result.dtype() != *dtype)
    Operation{"dtype"}.fail<TypeError>(fmt::format("the result is {}, and cannot be {}; use astype after",
                                                   to_string(result.dtype()), to_string(*dtype)));
}

/// A function of the table with NumPy's keywords. Its operands are arrays, or may be numbers.
template <class T, class... Operands>
struct Keywords;

template <class... Operands>
struct Keywords<Array, Operands...> {
  template <Array (*function)(const Operands&..., const Output&), bool Counts>
  static Array call(const Operands&... operands, const Output& output, std::optional<DType> dtype,
                    const Operand& chosen, Casting casting) {
    if (!dtype && casting == Casting::same_kind && chosen.scalar() && chosen.scalar()->to_complex() != 0.0)
      return function(operands..., output);
    if (casting == Casting::no || casting == Casting::equiv)
      (cast_by_rule(operands, dtype.value_or(result_type({operands...})), casting), ...);
    const Array result =
        function(operand_as<Operands>(cast_by_rule(operands, computed(dtype, Counts), casting))...,
                 {.order = output.order});
    if (!output.out) check_result(result, dtype);
    const std::optional<Array> mask = mask_of(chosen, result);
    // NumPy leaves the other elements of a new result as they happen to be.
    if (!output.out) return mask ? copy(broadcast_arrays({result, *mask})[0]) : result;
    const Array values = *cast_by_rule(result, output.out->dtype(), casting).array();
    return where(mask ? *mask : ones_like(values, {.dtype = bool_}), values, *output.out, {output.out});
  }
};

template <class... Operands>
struct Keywords<std::pair<Array, Array>, Operands...> {
  template <auto function, bool>
  static std::pair<Array, Array> call(const Operands&... operands, const std::array<Output, 2>& outputs,
                                      std::optional<DType> dtype) {
    return function(operand_as<Operands>(cast_by_rule(operands, dtype))..., outputs);
  }
};

#define USMARRAY_OPERANDS_1 Array
#define USMARRAY_OPERANDS_2 Operand, Operand
#define USMARRAY_OPERANDS_3 Operand, Operand, Operand

}  // namespace

void bind_elementwise(const Chapter& m) {
#define USMARRAY_BIND(name, in, out, boolean, integer, real, complex, result, fusion, doc)              \
  m.def(signature(#name, in, out),                                                                      \
        (Keywords<USMARRAY_RESULT_##out,                                                                \
                  USMARRAY_OPERANDS_##in>::call<usmarray::name, std::string_view{#result} == "count">), \
        doc);
  USMARRAY_ORDINARY(USMARRAY_BIND)
#undef USMARRAY_BIND

  m.def("_pack_bits(x, lowest_first)", detail::pack_bits);
  m.def("clip(x, /, min=None, max=None, out=None, *, order='K')", clip,
        "`x` limited to the bounds that are given. It keeps its dtype unless a bound is of a later kind.");
  m.def("imag(x, /)", imag, "A view of the imaginary part of `x`; for a real array, read-only zeros.");
  m.def("real(x, /)", real, "A view of the real part of `x`.");
}

}  // namespace usmarray::python
