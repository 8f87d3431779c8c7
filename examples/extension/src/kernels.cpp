// Two kernels that take any strides, queue behind usmarray's own, and neither copy nor wait.
#include <usmarray/nanobind.hpp>
#include <usmarray/sycl.hpp>

namespace ua = usmarray;

namespace tinynp {

ua::Array column_totals(const ua::Array& x) {
  const ua::Operation op{"column_totals", x};
  return ua::dispatch<float, double, std::int64_t>(op, x.dtype(), [&]<class T> {
    const ua::View<const T, 2> table{op, x};
    ua::Array result = op.allocate({table.extent(1)}, x.dtype());
    const ua::View<T, 1> totals{op, result};
    ua::enqueue(op, {x, result}, [&](sycl::queue& queue) {
      queue.parallel_for(totals.range(), [=](sycl::id<1> column) {
        T total = 0;
        for (std::int64_t row = 0; row < table.extent(0); ++row) total += table(row, column[0]);
        totals[column] = total;
      });
    });
    return result;
  });
}

/// The five-point stencil. The edge repeats outwards, so nothing flows across it.
ua::Array laplacian(const ua::Array& x) {
  const ua::Operation op{"laplacian", x};
  return ua::dispatch<float, double>(op, x.dtype(), [&]<class T> {
    const ua::View<const T, 2> in{op, x};
    ua::Array result = op.allocate(x.shape(), x.dtype());
    const ua::View<T, 2> out{op, result};
    ua::enqueue(op, {x, result}, [&](sycl::queue& queue) {
      queue.parallel_for(out.range(), [=](sycl::id<2> index) {
        const auto neighbour = [&](int axis, int step) {
          sycl::id<2> next = index;
          next[axis] = std::clamp<std::int64_t>(index[axis] + step, 0, in.extent(axis) - 1);
          return in[next];
        };
        out[index] = neighbour(0, -1) + neighbour(0, 1) + neighbour(1, -1) + neighbour(1, 1) - 4 * in[index];
      });
    });
    return result;
  });
}

/// A grid of zeros with a one in the middle. It has no input, so it goes where the caller's `xp.defaults`
/// say.
ua::Array impulse(std::int64_t n) {
  ua::Array grid = ua::zeros({n, n}, {.dtype = ua::float32});
  grid.set({n / 2, n / 2}, 1);
  return grid;
}

}  // namespace tinynp

NB_MODULE(_kernels, module) {
  ua::import_python_package();
  const nanobind::call_guard<ua::WithoutGil> without_gil;
  module.def("column_totals", tinynp::column_totals, without_gil);
  module.def("impulse", tinynp::impulse, without_gil);
  module.def("laplacian", tinynp::laplacian, without_gil);
}
