// The operators of Array.
#include "bind.hpp"

namespace usmarray::python {
namespace {

using Unary = Array (*)(const Array&, const Output&);
using Binary = Array (*)(const Operand&, const Operand&, const Output&);

enum class Form : std::uint8_t { plain, reflected, in_place };

void bind_operator(ArrayClass& array, const char* stem, Binary function, Form form = Form::plain) {
  const std::string name = fmt::format("__{}{}__",
                                       form == Form::reflected  ? "r"
                                       : form == Form::in_place ? "i"
                                                                : "",
                                       stem);
  const auto call = [=](nb::pointer_and_handle<Array> self, nb::handle other) -> nb::object {
    const Argument argument{other, name};
    std::optional<Operand> operand = argument.try_operand();
    if (!operand && argument.is_sequence()) operand = nb::cast<Array>(operand_array(name, other, self.h));
    // Declining host data would make `x == numpy_array` quietly False.
    if (!operand && argument.is_host_data()) argument.expected("an array or a number");
    if (!operand) return nb::not_implemented();

    const Array& x = *self.p;
    Array result = without_gil([&] {
      if (form == Form::reflected) return function(*operand, x, {});
      return function(x, *operand, form == Form::in_place ? Output{x} : Output{});
    });
    return form == Form::in_place ? nb::borrow(self.h) : nb::cast(std::move(result));
  };
  const std::string signature = fmt::format("def {}(self, other: ArrayLike, /) -> Array", name);
  // Without an nb::arg, nanobind uses its fast dispatcher, which answers None with NotImplemented itself.
  array.def(name.c_str(), call, nb::is_operator(), nb::sig(signature.c_str()));
}

void bind_arithmetic(ArrayClass& array, const char* stem, Binary function) {
  for (const Form form : {Form::plain, Form::reflected, Form::in_place})
    bind_operator(array, stem, function, form);
}

void bind_operator(ArrayClass& array, const char* name, Unary function) {
  array.def(name, [=](const Array& x) { return without_gil([&] { return function(x, {}); }); });
}

Array matmul_operands(const Operand& x1, const Operand& x2, const Output& output) {
  if (!x1.array() || !x2.array())
    throw ValueError{"matmul: an operand is a number; use * to multiply by one"};
  return matmul(*x1.array(), *x2.array(), output.out);
}

}  // namespace

void bind_operators(ArrayClass& array) {
  bind_arithmetic(array, "add", add);
  bind_arithmetic(array, "sub", subtract);
  bind_arithmetic(array, "mul", multiply);
  bind_arithmetic(array, "truediv", divide);
  bind_arithmetic(array, "floordiv", floor_divide);
  bind_arithmetic(array, "mod", remainder);
  bind_arithmetic(array, "pow", pow);
  bind_arithmetic(array, "matmul", matmul_operands);
  bind_arithmetic(array, "and", bitwise_and);
  bind_arithmetic(array, "or", bitwise_or);
  bind_arithmetic(array, "xor", bitwise_xor);
  bind_arithmetic(array, "lshift", bitwise_left_shift);
  bind_arithmetic(array, "rshift", bitwise_right_shift);
  bind_operator(array, "eq", equal);
  bind_operator(array, "ne", not_equal);
  bind_operator(array, "lt", less);
  bind_operator(array, "le", less_equal);
  bind_operator(array, "gt", greater);
  bind_operator(array, "ge", greater_equal);
  bind_operator(array, "__pos__", positive);
  bind_operator(array, "__neg__", negative);
  bind_operator(array, "__abs__", abs);
  bind_operator(array, "__invert__", bitwise_invert);
}

}  // namespace usmarray::python
