// Creation functions. Without a dtype, they use the device's default for the kind of their arguments.
#pragma once

#include <optional>
#include <vector>

#include "usmarray/array.hpp"

namespace usmarray {

/// `x` itself if it already has the requested properties, else a copy. `copy` forces or forbids one.
Array asarray(const Array& x, const Options& options = {}, std::optional<bool> copy = {});
Array copy(const Array& x, Order order = Order::K);

Array empty(const Shape& shape, const Options& options = {});
Array zeros(const Shape& shape, const Options& options = {});
Array ones(const Shape& shape, const Options& options = {});
Array full(const Shape& shape, const Operand& fill_value, const Options& options = {});

Array empty_like(const Array& x, const Options& options = {});
Array zeros_like(const Array& x, const Options& options = {});
Array ones_like(const Array& x, const Options& options = {});
Array full_like(const Array& x, const Operand& fill_value, const Options& options = {});

Array arange(const Scalar& stop, const Options& options = {});
Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1, const Options& options = {});
Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num, bool endpoint = true,
               const Options& options = {});

Array eye(std::int64_t n_rows, std::optional<std::int64_t> n_cols = {}, std::int64_t k = 0,
          const Options& options = {});
Array tril(const Array& x, std::int64_t k = 0);
Array triu(const Array& x, std::int64_t k = 0);

enum class Indexing : std::uint8_t { xy, ij };
std::vector<Array> meshgrid(const std::vector<Array>& arrays, Indexing indexing = Indexing::xy);

}  // namespace usmarray
