#include <bit>
#include <cstring>

#include "bind.hpp"

namespace usmarray::python {
namespace {

PyObject* forward(PyObject* holder, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  return PyObject_Vectorcall(*static_cast<PyObject**>(PyModule_GetState(holder)), arguments, count, keywords);
}

/// `target` as a built-in function that is never freed. It is bound to a module of its own, which holds
/// the target, because Python treats one that is bound to anything else as a method.
nb::object as_builtin(nb::object target, const char* name, const char* doc) {
  static PyModuleDef holder_type{
      PyModuleDef_HEAD_INIT, "usmarray", nullptr, sizeof(PyObject*), {}, {}, {}, {}, {}};
  const nb::object holder = nb::steal(PyModule_Create(&holder_type));
  if (!holder) throw nb::python_error{};
  *static_cast<PyObject**>(PyModule_GetState(holder.ptr())) = target.release().ptr();
  auto* method =
      new PyMethodDef{strdup(name), reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&forward)),
                      METH_FASTCALL | METH_KEYWORDS, strdup(doc)};
  return nb::steal(PyCFunction_NewEx(method, holder.ptr(), nb::str{"usmarray"}.ptr()));
}

}  // namespace
}  // namespace usmarray::python

NB_MODULE(_core, module) {
  using namespace usmarray::python;
  numpy();                       // imported now, while no other thread can be waiting for it
  nb::set_leak_warnings(false);  // other libraries may hold our arrays until after Python has gone
  finish_calls_at_exit();
  join_waits();
  bind_errors(module);
  bind_devices(module);
  nb::class_<usmarray::Array> array = bind_array(module);
  bind_elementwise(module, array);
  bind_exchange(module, array);
  bind_interfaces(module, array);
  bind_functions(module);
  bind_fuse(module);
  bind_api(module);
  module.def("_as_builtin", as_builtin);
}
