// LAPACK from oneMKL's SYCL interface.
#include <oneapi/mkl/lapack.hpp>
#include <usmarray/sycl.hpp>

#include "science/linalg/lapack.hpp"

namespace usmarray::linalg {
namespace {

namespace mkl = oneapi::mkl;
namespace routines = oneapi::mkl::lapack;

template <class T>
using Real = decltype(std::abs(T{}));

/// Calls `work<T>(queue, i)` for each matrix of the first of `touched`. oneMKL throws what LAPACK has as a
/// status.
void for_each_matrix(const Operation& op, const std::vector<Array>& touched, const Stack* info,
                     const auto& work) {
  std::vector<std::int32_t> statuses(touched[0].shape()[0]);
  const auto run = [&]<class T>(sycl::queue& queue, int64_t i) {
    try {
      work.template operator()<T>(queue, i).wait_and_throw();
    } catch (const routines::computation_error& error) {
      statuses[i] = static_cast<std::int32_t>(error.info());
    } catch (const mkl::exception& error) {
      op.fail<DeviceError>(std::string{error.what()} + "; use the CPU");
    }
  };
  enqueue(op, touched, [&](sycl::queue& queue) {
    queue.wait();  // on a CPU, potrf of 2025.3 does not keep to the order of the queue
    dispatch<float, double, std::complex<float>, std::complex<double>>(op, touched[0].dtype(), [&]<class T> {
      for (int64_t i = 0; i < std::ssize(statuses); ++i) run.template operator()<T>(queue, i);
    });
  });
  if (info) info->vectors().set({ellipsis, 0}, asarray(statuses, {.device = op.device()}));
}

/// Calls `routine` with the `arguments` and a scratchpad of so many T's.
template <class T>
sycl::event with_scratchpad(const Operation& op, int64_t length, const auto& routine) {
  return routine(workspace(op, length, dtype_of<T>).template data<T>(0), length);
}

class OneMkl final : public Lapack {
 public:
  void getrf(const Operation& op, const Stack& a, const Stack& pivots, const Stack& info) const override {
    const int64_t n = a.rows();
    for_each_matrix(op, {a.array(), pivots.array()}, &info, [&]<class T>(sycl::queue& queue, int64_t i) {
      return with_scratchpad<T>(op, routines::getrf_scratchpad_size<T>(queue, n, n, n), [&](auto... pad) {
        return routines::getrf(queue, n, n, a.data<T>(i), n, pivots.data<int64_t>(i), pad...);
      });
    });
  }

  void getrs(const Operation& op, const Stack& b, const Stack& lu, const Stack& pivots) const override {
    const int64_t n = b.rows();
    constexpr auto plain = mkl::transpose::nontrans;
    for_each_matrix(
        op, {b.array(), lu.array(), pivots.array()}, nullptr, [&]<class T>(sycl::queue& queue, int64_t i) {
          return with_scratchpad<T>(
              op, routines::getrs_scratchpad_size<T>(queue, plain, n, b.columns(), n, n), [&](auto... pad) {
                return routines::getrs(queue, plain, n, b.columns(), lu.data<T>(i), n,
                                       pivots.data<int64_t>(i), b.data<T>(i), n, pad...);
              });
        });
  }

  void potrf(const Operation& op, const Stack& a, const Stack& info) const override {
    const int64_t n = a.rows();
    for_each_matrix(op, {a.array()}, &info, [&]<class T>(sycl::queue& queue, int64_t i) {
      return with_scratchpad<T>(op, routines::potrf_scratchpad_size<T>(queue, lower, n, n), [&](auto... pad) {
        return routines::potrf(queue, lower, n, a.data<T>(i), n, pad...);
      });
    });
  }

  void geqrf(const Operation& op, const Stack& a, const Stack& tau) const override {
    const int64_t m = a.rows();
    const int64_t n = a.columns();
    for_each_matrix(op, {a.array(), tau.array()}, nullptr, [&]<class T>(sycl::queue& queue, int64_t i) {
      return with_scratchpad<T>(op, routines::geqrf_scratchpad_size<T>(queue, m, n, m), [&](auto... pad) {
        return routines::geqrf(queue, m, n, a.data<T>(i), m, tau.data<T>(i), pad...);
      });
    });
  }

  void ungqr(const Operation& op, const Stack& q, const Stack& tau) const override {
    const int64_t m = q.rows();
    const int64_t n = q.columns();
    const int64_t k = tau.rows();
    for_each_matrix(op, {q.array(), tau.array()}, nullptr, [&]<class T>(sycl::queue& queue, int64_t i) {
      if constexpr (std::floating_point<T>) {
        return with_scratchpad<T>(
            op, routines::orgqr_scratchpad_size<T>(queue, m, n, k, m), [&](auto... pad) {
              return routines::orgqr(queue, m, n, k, q.data<T>(i), m, tau.data<T>(i), pad...);
            });
      } else {
        return with_scratchpad<T>(
            op, routines::ungqr_scratchpad_size<T>(queue, m, n, k, m), [&](auto... pad) {
              return routines::ungqr(queue, m, n, k, q.data<T>(i), m, tau.data<T>(i), pad...);
            });
      }
    });
  }

  void heevd(const Operation& op, const Stack& a, const Stack& w, bool with_vectors,
             const Stack& info) const override {
    const int64_t n = a.rows();
    const mkl::job job = with_vectors ? mkl::job::vec : mkl::job::novec;
    for_each_matrix(op, {a.array(), w.array()}, &info, [&]<class T>(sycl::queue& queue, int64_t i) {
      if constexpr (std::floating_point<T>) {
        return with_scratchpad<T>(
            op, routines::syevd_scratchpad_size<T>(queue, job, lower, n, n), [&](auto... pad) {
              return routines::syevd(queue, job, lower, n, a.data<T>(i), n, w.data<T>(i), pad...);
            });
      } else {
        return with_scratchpad<T>(
            op, routines::heevd_scratchpad_size<T>(queue, job, lower, n, n), [&](auto... pad) {
              return routines::heevd(queue, job, lower, n, a.data<T>(i), n, w.data<Real<T>>(i), pad...);
            });
      }
    });
  }

  void gesvd(const Operation& op, const Stack& a, const Stack& s, bool with_vectors, const Stack& u,
             const Stack& vh, const Stack& info) const override {
    using enum mkl::jobsvd;
    const int64_t m = a.rows();
    const int64_t n = a.columns();
    const mkl::jobsvd job = !with_vectors ? novec : u.columns() == n ? somevec : vectors;
    for_each_matrix(op, {a.array(), s.array(), u.array(), vh.array()}, &info,
                    [&]<class T>(sycl::queue& queue, int64_t i) {
                      return with_scratchpad<T>(
                          op, routines::gesvd_scratchpad_size<T>(queue, job, job, m, n, m, m, n),
                          [&](auto... pad) {
                            return routines::gesvd(queue, job, job, m, n, a.data<T>(i), m, s.data<Real<T>>(i),
                                                   u.data<T>(i), m, vh.data<T>(i), n, pad...);
                          });
                    });
  }

  void geev(const Operation& op, const Stack&, const Stack&, bool, const Stack&,
            const Stack&) const override {
    op.fail<DeviceError>(
        "oneMKL's SYCL interface has no routine for this; use eigh for a Hermitian matrix, or move it with "
        "to_device(\"cpu\")");
  }

 private:
  static constexpr auto lower = mkl::uplo::lower;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Lapack* usmarray_onemkl_lapack() { return new OneMkl; }

}  // namespace usmarray::linalg
