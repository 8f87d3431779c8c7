// How a C++ function becomes a built-in function of Python, with a real signature and a stub.
#pragma once

#include <functional>

#include "convert.hpp"

namespace usmarray::python {

/// One value that a C++ function takes from Python: a parameter, or a field of a structure of options.
struct Slot {
  std::string annotation;
  std::string_view field = {};
};

template <class T>
std::vector<Slot> slots_of() {
  if constexpr (HasFields<T>) {
    std::vector<Slot> slots;
    T options;
    for_each_field(options, [&]<class Field>(std::string_view name, Field&) {
      slots.push_back({annotation(To<Field>{}), name});
    });
    return slots;
  } else {
    return {{annotation(To<T>{})}};
  }
}

/// The objects of one call, one for each slot. A field that the signature lacks is null.
class Arguments {
 public:
  Arguments(const nb::handle* objects, std::string_view function) : next_{objects}, function_{function} {}

  template <class T>
  T next() {
    if constexpr (HasFields<T>) {
      T options;
      for_each_field(options, [&]<class Field>(std::string_view, Field& field) {
        if (const nb::handle object = *next_++) field = Argument{object, function_}.as<Field>();
      });
      return options;
    } else {
      return Argument{*next_++, function_}.as<T>();
    }
  }

 private:
  const nb::handle* next_;
  std::string_view function_;
};

/// The functions of one chapter of the reference, or the methods of a class.
class NB_EXPORT Chapter {
 public:
  /// The functions are published in `submodule` of the package, which their errors name too.
  explicit Chapter(nb::handle scope, const char* title = "", const char* submodule = nullptr)
      : scope_{scope}, title_{title}, submodule_{submodule} {}

  /// Binds `function` under a signature in Python's syntax, such as "flip(x, /, axis=None)".
  ///
  /// From left to right, a C++ parameter takes the first Python parameter that is still free, and one of
  /// Options, Output or ReduceOptions takes those that are named like its fields. Annotations follow from
  /// the C++ types unless they are written out; that of a result other than an Array has to be. A result
  /// such as "-> TopK(values, indices)" is a named tuple of arrays, unless the function returns one array.
  ///
  /// Lists, tuples and numbers become arrays beside the other operands, except for a parameter that is
  /// annotated as an Array because it is written to. NumPy's name for a parameter is accepted too.
  ///
  /// The function runs without the GIL, unless it takes an unconverted Argument.
  template <class Result, class... Parameters>
  void def(std::string_view signature, Result (*function)(Parameters...), const char* doc = "") const {
    const auto body = [function]([[maybe_unused]] Arguments arguments) -> nb::object {
      const std::tuple<std::decay_t<Parameters>...> values{arguments.next<std::decay_t<Parameters>>()...};
      std::optional<Defaults> pinned;  // read `xp.defaults` now, while we have the GIL
      if ((std::same_as<std::decay_t<Parameters>, Options> || ...)) pinned.emplace(Placement{});
      const auto run = [&] {
        std::optional<ReleasedGil> released;
        if (!(std::same_as<std::decay_t<Parameters>, Argument> || ...)) released.emplace();
        return std::apply(function, values);
      };
      if constexpr (std::is_void_v<Result>) {
        run();
        return nb::none();
      } else {
        return nb::cast(run());
      }
    };
    const char* result = std::same_as<Result, Array> ? "Array" : std::is_void_v<Result> ? "None" : "Any";
    add(signature, {slots_of<std::decay_t<Parameters>>()...}, result, body, doc);
  }

  template <class Lambda>
  void def(std::string_view signature, Lambda lambda, const char* doc = "") const {
    def(signature, +lambda, doc);
  }

 private:
  void add(std::string_view signature, std::initializer_list<std::vector<Slot>> parameters,
           std::string_view result, std::function<nb::object(Arguments)> body, const char* doc) const;

  nb::handle scope_;
  const char* title_;
  const char* submodule_;
};

/// Binds `_Method`, the descriptor that makes a built-in function a method.
void bind_method(nb::module_& module);

}  // namespace usmarray::python
