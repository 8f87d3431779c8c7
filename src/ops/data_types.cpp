#include "ops/chapter.hpp"

namespace usmarray {

bool can_cast(const Array& x, DType to) { return result_type({x}, {to}) == to; }

bool detail::casts_within_kind(DType from, DType to) { return core::casts_within_kind(from, to); }

DType result_type(const std::vector<Operand>& operands, const std::vector<DType>& dtypes) {
  if (dtypes.empty() &&
      std::ranges::none_of(operands, [](const Operand& x) { return own_dtype(x).has_value(); })) {
    fail<ValueError>(Operation{"result_type"}, "nothing has a dtype; give at least one array or dtype");
  }
  DType dtype = bool_;
  for (const DType each : dtypes) dtype = promote_types(dtype, each);
  dtype = promote(operands, dtype);
  for (const Operand& operand : operands) {
    if (operand.array()) dtype = Operation{"result_type", operand}.supported(dtype);
  }
  return dtype;
}

DType default_dtype(Kind kind, const Device& device) {
  return Operation::placed("default_dtype", {.device = device}).default_dtype(kind);
}

}  // namespace usmarray
