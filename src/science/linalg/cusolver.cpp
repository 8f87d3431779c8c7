// LAPACK from cuSOLVER, on the queue's stream.
#include <map>
#include <mutex>

#include "problem.hpp"

namespace usmarray::linalg {
namespace {

// From cublas_api.h and cusolver_common.h.
constexpr int lower = 0;
constexpr int not_transposed = 0;
constexpr int allocation_failed = 2;

/// The batched routines take matrices up to this order, and are given so many at a time.
constexpr int64_t largest_batched_svd = 32;
constexpr int64_t largest_batched_eigh = 512;
constexpr int64_t batch_elements = 1 << 22;
constexpr int64_t batch_matrices = 1 << 14;

/// From this order on, the polar decomposition is the quicker way to singular vectors.
constexpr int64_t smallest_polar_svd = 64;

int type_of(const Stack& a) { return cuda_data_type(a.dtype()); }

struct Handles {
  void* solver = nullptr;
  void* parameters = nullptr;
  void* jacobi = nullptr;
};

/// The calls of one routine, while the stream is ours.
class Calls {
 public:
  Calls(const Operation& op, const SharedLibrary& library, Handles& handles, void* stream)
      : op_{op}, library_{library}, handles_{handles} {
    if (!handles.solver) call("Create", &handles.solver);
    if (!handles.parameters) call("CreateParams", &handles.parameters);
    if (!handles.jacobi) call("CreateGesvdjInfo", &handles.jacobi);
    call("SetStream", handles.solver, stream);
  }

  const Handles& handles() const { return handles_; }

  void call(const std::string& name, auto... arguments) const {
    const int status = library_.function<int>("cusolverDn" + name)(arguments...);
    if (status == allocation_failed)
      fail<MemoryError>(op_, "cuSOLVER has no memory left on {}; drop arrays and call release_memory",
                        op_.device().str());
    if (status != 0) {
      fail<DeviceError>(op_,
                        "cusolverDn{} of {} gave status {}; check that this release suits the card and its "
                        "driver, or use the CPU",
                        name, library_.path(), status);
    }
  }

  /// A routine of the 64-bit interface, whose work spaces stand between the arguments `before` and `after`.
  /// The sizes that its query returns stand between `query` and `after_query`.
  void with_workspace(const std::string& name, auto query, auto before, auto after,
                      auto... after_query) const {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    const auto apply = [&](const std::string& routine, const auto&... tuples) {
      std::apply(
          [&](auto... arguments) { call(routine, handles_.solver, handles_.parameters, arguments...); },
          std::tuple_cat(tuples...));
    };
    apply(name + "_bufferSize", query, std::tuple{&on_device, &on_host, after_query...});
    const Stack space = workspace(op_, static_cast<int64_t>(on_device), uint8);
    std::vector<std::byte> host_space(on_host);
    apply(name, before, std::tuple{space.data(0), on_device, host_space.data(), on_host}, after);
  }

 private:
  const Operation& op_;
  const SharedLibrary& library_;
  Handles& handles_;
};

/// The name of a routine of the older interface, which has one for each dtype and 32-bit integers.
std::string typed(const Stack& a, const char* name) {
  return static_cast<char>(std::toupper(blas_letter(a.dtype()))) + std::string{name};
}

class CuSolver final : public Lapack {
 public:
  explicit CuSolver(const SharedLibrary& library) : library_{library} {}

  void getrf(const Operation& op, const Stack& a, const Stack& pivots, const Stack& info) const override {
    // The query alone lacks the pivots.
    const int64_t n = a.rows();
    for_each_matrix(op, {a.array(), pivots.array(), info.array()}, [&](Calls& calls, int64_t i) {
      calls.with_workspace("Xgetrf", std::tuple{n, n, type_of(a), a.data(i), n, type_of(a)},
                           std::tuple{n, n, type_of(a), a.data(i), n, pivots.data(i), type_of(a)},
                           std::tuple{info.data(i)});
    });
  }

  void getrs(const Operation& op, const Stack& b, const Stack& lu, const Stack& pivots) const override {
    const Stack unused = workspace(op, 1, int32);
    const int64_t n = b.rows();
    for_each_matrix(op, {b.array(), lu.array(), pivots.array(), unused.array()},
                    [&](Calls& calls, int64_t i) {
                      calls.call("Xgetrs", calls.handles().solver, calls.handles().parameters, not_transposed,
                                 n, b.columns(), type_of(b), lu.data(i), n, pivots.data(i), type_of(b),
                                 b.data(i), n, unused.data(0));
                    });
  }

  void potrf(const Operation& op, const Stack& a, const Stack& info) const override {
    for_each_matrix(op, {a.array(), info.array()}, [&](Calls& calls, int64_t i) {
      const std::tuple arguments{lower, a.rows(), type_of(a), a.data(i), a.rows(), type_of(a)};
      calls.with_workspace("Xpotrf", arguments, arguments, std::tuple{info.data(i)});
    });
  }

  void geqrf(const Operation& op, const Stack& a, const Stack& tau) const override {
    const Stack unused = workspace(op, 1, int32);
    for_each_matrix(op, {a.array(), tau.array(), unused.array()}, [&](Calls& calls, int64_t i) {
      const std::tuple arguments{a.rows(), a.columns(), type_of(a),  a.data(i),
                                 a.rows(), type_of(a),  tau.data(i), type_of(a)};
      calls.with_workspace("Xgeqrf", arguments, arguments, std::tuple{unused.data(0)});
    });
  }

  void ungqr(const Operation& op, const Stack& q, const Stack& tau) const override {
    if (!std::in_range<int>(q.rows() * q.columns()))
      fail<ValueError>(op, "cuSOLVER cannot make a Q of {} by {}; factorise blocks of rows, or use the CPU",
                       q.rows(), q.columns());
    const Stack unused = workspace(op, 1, int32);
    const std::string name = typed(q, q.is_complex() ? "ungqr" : "orgqr");
    const auto m = static_cast<int>(q.rows());
    for_each_matrix(op, {q.array(), tau.array(), unused.array()}, [&](Calls& calls, int64_t i) {
      const auto call = [&](const std::string& routine, auto... rest) {
        calls.call(routine, calls.handles().solver, m, static_cast<int>(q.columns()),
                   static_cast<int>(tau.rows()), q.data(i), m, tau.data(i), rest...);
      };
      int length = 0;
      call(name + "_bufferSize", &length);
      call(name, workspace(op, length, q.dtype()).data(0), length, unused.data(0));
    });
  }

  void heevd(const Operation& op, const Stack& a, const Stack& w, bool with_vectors,
             const Stack& info) const override {
    const int64_t n = a.rows();
    const bool is_batched =
        a.count() > 1 && n <= largest_batched_eigh && library_.find("cusolverDnXsyevBatched");
    const int64_t step = is_batched ? std::min(batch_matrices, batch_elements / (n * n)) : 1;
    const auto decompose = [&](Calls& calls, int64_t i) {
      const std::tuple arguments{int{with_vectors}, lower,     n,         type_of(a), a.data(i), n,
                                 type_of(w),        w.data(i), type_of(a)};
      if (!is_batched) return calls.with_workspace("Xsyevd", arguments, arguments, std::tuple{info.data(i)});
      const int64_t count = std::min(step, a.count() - i);
      calls.with_workspace("XsyevBatched", arguments, arguments, std::tuple{info.data(i), count}, count);
    };
    for_each_matrix(op, {a.array(), w.array(), info.array()}, decompose, step);
  }

  /// The QR iteration is the slowest of cuSOLVER's methods, and serves where another fails.
  void gesvd(const Operation& op, const Stack& a, const Stack& s, bool with_vectors, const Stack& u,
             const Stack& vh, const Stack& info) const override {
    if (a.count() > 1 && a.rows() <= largest_batched_svd &&
        svd_by_jacobi(op, a, s, with_vectors, u, vh, info))
      return;
    if (with_vectors && a.columns() >= smallest_polar_svd && svd_by_polar(op, a, s, u, vh, info)) return;
    const auto job = static_cast<signed char>(!with_vectors ? 'N' : u.columns() == a.columns() ? 'S' : 'A');
    for_each_matrix(
        op, {a.array(), s.array(), u.array(), vh.array(), info.array()}, [&](Calls& calls, int64_t i) {
          const std::tuple arguments{job,        job,        a.rows(),    a.columns(), type_of(a), a.data(i),
                                     a.rows(),   type_of(s), s.data(i),   type_of(a),  u.data(i),  a.rows(),
                                     type_of(a), vh.data(i), a.columns(), type_of(a)};
          calls.with_workspace("Xgesvd", arguments, arguments, std::tuple{info.data(i)});
        });
  }

  void geev(const Operation& op, const Stack& a, const Stack& w, bool with_vectors, const Stack& v,
            const Stack& info) const override {
    const int64_t n = a.rows();
    for_each_matrix(op, {a.array(), w.array(), v.array(), info.array()}, [&](Calls& calls, int64_t i) {
      const std::tuple arguments{0, int{with_vectors}, n,         type_of(a), a.data(i),
                                 n, type_of(w),        w.data(i), type_of(a), static_cast<void*>(nullptr),
                                 n, type_of(a),        v.data(i), n,          type_of(a)};
      calls.with_workspace("Xgeev", arguments, arguments, std::tuple{info.data(i)});
    });
  }

 private:
  /// Calls `work` for every `step`-th matrix. The first of `touched` is the stack.
  void for_each_matrix(const Operation& op, const std::vector<Array>& touched,
                       const std::function<void(Calls&, int64_t)>& work, int64_t step = 1) const {
    enqueue_on_stream(op, touched, [&](CudaStream stream) {
      Calls calls{op, library_, handles_of(stream.gpu), stream.handle};
      for (int64_t i = 0; i < touched[0].shape()[0]; i += step) work(calls, i);
    });
  }

  Handles& handles_of(int gpu) const {
    const std::lock_guard lock{mutex_};
    return handles_[gpu];
  }

  // These two leave `a` as it is, and return false unless every matrix is decomposed to full accuracy.

  bool svd_by_jacobi(const Operation& op, const Stack& a, const Stack& s, bool with_vectors, const Stack& u,
                     const Stack& vh, const Stack& info) const {
    const Stack copy = stack_of(op, a.array(), a.dtype());
    const Stack square_u{op, a.count(), a.rows(), a.rows(), a.dtype()};
    const Stack v{op, a.count(), a.columns(), a.columns(), a.dtype()};
    const auto m = static_cast<int>(a.rows());
    const auto n = static_cast<int>(a.columns());
    const auto decompose = [&](Calls& calls, int64_t i) {
      const auto call = [&](const char* routine, auto... rest) {
        calls.call(typed(a, routine), calls.handles().solver, int{with_vectors}, m, n, copy.data(i), m,
                   s.data(i), square_u.data(i), m, v.data(i), n, rest..., calls.handles().jacobi,
                   static_cast<int>(std::min(batch_matrices, a.count() - i)));
      };
      int length = 0;
      call("gesvdjBatched_bufferSize", &length);
      call("gesvdjBatched", workspace(op, length, a.dtype()).data(0), length, info.data(i));
    };
    for_each_matrix(op, {copy.array(), s.array(), square_u.array(), v.array(), info.array()}, decompose,
                    batch_matrices);
    if (with_vectors) {
      u.array().set({}, square_u.array()[{ellipsis, Slice{0, u.columns()}}]);
      vh.array().set({}, adjoint(v.array()));
    }
    return !any(info.array()).item<bool>();
  }

  bool svd_by_polar(const Operation& op, const Stack& a, const Stack& s, const Stack& u, const Stack& vh,
                    const Stack& info) const {
    const Stack copy = stack_of(op, a.array(), a.dtype());
    const Stack v{op, a.count(), a.columns(), a.columns(), a.dtype()};
    bool is_perturbed = false;  // as cuSOLVER does to a matrix that is nearly singular
    for_each_matrix(
        op, {copy.array(), s.array(), u.array(), v.array(), info.array()}, [&](Calls& calls, int64_t i) {
          const std::tuple arguments{1,           int{u.columns() == a.columns()},
                                     a.rows(),    a.columns(),
                                     type_of(a),  copy.data(i),
                                     a.rows(),    type_of(s),
                                     s.data(i),   type_of(a),
                                     u.data(i),   a.rows(),
                                     type_of(a),  v.data(i),
                                     a.columns(), type_of(a)};
          double perturbation = 0;
          if (!is_perturbed)
            calls.with_workspace("Xgesvdp", arguments, arguments, std::tuple{info.data(i), &perturbation});
          is_perturbed |= perturbation != 0;
        });
    vh.array().set({}, adjoint(v.array()));
    return !is_perturbed && !any(info.array()).item<bool>() && all(isfinite(s.array())).item<bool>();
  }

  const SharedLibrary& library_;
  mutable std::mutex mutex_;
  mutable std::map<int, Handles> handles_;
};

}  // namespace

const Lapack* new_cusolver(const SharedLibrary& library) { return new CuSolver{library}; }

}  // namespace usmarray::linalg
