// The operators of Array.
#include "bind.hpp"

namespace usmarray::python {
namespace {

using Unary = Array (*)(const Array&, const Output&);
using Binary = Array (*)(const Operand&, const Operand&, const Output&);

/// `left` or `right` is an array. `name` is that of the method of `left`.
PyObject* apply(Binary function, std::string_view name, PyObject* left, PyObject* right,
                bool in_place = false) {
  return with_python_errors([&]() -> nb::object {
    const bool is_reflected = !as_array(left);
    const nb::handle self = is_reflected ? right : left;
    const nb::handle other = is_reflected ? left : right;
    const Operand own = self_of(self.ptr());
    const std::string reflected = is_reflected ? std::string{name}.insert(2, "r") : "";
    if (is_reflected) name = reflected;

    const Argument argument{other, name};
    std::optional<Operand> operand = argument.try_operand();
    if (!operand && argument.is_sequence()) operand = nb::cast<Array>(operand_array(name, other, self));
    // Declining host data would make `x == numpy_array` quietly False.
    if (!operand && argument.is_host_data()) argument.expected("an array or a number");
    if (!operand) return nb::not_implemented();

    Array result = without_gil([&] {
      if (is_reflected) return function(*operand, own, {});
      return function(own, *operand, in_place ? Output{*own.array()} : Output{});
    });
    return in_place ? nb::borrow(self) : nb::cast(std::move(result));
  });
}

template <Unary function>
PyObject* apply(PyObject* self) {
  return with_python_errors([&] {
    const Array& x = self_of(self);
    return nb::cast(without_gil([&] { return function(x, {}); }));
  });
}

Array matmul_operands(const Operand& x1, const Operand& x2, const Output& output) {
  if (!x1.array() || !x2.array())
    throw ValueError{"matmul: an operand is a number; use * to multiply by one"};
  return matmul(*x1.array(), *x2.array(), output.out);
}

template <bool InPlace>
PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) return Py_NewRef(Py_NotImplemented);
  return apply(pow, InPlace ? "__ipow__" : "__pow__", base, exponent, InPlace);
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  static constexpr std::pair<Binary, std::string_view> relations[] = {
      {less, "__lt__"},      {less_equal, "__le__"}, {equal, "__eq__"},
      {not_equal, "__ne__"}, {greater, "__gt__"},    {greater_equal, "__ge__"}};
  return apply(relations[relation].first, relations[relation].second, self, other);
}

}  // namespace

#define USMARRAY_ARITHMETIC_SLOTS(number, stem, function)                                               \
  slot(                                                                                                 \
      Py_nb_##number, +[](PyObject* a, PyObject* b) { return apply(function, "__" stem "__", a, b); }), \
      slot(                                                                                             \
          Py_nb_inplace_##number,                                                                       \
          +[](PyObject* a, PyObject* b) { return apply(function, "__i" stem "__", a, b, true); })

std::vector<PyType_Slot> operator_slots() {
  return {USMARRAY_ARITHMETIC_SLOTS(add, "add", add),
          USMARRAY_ARITHMETIC_SLOTS(subtract, "sub", subtract),
          USMARRAY_ARITHMETIC_SLOTS(multiply, "mul", multiply),
          USMARRAY_ARITHMETIC_SLOTS(true_divide, "truediv", divide),
          USMARRAY_ARITHMETIC_SLOTS(floor_divide, "floordiv", floor_divide),
          USMARRAY_ARITHMETIC_SLOTS(remainder, "mod", remainder),
          USMARRAY_ARITHMETIC_SLOTS(matrix_multiply, "matmul", matmul_operands),
          USMARRAY_ARITHMETIC_SLOTS(and, "and", bitwise_and),
          USMARRAY_ARITHMETIC_SLOTS(or, "or", bitwise_or),
          USMARRAY_ARITHMETIC_SLOTS(xor, "xor", bitwise_xor),
          USMARRAY_ARITHMETIC_SLOTS(lshift, "lshift", bitwise_left_shift),
          USMARRAY_ARITHMETIC_SLOTS(rshift, "rshift", bitwise_right_shift),
          slot(Py_nb_power, power<false>),
          slot(Py_nb_inplace_power, power<true>),
          slot(Py_tp_richcompare, compare),
          slot(Py_nb_positive, apply<positive>),
          slot(Py_nb_negative, apply<negative>),
          slot(Py_nb_absolute, apply<abs>),
          slot(Py_nb_invert, apply<bitwise_invert>)};
}

}  // namespace usmarray::python
