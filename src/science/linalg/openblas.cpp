// LAPACK from OpenBLAS, through its C interface with 64-bit integers, on the calling thread.
#include "problem.hpp"

namespace usmarray::linalg {
namespace {

constexpr int column_major = 102;
constexpr int64_t no_work_space = -1010;

/// The elements of a matrix that OpenBLAS factorises on one thread, and the multiplications that a call is
/// worth.
constexpr int64_t largest_single_threaded = 96 * 96;
constexpr int64_t call_overhead = 4096;

class OpenBlas final : public Lapack {
 public:
  explicit OpenBlas(const SharedLibrary& library) : library_{library} {}

  void getrf(const Operation& op, const Stack& a, const Stack& pivots, const Stack& info) const override {
    const auto factorise = routine(a, "getrf_work");
    for_each_matrix(op, {a.array(), pivots.array()}, &info, [&](int64_t i) {
      return factorise(column_major, a.rows(), a.rows(), a.data(i), a.rows(), pivots.data(i));
    });
  }

  void getrs(const Operation& op, const Stack& b, const Stack& lu, const Stack& pivots) const override {
    const auto substitute = routine(b, "getrs_work");
    for_each_matrix(op, {b.array(), lu.array(), pivots.array()}, nullptr, [&](int64_t i) {
      return substitute(column_major, 'N', b.rows(), b.columns(), lu.data(i), b.rows(), pivots.data(i),
                        b.data(i), b.rows());
    });
  }

  void potrf(const Operation& op, const Stack& a, const Stack& info) const override {
    const auto factorise = routine(a, "potrf_work");
    for_each_matrix(op, {a.array()}, &info,
                    [&](int64_t i) { return factorise(column_major, 'L', a.rows(), a.data(i), a.rows()); });
  }

  void geqrf(const Operation& op, const Stack& a, const Stack& tau) const override {
    const auto factorise = routine(a, "geqrf_work");
    for_each_matrix(op, {a.array(), tau.array()}, nullptr, [&](int64_t i) {
      std::vector<std::byte> work(work_length(a) * itemsize(a.dtype()));
      return factorise(column_major, a.rows(), a.columns(), a.data(i), a.rows(), tau.data(i), work.data(),
                       work_length(a));
    });
  }

  void ungqr(const Operation& op, const Stack& q, const Stack& tau) const override {
    const auto generate = routine(q, q.is_complex() ? "ungqr_work" : "orgqr_work");
    for_each_matrix(op, {q.array(), tau.array()}, nullptr, [&](int64_t i) {
      std::vector<std::byte> work(work_length(q) * itemsize(q.dtype()));
      return generate(column_major, q.rows(), q.columns(), tau.rows(), q.data(i), q.rows(), tau.data(i),
                      work.data(), work_length(q));
    });
  }

  void heevd(const Operation& op, const Stack& a, const Stack& w, bool with_vectors,
             const Stack& info) const override {
    const auto decompose = routine(a, a.is_complex() ? "heevd" : "syevd");
    for_each_matrix(op, {a.array(), w.array()}, &info, [&](int64_t i) {
      return decompose(column_major, with_vectors ? 'V' : 'N', 'L', a.rows(), a.data(i), a.rows(), w.data(i));
    });
  }

  void gesvd(const Operation& op, const Stack& a, const Stack& s, bool with_vectors, const Stack& u,
             const Stack& vh, const Stack& info) const override {
    const auto decompose = routine(a, "gesdd");
    const char job = !with_vectors ? 'N' : u.columns() == a.columns() ? 'S' : 'A';
    for_each_matrix(op, {a.array(), s.array(), u.array(), vh.array()}, &info, [&](int64_t i) {
      return decompose(column_major, job, a.rows(), a.columns(), a.data(i), a.rows(), s.data(i), u.data(i),
                       a.rows(), vh.data(i), a.columns());
    });
  }

  void geev(const Operation& op, const Stack& a, const Stack& w, bool with_vectors, const Stack& v,
            const Stack& info) const override {
    const auto decompose = routine(a, "geev");
    const int64_t n = a.rows();
    const auto call = [&](int64_t i, auto... eigenvalues) {
      return decompose(column_major, 'N', with_vectors ? 'V' : 'N', n, a.data(i), n, eigenvalues...,
                       static_cast<void*>(nullptr), n, v.data(i), n);
    };
    if (a.is_complex())
      return for_each_matrix(op, {a.array(), w.array(), v.array()}, &info,
                             [&](int64_t i) { return call(i, w.data(i)); });

    const Stack re{op, a.count(), n, 1, a.dtype()};
    const Stack im{op, a.count(), n, 1, a.dtype()};
    for_each_matrix(op, {a.array(), re.array(), im.array(), v.array()}, &info,
                    [&](int64_t i) { return call(i, re.data(i), im.data(i)); });
    real(w.array()).set({}, re.array());
    imag(w.array()).set({}, im.array());
  }

 private:
  using Routine = decltype(std::declval<SharedLibrary>().function<int64_t>(""));

  /// The routines that end in _work do not refuse NaNs.
  Routine routine(const Stack& a, const char* name) const {
    return library_.function<int64_t>(fmt::format("scipy_LAPACKE_{}{}64_", blas_letter(a.dtype()), name));
  }

  /// Room for a block of Householder reflections, with LAPACK's block size of 32 to spare.
  static int64_t work_length(const Stack& a) { return 64 * a.columns(); }

  /// `call` returns the status of a matrix. The first of `touched` is the stack.
  static void for_each_matrix(const Operation& op, std::vector<Array> touched, const Stack* info,
                              const std::function<int64_t(int64_t)>& call) {
    if (info) touched.push_back(info->array());
    const Shape& shape = touched[0].shape();
    const int64_t elements = shape[1] * shape[2];
    const int threads = elements <= largest_single_threaded ? op.device().compute_units() : 1;
    const double operations =
        static_cast<double>(shape[0]) * static_cast<double>(call_overhead + elements * shape[2]);
    run_on_host(op, touched, [&] {
      share_calls(threads, shape[0], operations, [&](int64_t i) {
        const int64_t status = call(i);
        if (status == no_work_space)
          fail<MemoryError>(
              op, "LAPACK has no memory left for its work space; drop arrays and call release_memory");
        if (status < 0) fail<DeviceError>(op, "LAPACK refused its argument {}", -status);
        if (info) *info->data<std::int32_t>(i) = static_cast<std::int32_t>(status);
      });
    });
  }

  const SharedLibrary& library_;
};

}  // namespace

const Lapack* new_openblas(const SharedLibrary& library) { return new OpenBlas{library}; }

}  // namespace usmarray::linalg
