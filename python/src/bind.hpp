// The parts of the module.
#pragma once

#include "chapter.hpp"

namespace usmarray::python {

using ArrayClass = nb::class_<Array>;

void bind_errors(nb::module_& module);
void bind_devices(nb::module_& module);
ArrayClass bind_array(nb::module_& module);
void bind_operators(ArrayClass& array);
void bind_exchange(nb::module_& module, ArrayClass& array);
void bind_interfaces(nb::module_& module, ArrayClass& array);
void bind_fuse(nb::module_& module);
void bind_api(nb::module_& module);

// In chapters/.
void bind_creation(const Chapter& m);
void bind_data_types(const Chapter& m);
void bind_elementwise(const Chapter& m);
void bind_indexing(const Chapter& m);
void bind_linear_algebra(const Chapter& m);
void bind_manipulation(const Chapter& m);
void bind_searching(const Chapter& m);
void bind_sets(const Chapter& m);
void bind_sorting(const Chapter& m);
void bind_statistics(const Chapter& m);
void bind_utility(const Chapter& m);

/// The signature of a part of `asarray`: its own parameters, and then `copy` and the fields of Options.
inline std::string with_options(const std::string& name, const std::string& parameters) {
  return name + "(" + parameters +
         ", copy, dtype=None, device=None, usm_type=None, sycl_queue=None, order='K')";
}

/// Sets the Python exception that stands for `error`.
void set_error(const Error& error) noexcept;

/// The buffer protocol of Array.
extern const PyType_Slot array_slots[];

}  // namespace usmarray::python
