#include "../bind.hpp"

namespace usmarray::python {

void bind_data_types(const Chapter& m) {
  m.def("astype(x, dtype, /, *, copy=True, device=None, usm_type=None, sycl_queue=None, order='K')", astype,
        "`x` cast to `dtype`; with `copy` False, `x` itself if nothing would change.\n\n"
        "A float becomes an integer by truncating to 64 bits, saturating and with NaN as 0, and then "
        "wrapping.\n"
        "A complex array casts only to complex and bool.");
  m.def(
      "can_cast(from_: Array | DTypeLike, to, /) -> bool",
      [](Argument from, DType to) {
        return nb::isinstance<Array>(from.object()) ? can_cast(from.as<Array>(), to)
                                                    : can_cast(from.as<DType>(), to);
      },
      "Whether promotion can turn the first dtype into the second; for an array, on its device.");
  m.def(
      "result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType",
      [](Argument all) {
        std::vector<Operand> operands;
        std::vector<DType> dtypes;
        for (const Argument& each : all.as<std::vector<Argument>>()) {
          const std::optional<Operand> operand = each.try_operand();
          operand ? operands.push_back(*operand) : dtypes.push_back(each.as<DType>());
        }
        return result_type(operands, dtypes);
      },
      "The dtype that the arrays, numbers and dtypes promote to.");

  m.def("_check_cast(from_, to, casting='same_kind')", check_cast);
  m.def("_dtype(dtype: object) -> DType", [](DType dtype) { return dtype; });
}

}  // namespace usmarray::python
