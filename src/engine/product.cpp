#include "engine/product.hpp"

#include <ranges>

#include "engine/copies.hpp"
#include "engine/formula.hpp"
#include "engine/slabs.hpp"
#include "kernels/inner/inner.hpp"
#include "kernels/matmul/matmul.hpp"
#include "vendor/product.hpp"

namespace usmarray::engine {
namespace {

/// A product and its operands, any of which may be replaced by a copy.
class Multiplication {
 public:
  Multiplication(const Operation& op, const Array& result, const Array& left, const Array& right)
      : op_{op}, arrays_{result, left, right} {
    plan();
  }

  const plan::Product& product() const { return product_; }
  const Array& operator[](int operand) const { return arrays_[operand]; }

  /// Replaces a factor by a copy in C order, in which the matrices that a broadcast repeats stand once.
  void copy(int operand, DType dtype, bool conjugates = false) {
    Layout distinct = layout(arrays_[operand]);
    for (int axis = 0; axis < distinct.ndim() - 2; ++axis) {
      if (distinct.strides[axis] == 0) distinct.shape[axis] = 1;
    }
    Array& x = arrays_[operand] =
        copy_as(op_, with_layout(arrays_[operand], std::move(distinct)), dtype, Order::C);
    if (conjugates)
      evaluate_into(op_, {Formula::Form::function, dtype, dtype, core::Function::conj},
                    std::array<Operand, 1>{x}, x);
    plan();
  }

  /// Gives the operands these dtypes. The result is cast back after the launch.
  void convert(DType factors, DType result, bool conjugates_left) {
    for (const int operand : {plan::product::left, plan::product::right}) {
      const bool conjugates = conjugates_left && operand == plan::product::left;
      if (conjugates || arrays_[operand].dtype() != factors) copy(operand, factors, conjugates);
    }
    if (result == arrays_[0].dtype()) return;
    destination_ = std::exchange(arrays_[0], op_.allocate(arrays_[0].shape(), result));
    plan();
  }

  plan::Product in_bytes() const {
    return product_.scaled(
        {itemsize(arrays_[0].dtype()), itemsize(arrays_[1].dtype()), itemsize(arrays_[2].dtype())});
  }

  /// Calls `kernel` with the queue and the views of the result and the factors.
  void launch(auto kernel) const {
    const auto& [result, left, right] = arrays_;
    // The cost is counted in elements of an elementwise kernel, each worth about 32 multiplications.
    const double elements = std::min(
        0x1p62, static_cast<double>(result.size()) * static_cast<double>(product_.depth.extent) / 32);
    run(
        op_, {&result}, {&left, &right},
        [&](runtime::Queue& queue) { kernel(queue, view(result), view(left), view(right)); },
        std::max({static_cast<int64_t>(elements), result.size(), left.size(), right.size()}));
    if (destination_) assign(op_, *destination_, result);
  }

 private:
  void plan() { product_ = plan::plan_product(layout(arrays_[0]), layout(arrays_[1]), layout(arrays_[2])); }

  const Operation& op_;
  std::array<Array, 3> arrays_;
  std::optional<Array> destination_;
  plan::Product product_;
};

/// Returns false if our kernels are to do it.
bool multiply_by_library(Multiplication& job, runtime::Queue& queue, bool conjugates_left) {
  using namespace plan::product;
  using vendor::Blas;
  const DType dtype = job[result].dtype();
  if (kind(dtype) < Kind::real || !plan::suits_library(job.product(), queue.hardware().architecture))
    return false;
  const std::optional blas = Blas::of(queue);
  if (!blas || !Blas::takes(job.product(), result)) return false;

  const DType factors = blas->factor_dtype(dtype);
  const auto needs_copy = [&](int operand) {
    return job[operand].dtype() != factors || !Blas::takes(job.product(), operand);
  };
  // Copying a factor takes longer than multiplying it by a vector.
  if (job.product().is_thin() && (conjugates_left || needs_copy(left) || needs_copy(right))) return false;
  job.convert(factors, blas->result_dtype(dtype), conjugates_left);
  for (const int operand : {left, right}) {
    if (needs_copy(operand)) job.copy(operand, factors);
  }
  job.launch([&](runtime::Queue&, auto... views) {
    const bool is_taken = Blas::takes(job.product(), result) && !needs_copy(left) && !needs_copy(right);
    if (is_taken) return blas->multiply(queue, job.product(), views...);
    kernels::inner_products(queue, job.in_bytes(), views..., false);  // the copies' axes fold in another way
  });
  return true;
}

void multiply(const Operation& op, const Array& result, const Array& left, const Array& right,
              bool conjugates_left) {
  const DType dtype = result.dtype();
  Multiplication job{op, result, left, right};
  if (multiply_by_library(job, *op.device().impl(), conjugates_left)) return;

  if (plan::suits_inner_products(job.product())) {
    return job.launch([&](runtime::Queue& queue, auto... views) {
      kernels::inner_products(queue, job.in_bytes(), views..., conjugates_left);
    });
  }
  if (dtype == bool_) {  // a sum of zeros and ones never rounds to zero
    const Array counts = op.allocate(result.shape(), float32);
    multiply(op, counts, left, right, false);
    return assign(op, result, counts);
  }
  const DType wide = kind(dtype) == Kind::integer && itemsize(dtype) < 4 ? int32 : dtype;
  job.convert(wide, wide, conjugates_left);
  job.launch([&](runtime::Queue& queue, auto... views) {
    auto [batch, rows, columns, depth] = job.in_bytes();
    kernels::matmul(queue, {views..., std::move(batch), rows, columns, depth});
  });
}

/// The bytes of the widened copies that a product takes.
int64_t widened_bytes(const Operation& op, const Array& result, const Array& left, const Array& right) {
  const DType dtype = result.dtype();
  const bool widens = itemsize(dtype) < 4 && (!is_half(dtype) || hardware(op.device()).is_cpu());
  if (!widens || plan::suits_inner_products(plan::plan_product(layout(result), layout(left), layout(right))))
    return 0;
  return 4 * (result.size() + left.size() + right.size());
}

}  // namespace

void multiply_into(const Operation& op, const Array& result, const Array& left, const Array& right,
                   bool conjugates_left) {
  if (result.size() == 0) return;
  if (left.shape().back() == 0) return assign(op, result, 0);
  conjugates_left &= kind(left.dtype()) == Kind::complex;
  const int64_t scratch = widened_bytes(op, result, left, right);
  if (scratch == 0) return multiply(op, result, left, right, conjugates_left);

  // An axis of the result is counted from its end. A factor that does not vary along it is shared by the
  // slabs.
  const auto varies = [&](const Array& x, int axis, int summed) {
    return axis != summed && axis >= -x.ndim() && x.shape().end()[axis] > 1;
  };
  const auto shared_bytes = [&](int axis) {
    return 4 * ((varies(left, axis, -1) ? 0 : left.size()) + (varies(right, axis, -2) ? 0 : right.size()));
  };
  const int axis = std::ranges::min(std::views::iota(-result.ndim(), 0), {}, [&](int each) {
    return shared_bytes(each) + (scratch - shared_bytes(each)) / result.shape().end()[each];
  });
  // Each slab widens a shared factor anew, which has to be the lesser work.
  const int64_t shared = shared_bytes(axis);
  for (const Slab& slab :
       slabs(op, result.shape().end()[axis], scratch - shared, std::max(nbytes(result), 4 * shared))) {
    const auto part = [&](const Array& x) { return slab.of(x, x.ndim() + axis); };
    multiply(op, part(result), varies(left, axis, -1) ? part(left) : left,
             varies(right, axis, -2) ? part(right) : right, conjugates_left);
  }
}

}  // namespace usmarray::engine
