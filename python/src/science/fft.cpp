// The module behind usmarray.fft.
#include <usmarray/fft.hpp>

#include "../bind.hpp"

namespace usmarray::python {
namespace {

constexpr const char* norm_and_out =
    "norm: Literal['backward', 'ortho', 'forward'] | None = 'backward', out=None";

template <class Length, class Axis, Array (*transform)(const Array&, Length, Axis, fft::Norm)>
Array with_names(const Array& x, Length length, Axis axis, Argument norm, const std::optional<Array>& out) {
  const int choice = norm.object().is_none() ? 0 : norm.choose("norm", {"backward", "ortho", "forward"});
  return without_gil([&] { return into(out, transform(x, length, axis, static_cast<fft::Norm>(choice))); });
}

template <auto transform>
void bind_one_axis(const Chapter& m, const char* name, const char* doc) {
  m.def(fmt::format("{}(x, /, n=None, axis=-1, {})", name, norm_and_out),
        with_names<fft::Length, std::int64_t, transform>, doc);
}

template <auto transform>
void bind_axes(const Chapter& m, const char* name) {
  const auto function = with_names<const fft::Lengths&, const Axes&, transform>;
  m.def(fmt::format("{}n(x, /, s=None, axes=None, {})", name, norm_and_out), function,
        fmt::format("`{}` along several axes, by default all. A length of -1 in `s` keeps the array's.", name)
            .c_str());
  m.def(fmt::format("{}2(x, /, s=None, axes=(-2, -1), {})", name, norm_and_out), function,
        fmt::format("`{}n` along the last two axes.", name).c_str());
}

void bind_fft(const Chapter& m) {
  bind_one_axis<fft::fft>(m, "fft",
                          "The discrete Fourier transform along an axis, which is padded or cut to `n`.");
  bind_one_axis<fft::ifft>(m, "ifft", "The inverse of `fft`.");
  bind_one_axis<fft::rfft>(m, "rfft", "The first `n // 2 + 1` frequencies of real numbers.");
  bind_one_axis<fft::irfft>(m, "irfft",
                            "The inverse of `rfft`, for `n` real numbers; by default an even number.");
  bind_one_axis<fft::hfft>(m, "hfft", "The real spectrum of a Hermitian signal whose first half is given.");
  bind_one_axis<fft::ihfft>(m, "ihfft", "The inverse of `hfft`.");
  bind_axes<fft::fftn>(m, "fft");
  bind_axes<fft::ifftn>(m, "ifft");
  bind_axes<fft::rfftn>(m, "rfft");
  bind_axes<fft::irfftn>(m, "irfft");
  m.def("fftfreq(n, /, d=1.0, device=None, *, dtype=None, usm_type=None, sycl_queue=None)", fft::fftfreq,
        "The frequencies of `fft` for `n` samples that are `d` apart.");
  m.def("rfftfreq(n, /, d=1.0, device=None, *, dtype=None, usm_type=None, sycl_queue=None)", fft::rfftfreq,
        "The frequencies of `rfft` for `n` samples that are `d` apart.");
  m.def("fftshift(x, /, axes=None)", fft::fftshift,
        "A copy with frequency 0 in the middle of some axes, by default all.");
  m.def("ifftshift(x, /, axes=None)", fft::ifftshift, "The inverse of `fftshift`.");
}

}  // namespace
}  // namespace usmarray::python

NB_MODULE(_fft, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace usmarray::python;
  module.attr("__all__") = nb::list{};
  bind_fft(Chapter{module, "fft", "fft"});
}
