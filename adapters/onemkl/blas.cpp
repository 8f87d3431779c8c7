// Products by oneMKL.
#include <oneapi/mkl/blas.hpp>

#include "runtime/native.hpp"
#include "vendor/gemm.hpp"

namespace usmarray::vendor {
namespace {

namespace mkl = oneapi::mkl;

template <class Factor, class Result = Factor>
void multiply(sycl::queue& queue, const Gemm& gemm) {
  const auto& [m, n, k, count, a, b, c] = gemm;
  const auto form = [](const Matrix& x) {
    return x.is_transposed ? mkl::transpose::trans : mkl::transpose::nontrans;
  };
  const auto factor = [](std::byte* data) { return reinterpret_cast<const Factor*>(data); };
  constexpr auto mode = mkl::blas::compute_mode::standard;
  if (count > 1 && c.stride >= c.leading * n) {
    mkl::blas::column_major::gemm_batch(queue, form(a), form(b), m, n, k, Result{1}, factor(a.data),
                                        a.leading, a.stride, factor(b.data), b.leading, b.stride, Result{0},
                                        reinterpret_cast<Result*>(c.data), c.leading, c.stride, count, mode);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    mkl::blas::column_major::gemm(queue, form(a), form(b), m, n, k, Result{1}, factor(a[i]), a.leading,
                                  factor(b[i]), b.leading, Result{0}, reinterpret_cast<Result*>(c[i]),
                                  c.leading, mode);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void usmarray_onemkl_gemm(runtime::NativeQueue* native,
                                                                    const Gemm* gemm) {
  switch (gemm->a.dtype) {
    case float16: return multiply<sycl::half, float>(native->queue, *gemm);
    case bfloat16: return multiply<mkl::bfloat16, float>(native->queue, *gemm);
    case float32: return multiply<float>(native->queue, *gemm);
    case float64: return multiply<double>(native->queue, *gemm);
    case complex64: return multiply<std::complex<float>>(native->queue, *gemm);
    default: return multiply<std::complex<double>>(native->queue, *gemm);
  }
}

}  // namespace usmarray::vendor
