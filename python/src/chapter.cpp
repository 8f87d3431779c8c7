#include <fmt/ranges.h>
#include <nanobind/eval.h>

#include <algorithm>

#include "bind.hpp"

namespace usmarray::python {
namespace {

constexpr std::size_t max_slots = 16;

/// What a parameter makes of Python's own data.
enum class Takes : std::uint8_t { other, array, operand, arrays };

struct Parameter {
  std::string name;
  nb::object default_value;  ///< null if the parameter is required
  std::string default_text;
  std::string annotation;
  std::optional<std::size_t> slot = {};
  Takes takes = Takes::other;
  bool keeps_numbers = false;  ///< in a sequence of arrays, for them to adapt to those
};

/// A bound function. It is never freed.
struct Function {
  std::string name;
  std::string path;       ///< within the package
  std::string signature;  ///< without annotations
  std::string doc;
  std::vector<Parameter> parameters;
  std::size_t positional_only = 0;
  std::size_t positional = 0;
  bool is_variadic = false;  ///< the last positional parameter takes a list of the rest
  bool is_placed = false;    ///< by a keyword, so that it needs no array among its operands
  nb::object result_class;
  std::function<nb::object(Arguments)> body;
  PyMethodDef definition{};

  [[noreturn]] void refuse(std::string_view fault) const {
    Operation{path}.fail<TypeError>(fmt::format("{}; call it as {}", fault, signature));
  }
};

using Objects = std::array<nb::handle, max_slots>;

/// Puts each argument of a call, or else the default, in its slot.
Objects match(const Function& function, std::span<PyObject* const> positional, PyObject* const* named,
              nb::handle keywords) {
  const std::vector<Parameter>& parameters = function.parameters;
  if (positional.size() > function.positional)
    function.refuse(fmt::format("{} positional arguments are too many", positional.size()));
  Objects objects;
  for (std::size_t i = 0; i < positional.size(); ++i) objects[*parameters[i].slot] = positional[i];

  for (Py_ssize_t i = 0, count = keywords ? PyTuple_Size(keywords.ptr()) : 0; i < count; ++i) {
    const nb::handle keyword = PyTuple_GetItem(keywords.ptr(), i);
    std::string_view name;
    nb::try_cast(keyword, name);
    const auto first = parameters.begin() + function.positional_only;
    auto found = std::ranges::find(first, parameters.end(), name, &Parameter::name);
    if (found == parameters.end()) {
      const auto position = nb::cast<std::size_t>(hooks.numpy_position(function.path, keyword));
      if (position >= function.positional || function.is_variadic)
        function.refuse(fmt::format("there is no keyword {}", nb::repr(keyword).c_str()));
      found = parameters.begin() + position;
    }
    if (objects[*found->slot]) function.refuse(fmt::format("{} is given twice", name));
    objects[*found->slot] = named[i];
  }
  for (const Parameter& parameter : parameters) {
    nb::handle& object = objects[*parameter.slot];
    if (!object) object = parameter.default_value;
    if (!object) function.refuse(fmt::format("{} is missing", parameter.name));
  }
  return objects;
}

/// Converts the arguments that are Python's own data, and returns the new objects. Of operands that are all
/// numbers, one becomes an array.
std::vector<nb::object> convert_data(const Function& function, Objects& objects) {
  const auto is_array = [](nb::handle object) { return as_array(object) != nullptr; };
  const auto is_data = [&](nb::handle object, bool or_number) {
    const Argument argument{object, function.path};
    return !is_array(object) && (argument.is_sequence() || (or_number && argument.is_number()));
  };
  const auto is_other_iterable = [&](nb::handle object) {
    return !is_array(object) && !is_data(object, false) && !nb::isinstance(object, numpy().ndarray) &&
           !nb::isinstance<nb::str>(object) && nb::hasattr(object, "__iter__");
  };
  std::vector<nb::object> made;
  nb::handle neighbour = nb::none();
  const auto meet = [&](nb::handle object) {
    neighbour = neighbour.is_none() && is_array(object) ? object : neighbour;
  };
  for (const Parameter& parameter : function.parameters) {
    nb::handle& object = objects[*parameter.slot];
    if (parameter.takes == Takes::arrays && is_other_iterable(object))
      object = made.emplace_back(nb::list{object});
    meet(object);
    if (parameter.takes == Takes::arrays && (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())))
      std::ranges::for_each(object.begin(), object.end(), meet);
  }

  const auto convert = [&](nb::handle data) -> nb::handle {
    meet(made.emplace_back(operand_array(function.path, data, neighbour)));
    return made.back();
  };
  nb::handle* number = nullptr;
  for (const Parameter& parameter : function.parameters) {
    nb::handle& object = objects[*parameter.slot];
    if (parameter.takes == Takes::other) continue;
    if (parameter.takes != Takes::arrays) {
      if (is_data(object, parameter.takes == Takes::array)) object = convert(object);
      const bool is_candidate =
          neighbour.is_none() && !parameter.default_value && !function.is_placed && is_data(object, true);
      if (is_candidate && (!number || nb::isinstance(object, numpy().generic)))
        number = &object;  // whose dtype counts
    } else if (is_array(object) || is_data(object, false)) {
      nb::list items;
      for (const nb::handle item :
           is_array(object) ? nb::cast(unstack(nb::cast<Array>(object))) : nb::borrow(object))
        items.append(is_data(item, !parameter.keeps_numbers || neighbour.is_none()) ? convert(item) : item);
      object = made.emplace_back(std::move(items));
    }
  }
  if (number && neighbour.is_none()) *number = convert(*number);
  return made;
}

/// The one of `given` that is the same array as `result`; else `result`.
nb::object identify(nb::handle result, const auto& given) {
  if (!as_array(result)) return nb::borrow(result);
  const auto state = [](nb::handle array) { return &nb::inst_ptr<Array>(array)->state(); };
  for (const nb::handle object : given) {
    if (object && object.type().is(result.type()) && state(object) == state(result))
      return nb::borrow(object);
  }
  return nb::borrow(result);
}

/// Lists become tuples. An array that was passed in comes back as the same object, so that
/// `add(a, b, out=c) is c` and `asarray(a) is a`.
nb::object finish(const Function& function, const nb::object& result, const Objects& objects) {
  if (function.result_class && !nb::isinstance<Array>(result)) return function.result_class(*result);
  if (nb::isinstance<nb::list>(result)) return nb::tuple{result};
  if (!nb::isinstance<nb::tuple>(result)) return identify(result, objects);
  const auto out = std::ranges::find(function.parameters, "out", &Parameter::name);
  if (out == function.parameters.end() || !nb::isinstance<nb::tuple>(objects[*out->slot])) return result;
  nb::list results;
  for (const nb::handle each : result) results.append(identify(each, objects[*out->slot]));
  return nb::tuple{results};
}

/// `holder` is a module that holds the Function. A built-in with any other `__self__` counts as a method.
PyObject* call(PyObject* holder, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const Function& function = **static_cast<Function**>(PyModule_GetState(holder));
  return with_python_errors([&] {
    const detail::ErrorName outermost{function.path};
    std::span positional{arguments, arguments + count};
    nb::object rest;
    std::vector<PyObject*> packed;
    if (function.is_variadic && positional.size() + 1 >= function.positional) {
      packed.assign(arguments, arguments + function.positional - 1);
      rest = nb::cast(std::vector<nb::handle>(arguments + packed.size(), arguments + count));
      packed.push_back(rest.ptr());
      positional = packed;
    }
    Objects objects = match(function, positional, arguments + count, keywords);
    const std::vector<nb::object> converted = convert_data(function, objects);
    return finish(function, function.body({objects.data(), function.path}), objects);
  });
}

/// What comes before and after the first `separator` outside brackets.
std::pair<std::string_view, std::string_view> partition(std::string_view text, std::string_view separator) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && text.substr(i).starts_with(separator))
      return {text.substr(0, i), text.substr(i + separator.size())};
    depth += int{text[i] == '[' || text[i] == '('} - int{text[i] == ']' || text[i] == ')'};
  }
  return {text, {}};
}

/// Reads a list such as "x, /, k: int = 0, *, out=None".
void parse_parameters(Function& function, std::string_view list) {
  bool is_positional = true;
  while (!list.empty()) {
    std::string_view item;
    std::tie(item, list) = partition(list, ", ");
    if (item == "/") {
      function.positional_only = function.parameters.size();
    } else if (item == "*") {
      is_positional = false;
    } else {
      const auto [head, value] = partition(item, item.find(':') == std::string_view::npos ? "=" : " = ");
      const auto [name, annotation] = partition(head, ": ");
      const nb::object default_value =
          value.empty() ? nb::object{} : nb::eval(nb::str{value.data(), value.size()}, nb::dict{});
      function.parameters.push_back(
          {std::string{name}, default_value, std::string{value}, std::string{annotation}});
      function.positional += is_positional;
      function.is_variadic |= name.starts_with('*');
      is_positional &= !function.is_variadic;
    }
  }
}

void annotate(Parameter& parameter, const Slot& slot) {
  const std::string_view type = partition(slot.annotation, " | ").first;
  parameter.keeps_numbers = type == "Sequence[Operand]";
  if (slot.field.empty() && parameter.name != "out" && parameter.name != "self")
    parameter.takes = type == "Array"                 ? Takes::array
                      : type == "Operand"             ? Takes::operand
                      : type.starts_with("Sequence[") ? Takes::arrays
                                                      : Takes::other;
  if (!parameter.annotation.empty()) return;
  const char* widened = parameter.takes == Takes::arrays ? "Sequence[ArrayLike] | Array" : "ArrayLike";
  parameter.annotation =
      parameter.takes == Takes::other ? slot.annotation : widened + slot.annotation.substr(type.size());
}

/// Pairs the Python parameters with the slots, by the rule of Chapter::def.
void assign_slots(Function& function, std::initializer_list<std::vector<Slot>> parameters) {
  std::size_t index = 0;
  bool is_complete = true;
  for (const std::vector<Slot>& slots : parameters) {
    for (const Slot& slot : slots) {
      const auto found = std::ranges::find_if(function.parameters, [&](const Parameter& parameter) {
        return !parameter.slot && (slot.field.empty() || slot.field == parameter.name);
      });
      if (found != function.parameters.end()) {
        found->slot = index;
        if (found->annotation != "Array") annotate(*found, slot);
      }
      is_complete &= found != function.parameters.end() || !slot.field.empty();
      ++index;
    }
  }
  for (const Parameter& parameter : function.parameters) is_complete &= parameter.slot.has_value();
  if (!is_complete || index > max_slots)
    throw std::logic_error{function.name + ": the signature does not fit the C++ parameters"};
}

std::string format_signature(const Function& function, bool with_annotations) {
  std::vector<std::string> items;
  for (std::size_t i = 0; const Parameter& parameter : function.parameters) {
    if (i == function.positional && !function.is_variadic) items.emplace_back("*");
    const bool is_annotated = with_annotations && parameter.name != "self";
    std::string& item = items.emplace_back(parameter.name);
    if (is_annotated) item += ": " + parameter.annotation;
    if (parameter.default_value) item += (is_annotated ? " = " : "=") + parameter.default_text;
    if (++i == function.positional_only) items.emplace_back("/");
  }
  return fmt::format("{}({})", function.name, fmt::join(items, ", "));
}

struct Method {
  nb::object function;
};

nb::handle bound_method_type;

PyObject* get_method(PyObject* method, PyObject* instance, PyObject*) {
  PyObject* function = nb::inst_ptr<Method>(method)->function.ptr();
  return instance ? PyObject_CallFunctionObjArgs(bound_method_type.ptr(), function, instance, nullptr)
                  : Py_NewRef(function);
}

}  // namespace

void Chapter::add(std::string_view signature, std::initializer_list<std::vector<Slot>> parameters,
                  std::string_view result, std::function<nb::object(Arguments)> body, const char* doc) const {
  const auto [head, declared_result] = partition(signature, " -> ");
  const auto [name, list] = partition(head.substr(0, head.size() - 1), "(");
  Function& function = *new Function;
  function.name = name;
  function.path = submodule_ ? fmt::format("{}.{}", submodule_, name) : function.name;
  function.body = std::move(body);
  parse_parameters(function, list);
  assign_slots(function, parameters);
  function.is_placed = std::ranges::count(function.parameters, "device", &Parameter::name) > 0;
  function.signature = format_signature(function, false);
  function.doc = fmt::format("{}\n--\n\n{}", function.signature, doc);  // the form that inspect reads

  const auto [result_name, fields] = partition(declared_result.empty() ? result : declared_result, "(");
  if (!fields.empty()) {
    function.result_class = nb::module_::import_("collections")
                                .attr("namedtuple")(result_name, fields.substr(0, fields.size() - 1),
                                                    nb::arg("module") = scope_.attr("__name__"));
    nb::setattr(scope_, nb::cast(result_name), function.result_class);
  }

  static PyModuleDef holder_type{
      PyModuleDef_HEAD_INIT, "usmarray", nullptr, sizeof(Function*), {}, {}, {}, {}, {}};
  const nb::object holder = nb::steal(PyModule_Create(&holder_type));
  if (!holder) throw nb::python_error{};
  *static_cast<Function**>(PyModule_GetState(holder.ptr())) = &function;
  holder.attr("chapter") = title_;
  holder.attr("stub") = fmt::format("def {} -> {}", format_signature(function, true), result_name);

  function.definition = {function.name.c_str(),
                         reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&call)),
                         METH_FASTCALL | METH_KEYWORDS, function.doc.c_str()};
  // Where pickle finds it.
  const std::string home = scope_.is_type() ? "usmarray._dispatch.methods"
                           : submodule_     ? fmt::format("usmarray.{}", submodule_)
                                            : "usmarray";
  const nb::object builtin =
      nb::steal(PyCFunction_NewEx(&function.definition, holder.ptr(), nb::str{home.c_str()}.ptr()));
  scope_.attr(function.name.c_str()) = scope_.is_type() ? nb::cast(Method{builtin}) : builtin;
  if (!scope_.is_type() && !name.starts_with('_')) scope_.attr("__all__").attr("append")(name);
}

void bind_method(nb::module_& module) {
  bound_method_type = nb::getattr(nb::module_::import_("types"), "MethodType").release();
  static const PyType_Slot slots[] = {{Py_tp_descr_get, reinterpret_cast<void*>(get_method)}, {0, nullptr}};
  nb::class_<Method>{module, "_Method", nb::type_slots(slots)}.def(nb::init<nb::object>());
}

}  // namespace usmarray::python
