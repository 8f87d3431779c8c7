// Between code written with sycl::buffer and code that takes USM pointers or arrays, in both directions.
#pragma once

#include <optional>
#include <vector>

#include "usmarray/sycl.hpp"

namespace usmarray::detail {

using Bytes = sycl::buffer<std::byte>;

/// The bytes of any buffer, and where they start in the buffer that it is a part of.
struct Region {
  Bytes bytes;
  std::size_t offset;
};

}  // namespace usmarray::detail

// SYCL neither tells a sub-buffer's offset, which decides whether two of them overlap, nor lets go of a
// buffer's allocator type. Buffers show both to this template, so we borrow its name.
template <>
class sycl::ext::oneapi::weak_object<usmarray::detail::Region> {
 public:
  static usmarray::detail::Region of(const auto& buffer) {
    return {{buffer.impl, sycl::range{buffer.byte_size()}, buffer.OffsetInBytes, buffer.IsSubBuffer},
            buffer.OffsetInBytes};
  }
};

namespace usmarray {
namespace detail {

/// A usm_accessor without its types.
class Staging {
 public:
  Staging(Region region, sycl::queue queue, sycl::access_mode mode, Shape shape, DType dtype);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  void* pointer(UsmType usm_type);
  Array array();
  void finish_after(sycl::event event) { users_.push_back(std::move(event)); }

 private:
  const Array& stage(UsmType usm_type);
  void finish();

  Region region_;
  sycl::queue queue_;
  sycl::access_mode mode_;
  Shape shape_;
  DType dtype_;
  std::optional<Array> staged_;
  bool lent_as_array_ = false;
  sycl::event filled_;
  std::vector<sycl::event> users_;
};

/// A scoped_buffer without its types.
class Loan {
 public:
  Loan(const Array& x, DType dtype, int ndim, bool writes);
  Loan(void* data, std::size_t size, sycl::queue queue, bool writes);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  const Bytes& bytes() const { return *bytes_; }
  bool is_in_place() const { return is_alias_ && !dense_; }

 private:
  void open(void* data, std::size_t size);

  sycl::queue queue_;
  bool writes_;
  bool is_alias_ = false;
  void* data_ = nullptr;
  std::optional<Array> array_, dense_;  // they outlive `bytes_`, whose destructor waits for its readers
  std::optional<Bytes> bytes_;
  sycl::event opened_;
};

}  // namespace detail

/// Lends the elements of a buffer to code that takes a USM pointer, as a copy in pooled memory.
///
///     usm_accessor access{buffer, queue, sycl::read_write};
///     access.set_synchronization_event(library(access.get_usm_pointer<sycl::usm::alloc::device>(), queue));
///
/// While the accessor lives that copy is the current one, and the buffer must not be used. Nothing locks
/// the buffer, because a lock would deadlock an in-order queue.
template <class T, sycl::access_mode Mode = sycl::access_mode::read_write>
class usm_accessor {
  static_assert(!std::is_const_v<T> || Mode == sycl::access_mode::read,
                "usm_accessor: the buffer's elements are const; pass sycl::read_only");
  using Plain = std::remove_const_t<T>;

 public:
  using value_type = std::conditional_t<Mode == sycl::access_mode::read, const T, T>;

  /// With `sycl::write_only` the elements start undefined, and all of them replace the buffer's. Throws
  /// ExchangeError if a live usm_accessor covers some of the same elements and either of the two writes.
  template <int N, class Allocator>
  usm_accessor(sycl::buffer<T, N, Allocator>& buffer, const sycl::queue& queue,
               sycl::mode_tag_t<Mode> = sycl::mode_tag_t<Mode>{})
      : staging_{sycl::ext::oneapi::weak_object<detail::Region>::of(buffer), queue, Mode, shape_of(buffer),
                 kernel_dtype<std::conditional_t<KernelElement<Plain>, Plain, std::uint8_t>>} {}

  /// The elements in C order, after all earlier work on the buffer, for work submitted to the queue from
  /// now on. The first call queues the copy in and settles the kind. The host waits for that copy only if
  /// it can use the pointer itself: for shared and host memory.
  template <sycl::usm::alloc Kind>
    requires(Kind != sycl::usm::alloc::unknown)
  value_type* get_usm_pointer() {
    using enum sycl::usm::alloc;
    return static_cast<value_type*>(staging_.pointer(Kind == device   ? UsmType::device
                                                     : Kind == shared ? UsmType::shared
                                                                      : UsmType::host));
  }

  /// The same memory, in the buffer's shape and on `from_sycl(queue)`; device memory if no kind is settled.
  /// Operations on it need no event. Once the accessor is gone, it is an array like any other.
  Array array()
    requires KernelElement<Plain>
  {
    return staging_.array();
  }

  /// Says that the work on the pointer ends with `event` and those given before. The destructor then
  /// queues the copy back behind them and returns. Without one it waits, for the whole queue and the copy.
  void set_synchronization_event(sycl::event event) { staging_.finish_after(std::move(event)); }

 private:
  template <int N, class Allocator>
  static Shape shape_of(const sycl::buffer<T, N, Allocator>& buffer) {
    if constexpr (!KernelElement<Plain>) return {static_cast<std::int64_t>(buffer.byte_size())};
    Shape shape(N);
    for (int axis = 0; axis < N; ++axis) shape[axis] = buffer.get_range()[axis];
    return shape;
  }

  detail::Staging staging_;
};

/// Lends an array or USM to code that takes a buffer; with a const T, only to be read.
///
///     scoped_buffer<float, 2> matrix{x};
///     library(matrix.get(), queue);
///
/// Work on the buffer follows the earlier work on the memory, which must not be used otherwise meanwhile.
/// Like a buffer over host memory, the destructor waits for that work and leaves its results in the memory.
template <class T, int N = 1>
class scoped_buffer {
  using Plain = std::remove_const_t<T>;

 public:
  /// Throws unless `x` has this dtype and number of dimensions, and may be written if T is not const.
  explicit scoped_buffer(const Array& x)
    requires KernelElement<Plain>
      : loan_{x, kernel_dtype<Plain>, N, !std::is_const_v<T>}, buffer_{typed(range_of(x))} {}

  /// USM of the context of `queue`, in C order, after the work that `queue` holds now.
  scoped_buffer(T* data, const sycl::range<N>& range, const sycl::queue& queue)
      : loan_{const_cast<Plain*>(data), range.size() * sizeof(T), queue, !std::is_const_v<T>},
        buffer_{typed(range)} {}

  /// No copy or sub-buffer of it may outlive this object.
  sycl::buffer<T, N>& get() { return buffer_; }

  /// Whether the buffer works on the memory itself, and not on a copy.
  bool is_in_place() const { return loan_.is_in_place(); }

 private:
  static sycl::range<N> range_of(const Array& x) {
    sycl::range<N> range;
    for (int axis = 0; axis < N; ++axis) range[axis] = x.shape()[axis];
    return range;
  }

  sycl::buffer<T, N> typed(const sycl::range<N>& range) const {
    return loan_.bytes().template reinterpret<T, N>(range);
  }

  detail::Loan loan_;
  sycl::buffer<T, N> buffer_;
};

}  // namespace usmarray
