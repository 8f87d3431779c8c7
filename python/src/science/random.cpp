// The module behind usmarray.random.
#include <nanobind/stl/array.h>

#include <usmarray/random.hpp>

#include "../bind.hpp"

namespace usmarray::python {
namespace {

using random::Generator;
using random::Size;

constexpr const char* placement = "device=None, usm_type=None, sycl_queue=None";

/// A method as a function.
template <auto method>
constexpr auto as_function = []<class... Parameters>(Array (Generator::*)(Parameters...)) {
  return +[](Generator* self, Parameters... arguments) { return (self->*method)(arguments...); };
}(method);

/// NumPy's form of a method without parameters, whose `out` gives the shape.
template <Array (Generator::*method)(const Size&, const Options&)>
Array with_out(Generator* self, const Size& size, const Options& options, const std::optional<Array>& out) {
  if (!out) return (self->*method)(size, options);
  return into(out, (self->*method)(size.value_or(out->shape()),
                                   {options.dtype.value_or(out->dtype()), out->device()}));
}

/// As in NumPy, an integer stands for those below it.
std::optional<std::int64_t> as_count(const Operand& population) {
  const Array* x = population.array();
  if (x && x->ndim() > 0) return std::nullopt;
  const Scalar scalar = x ? x->item() : *population.scalar();
  if (const auto* count = std::get_if<std::int64_t>(&scalar.value())) return *count;
  Operation{"random"}.fail<ValueError>(fmt::format(
      "{} is nothing to draw from; give an array, or an integer of 64 bits", scalar.to_complex().real()));
}

void bind_distributions(const Chapter& m) {
  const auto def = [&](const char* name, const char* parameters, auto function, const char* doc) {
    m.def(fmt::format("{}(self, {}, size=None, *, dtype=None, {})", name, parameters, placement), function,
          doc);
  };
  m.def(fmt::format("random(self, size=None, dtype=None, out=None, *, {})", placement),
        with_out<&Generator::random>, "Uniform numbers from 0 up to, but without, 1.");
  m.def(fmt::format("standard_normal(self, size=None, dtype=None, out=None, *, {})", placement),
        with_out<&Generator::standard_normal>, "Normal numbers of mean 0 and deviation 1.");
  m.def(
      fmt::format("integers(self, low, high=None, size=None, dtype=None, endpoint=False, *, {})", placement),
      [](Generator* self, const Operand& low, const std::optional<Operand>& high, const Size& size,
         const Options& options, bool endpoint) {
        return self->integers(high ? low : 0, high.value_or(low), size, options, endpoint);
      },
      "Uniform integers from `low` up to `high`, which is among them only with `endpoint`; or from 0 up to "
      "`low`.");
  def("uniform", "low=0.0, high=1.0", as_function<&Generator::uniform>,
      "Uniform numbers from `low` up to `high`.");
  def("normal", "loc=0.0, scale=1.0", as_function<&Generator::normal>,
      "Normal numbers of mean `loc` and deviation `scale`.");
  def("lognormal", "mean=0.0, sigma=1.0", as_function<&Generator::lognormal>,
      "The exponentials of normal numbers.");
  def("exponential", "scale=1.0", as_function<&Generator::exponential>,
      "Exponential numbers of mean `scale`.");
  def("gamma", "shape, scale=1.0", as_function<&Generator::gamma>, "Numbers from the gamma distribution.");
  def("beta", "a, b", as_function<&Generator::beta>, "Numbers from the beta distribution.");
  def("chisquare", "df", as_function<&Generator::chisquare>,
      "Sums of `df` squares of standard normal numbers.");
  def("standard_t", "df", as_function<&Generator::standard_t>, "Numbers from Student's t distribution.");
  def("poisson", "lam=1.0", as_function<&Generator::poisson>, "Poisson counts of mean `lam`.");
  def("binomial", "n, p", as_function<&Generator::binomial>, "The successes in `n` trials of chance `p`.");
}

void bind_samples(const Chapter& m) {
  m.def(
      "multivariate_normal(self, mean, cov, size=None, check_valid: Literal['warn', 'raise', 'ignore'] = "
      "'warn', "
      "tol=1e-8, *, method: str = 'svd')",
      [](Generator* self, const Array& mean, const Array& cov, const Size& size, Argument check,
         double tolerance, Argument method) {
        enum : std::uint8_t { warn, raise, ignore };
        const int choice = check.choose("check_valid", {"warn", "raise", "ignore"});
        method.choose("method", {"svd", "eigh", "cholesky"});
        const auto draw = [&](double allowed) {
          return without_gil([&] { return self->multivariate_normal(mean, cov, size, allowed); });
        };
        try {
          if (choice != ignore) return draw(tolerance);
        } catch (const LinAlgError& error) {
          if (choice == raise) throw;
          if (PyErr_WarnEx(PyExc_RuntimeWarning, error.what(), 1) != 0) throw nb::python_error{};
        }
        return draw(HUGE_VAL);
      },
      "Normal vectors, along a last axis. Every `method` takes the eigenvectors of `cov`.");
  m.def(
      fmt::format("choice(self, a, size=None, replace=True, p=None, axis=0, shuffle=True, *, {})", placement),
      [](Generator* self, const Operand& a, const Size& size, bool replace, const std::optional<Array>& p,
         std::int64_t axis, bool, const Options& options) {
        if (const auto count = as_count(a)) return self->choice(*count, size, replace, p, options);
        const Array x = asarray(*a.array(), options);
        const bool is_placed = options.device || options.sycl_queue;
        return self->choice(x, size, replace, p && is_placed ? p->to_device(x.device()) : p, axis);
      },
      "A sample of the parts of an array along an axis, or of the integers below `a`. It is always "
      "shuffled.");
  m.def(
      fmt::format("permutation(self, x, axis=0, *, {})", placement),
      [](Generator* self, const Operand& x, std::int64_t axis, const Options& options) {
        const auto count = as_count(x);
        return count ? self->permutation(*count, options)
                     : self->permutation(asarray(*x.array(), options), axis);
      },
      "The parts of an array along an axis, or the integers below `x`, in a random order.");
  m.def(
      "shuffle(self, x: Array | list[Any], axis=0)",
      [](Generator* self, Argument x, std::int64_t axis) {
        if (!nb::isinstance<nb::list>(x.object()) || axis != 0)
          return without_gil([&, array = x.as<Array>()] { self->shuffle(array, axis); });
        const nb::tuple items{x.object()};
        const auto order = without_gil([&, count = items.size()] {
          return self->permutation(static_cast<std::int64_t>(count)).to_vector<std::int64_t>();
        });
        for (std::size_t i = 0; i < order.size(); ++i) x.object()[i] = items[order[i]];
      },
      "Put the parts of an array along an axis, or the items of a list, in a random order.");
}

using State = std::tuple<std::array<std::uint32_t, 3>, std::uint64_t, std::uint64_t>;

void bind_generator(nb::module_& module) {
  nb::class_<Generator> generator{
      module, "Generator", "A stream of random numbers, which threads may share. Make one with default_rng."};
  generator
      .def("__getstate__",
           [](const Generator& self) {
             const auto [key, position, children] = self.state();
             return State{key, position, children};
           })
      .def("__setstate__", [](Generator* self, const State& state) {
        new (self) Generator{Generator::State{std::get<0>(state), std::get<1>(state), std::get<2>(state)}};
      });
  const Chapter methods{generator, "", "random"};
  bind_distributions(methods);
  bind_samples(methods);
  generator.def("spawn", &Generator::spawn, nb::arg("n_children"),
                "Independent generators, which do not depend on what this one has drawn.");
  module.def("_seeded", [](const std::vector<std::uint32_t>& words) { return Generator{words}; });
  module.def("_assign", [](Generator& to, const Generator& from) { to = from; });
}

}  // namespace
}  // namespace usmarray::python

NB_MODULE(_random, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  usmarray::python::bind_generator(module);
}
