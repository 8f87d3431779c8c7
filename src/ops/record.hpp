// How a function that does not fuse joins a trace. It starts with
//
//     if (tracer) return record("sort", sort, x, axis, descending);
//
// and is then called again, with the same arguments but for the arrays and scalars, whenever the trace runs.
#pragma once

#include <tuple>

#include "core/overloaded.hpp"
#include "ops/tracer.hpp"
#include "usmarray/sets.hpp"

namespace usmarray::ops {

/// Calls `f` on each Array, Scalar and Operand within `argument`.
template <class T, class F>
void for_each_operand(T& argument, const F& f) {
  if constexpr (std::same_as<T, Array> || std::same_as<T, Scalar> || std::same_as<T, Operand>) {
    f(argument);
  } else if constexpr (std::same_as<T, Index>) {
    if (Array* indices = std::get_if<Array>(&argument)) f(*indices);
  } else if constexpr (std::same_as<T, UniqueAll>) {
    for (Array* x : {&argument.values, &argument.indices, &argument.inverse_indices, &argument.counts}) f(*x);
  } else if constexpr (requires { argument.has_value(); }) {
    if (argument) for_each_operand(*argument, f);
  } else if constexpr (std::ranges::range<T>) {
    for (auto& item : argument) for_each_operand(item, f);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](auto&... items) { (for_each_operand(items, f), ...); }, argument);
  }
}

template <class Result>
Result assemble_result([[maybe_unused]] const std::vector<Array>& arrays) {
  if constexpr (std::same_as<Result, Array>) {
    return arrays[0];
  } else if constexpr (std::same_as<Result, std::pair<Array, Array>>) {
    return {arrays[0], arrays[1]};
  } else if constexpr (std::same_as<Result, UniqueAll>) {
    return {arrays[0], arrays[1], arrays[2], arrays[3]};
  } else if constexpr (!std::is_void_v<Result>) {
    return arrays;
  }
}

/// A function without a result writes to its first argument.
template <class Result, class... Parameters>
[[gnu::cold]] Result record(std::string_view name, Result (*function)(Parameters...),
                            const std::decay_t<Parameters>&... given) {
  std::tuple<std::decay_t<Parameters>...> arguments{given...};
  std::vector<Operand> operands;
  for_each_operand(arguments, [&](auto& each) { operands.emplace_back(std::move(each)); });

  const auto run = [function, arguments](std::span<const Operand> values) {
    auto filled = arguments;
    auto next = values.begin();
    for_each_operand(filled, core::Overloaded{[&](Array& x) { x = *next++->array(); },
                                              [&](Scalar& x) { x = *next++->scalar(); },
                                              [&](Operand& x) { x = *next++; }});
    std::vector<Array> arrays;
    if constexpr (std::is_void_v<Result>) {
      std::apply(function, filled);
    } else {
      Result result = std::apply(function, filled);
      for_each_operand(result, [&](const Array& x) { arrays.push_back(x); });
    }
    return arrays;
  };
  return assemble_result<Result>(tracer->call(name, {run, std::is_void_v<Result>}, operands));
}

}  // namespace usmarray::ops
