#include "kernels/ramp.hpp"

#include "kernels/for_each.hpp"

namespace usmarray::kernels {
namespace {

template <class T, class Out>
struct RampAt {
  Ramp ramp;

  void operator()(int64_t i) const {
    const T value = i == 0 ? ramp.start.as<T>() : ramp.start.as<T>() + static_cast<T>(i) * ramp.step.as<T>();
    at<Out>(ramp.output.data + i * ramp.stride) = convert<Out>(value);
  }
};

template <class T, DType... Outputs>
void ramp_in(runtime::Queue& queue, const Ramp& ramp, DType output) {
  dispatch<Outputs...>(
      output, [&]<DType D>(Tag<D>) { for_each_scalar(queue, ramp.count, RampAt<T, Type<D>>{ramp}); });
}

}  // namespace

void ramp(runtime::Queue& queue, const Ramp& ramp) {
  const DType output = ramp.output.dtype;
  if (ramp.compute == uint64) {
    ramp_in<std::uint64_t, uint8, uint16, uint32, uint64>(queue, ramp, core::carrier_dtype(output));
  } else if (ramp.compute == float64) {
    ramp_in<double, float16, bfloat16, float32, float64>(queue, ramp, output);
  } else {
    ramp_in<float, float16, bfloat16, float32>(queue, ramp, output);
  }
}

}  // namespace usmarray::kernels
