#include "bind.hpp"

NB_MODULE(_core, module) {
  using namespace usmarray::python;
  numpy();                       // imported now, while no other thread can be waiting for it
  nb::set_leak_warnings(false);  // other libraries may hold our arrays until after Python has gone
  finish_calls_at_exit();
  join_waits();
  // Chapter::def adds the functions.
  module.attr("__all__") = std::vector<std::string_view>{
      "Array",       "Device",         "DeviceError", "DeviceNotFoundError", "ExchangeError", "Flags",
      "MemoryStats", "PlacementError", "Queue"};
  bind_method(module);
  bind_errors(module);
  bind_devices(module);
  ArrayClass array = bind_array(module);
  bind_exchange(module, array);
  bind_interfaces(module, array);
  bind_fuse(module);
  bind_api(module);

  bind_creation(Chapter{module, "Creation"});
  bind_data_types(Chapter{module, "Data types"});
  bind_elementwise(Chapter{module, "Elementwise"});
  bind_indexing(Chapter{module, "Indexing"});
  bind_linear_algebra(Chapter{module, "Linear algebra"});
  bind_manipulation(Chapter{module, "Manipulation"});
  bind_reductions(Chapter{module, "Statistics"});
  bind_searching(Chapter{module, "Searching"});
  bind_sets(Chapter{module, "Sets"});
  bind_sorting(Chapter{module, "Sorting"});
  bind_statistics(Chapter{module, "Statistics"});
  bind_utility(Chapter{module, "Utility"});

  module.def(
      "_set_hooks",
      [](const nb::kwargs& given) {
        const auto keep = [&](const char* name) { return nb::object{given[name]}.release(); };
        hooks = {keep("construct"),       keep("operand_array"),  keep("numpy_position"),
                 keep("index_array"),     keep("assigned_array"), keep("foreign_device"),
                 keep("current_streams"), keep("preload_library")};
        usmarray::detail::set_library_preloader(
            [](const char* name) { with_gil([&] { hooks.preload_library(name); }); });
      },
      nb::sig("def _set_hooks(**hooks: Any) -> None"));
}
