// The back end of cuFFT, on the queue's stream.
#include <atomic>
#include <usmarray/vendor.hpp>

#include "cache.hpp"
#include "tables.hpp"
#include "transform.hpp"

namespace usmarray::fft {
namespace {

// From cufft.h.
constexpr int allocation_failed = 2;
constexpr int in_double = 0x40;
constexpr int complex_to_complex = 0x29;
constexpr int real_to_complex = 0x2A;
constexpr int complex_to_real = 0x2C;

/// Lines that lie side by side take a call for each of the outer ones, which pays from this many elements on.
constexpr int64_t least_per_call = 1 << 18;

const SharedLibrary& library() {
  static constinit std::atomic<bool> has_preloaded = false;
  if (!has_preloaded) preload_library("cufft");
  has_preloaded = true;
  static const SharedLibrary& opened = *new SharedLibrary{"libcufft.so.12", "libcufft.so.11"};
  return opened;
}

void call(const Operation& op, const std::string& name, auto... arguments) {
  const int status = library().function<int>("cufft" + name)(arguments...);
  if (status == allocation_failed)
    fail<MemoryError>(op, "cuFFT has no memory left on {}; drop arrays and call release_memory",
                      op.device().str());
  if (status != 0) {
    fail<DeviceError>(
        op,
        "cufft{} of {} gave status {}; check that this release suits the card and its driver, or set "
        "USMARRAY_VENDOR=none",
        name, library().path(), status);
  }
}

struct Layout {
  Device device;
  int type;
  std::vector<long long> lengths;
  long long stride;
  long long batch;

  bool operator==(const Layout&) const = default;
};

/// cuFFT 12's kernels for these dense lines have over twice NumPy's error.
bool is_inaccurate(const Layout& layout) {
  if (!(layout.type & in_double) || layout.stride != 1 || layout.lengths.size() != 1) return false;
  const bool is_real = layout.type != (complex_to_complex | in_double);
  return layout.lengths[0] == 4096 || (is_real && layout.lengths[0] == 8192);
}

/// For one queue. Its work area comes from our pool at each use.
class CufftPlan {
 public:
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;

  CufftPlan(const Operation& op, Layout layout) : CufftPlan{op} {
    long long* lengths = layout.lengths.data();
    long long* embedding = layout.stride == 1 ? nullptr : lengths;
    enqueue_on_stream(op, {}, [&](CudaStream stream) {
      call(op, "SetAutoAllocation", handle_, 0);
      call(op, "MakePlanMany64", handle_, static_cast<int>(layout.lengths.size()), lengths, embedding,
           layout.stride, 1LL, embedding, layout.stride, 1LL, layout.type, layout.batch, &work_bytes_);
      call(op, "SetStream", handle_, stream.handle);
    });
    for (const long long length : layout.lengths) {
      if (split_length(length, std::numeric_limits<int>::max()).empty()) table_bytes_ += 48 * length;
    }
  }

  ~CufftPlan() {
    try {
      wait();
      enqueue_on_stream(Operation::placed("fft", {.device = device_}), {},
                        [&](CudaStream) { library().function<int>("cufftDestroy")(handle_); });
    } catch (const std::exception& error) {
      fmt::print(stderr, "usmarray: {}\n", error.what());
    }
  }

  void wait() const { synchronize(device_); }
  int handle() const { return handle_; }
  int64_t work_bytes() const { return static_cast<int64_t>(work_bytes_); }
  /// A guess at its tables, which are large only for Bluestein's method.
  int64_t bytes() const { return table_bytes_; }

 private:
  explicit CufftPlan(const Operation& op) : device_{op.device()} {
    enqueue_on_stream(op, {}, [&](CudaStream) { call(op, "Create", &handle_); });
  }

  Device device_;
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
  int64_t table_bytes_ = 0;
};

/// What cuFFT may be given: of the right kind, aligned as a complex number, and for a real result a copy,
/// which it overwrites. The imaginary parts that a real signal cannot have must be 0.
Array input_for(const Transform& transform, int type) {
  const Array& from = transform.from;
  if (type == complex_to_complex) return astype(from, transform.to.dtype(), false);
  if (type == real_to_complex)
    return reinterpret_cast<std::uintptr_t>(from.data_ptr()) % itemsize(transform.to.dtype()) == 0
               ? from
               : copy(from);
  Array own = from * transform.scale;
  const int64_t length = transform.to.shape().back();
  imag(own).set({ellipsis, Slice{0, {}, length % 2 == 0 ? length / 2 : length}}, 0);
  return own;
}

}  // namespace

bool transform_by_cufft(const Operation& op, const Transform& transform) {
  if (vendor_of(op.device()) != Vendor::nvidia || !library().is_open()) return false;
  const auto& [from, to, first_axis, last_axis, is_inverse, scale] = transform;
  const int type = kind(to.dtype()) == Kind::real ? complex_to_real
                   : from.shape() != to.shape()   ? real_to_complex
                                                  : complex_to_complex;
  const Shape& shape = type == complex_to_real ? to.shape() : from.shape();
  const Lines lines{shape, first_axis, last_axis};
  const bool is_last = last_axis == std::ssize(shape) - 1;
  const int64_t calls = lines.inner == 1 ? 1 : lines.outer;
  const Layout layout{op.device(),
                      type | (real_dtype(to.dtype()) == float64 ? in_double : 0),
                      {shape.begin() + first_axis, shape.begin() + last_axis + 1},
                      lines.inner,
                      lines.inner == 1 ? lines.outer : lines.inner};
  if (std::ranges::count(layout.lengths, 1) > 0 || (type != complex_to_complex && !is_last) ||
      (calls > 1 && to.size() / calls < least_per_call) || is_inaccurate(layout))
    return false;

  const Array input = input_for(transform, type);
  const bool is_single = real_dtype(to.dtype()) == float32;
  const auto letter = [&](const Array& x) {
    return kind(x.dtype()) == Kind::real ? "DR"[is_single] : "ZC"[is_single];
  };
  const std::string execute = fmt::format("Exec{}2{}", letter(input), letter(to));
  auto* const source = static_cast<std::byte*>(input.data_ptr());
  auto* const target = static_cast<std::byte*>(to.data_ptr());
  const auto plan = Cache<Layout, CufftPlan>::instance().get(
      layout, [&] { return std::make_shared<const CufftPlan>(op, layout); });
  const Array work = empty({plan->work_bytes()}, {uint8, op.device(), UsmType::device});
  enqueue_on_stream(op, {input, to, work}, [&](CudaStream) {
    call(op, "SetWorkArea", plan->handle(), work.data_ptr());
    for (int64_t i = 0; i < calls; ++i) {
      const int64_t offset = i * (to.size() / calls) * itemsize(to.dtype());
      type == complex_to_complex
          ? call(op, execute, plan->handle(), source + offset, target + offset, is_inverse ? 1 : -1)
          : call(op, execute, plan->handle(), source, target);
    }
  });
  if (scale != 1 && type != complex_to_real) {
    const Array parts = as_strided(to, {2 * to.size()}, {1}, 0, real_dtype(to.dtype()));
    parts *= scale;
  }
  return true;
}

}  // namespace usmarray::fft
