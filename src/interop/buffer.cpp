// Built on the public headers alone, as any other library could be.
#include "usmarray/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <unordered_map>

namespace usmarray::detail {
namespace {

using Events = std::vector<sycl::event>;
using Mode = sycl::access_mode;

constexpr std::string_view accessor_name = "usm_accessor";
constexpr std::string_view scoped_name = "scoped_buffer";

/// A destructor cannot throw, so it prints, as that of sycl::buffer does.
void print_failure(std::string_view name, const std::exception& error) {
  std::fprintf(stderr, "usmarray: %s: the elements may not have been written back (%s)\n",
               std::string{name}.c_str(), error.what());
}

std::size_t base_alignment(const sycl::queue& queue) {
  return queue.get_device().get_info<sycl::info::device::mem_base_addr_align>() / 8;
}

sycl::event read(sycl::queue& queue, Bytes& from, void* to, const Events& after) {
  return queue.submit([&](sycl::handler& handler) {
    handler.depends_on(after);
    handler.copy(sycl::accessor{from, handler, sycl::read_only}, static_cast<std::byte*>(to));
  });
}

sycl::event overwrite(sycl::queue& queue, Bytes& to, const void* from, const Events& after) {
  // no_init spares fetching the old elements, but on a sub-buffer it makes SYCL drop all of the parent's.
  const auto properties = to.is_sub_buffer() ? sycl::property_list{} : sycl::property_list{sycl::no_init};
  return queue.submit([&](sycl::handler& handler) {
    handler.depends_on(after);
    handler.copy(static_cast<const std::byte*>(from),
                 sycl::accessor{to, handler, sycl::write_only, properties});
  });
}

/// A write that changes nothing: the buffer's later work follows it, and its elements are on the device.
/// It takes a kernel, because SYCL drops a command group without a command.
sycl::event touch(sycl::queue& queue, Bytes& bytes, const Events& after) {
  return queue.submit([&](sycl::handler& handler) {
    handler.depends_on(after);
    const sycl::accessor claim{bytes, handler, sycl::read_write};
    handler.single_task([] {});
  });
}

/// Later work on `queue` follows its earlier work and `after`.
sycl::event barrier(sycl::queue& queue, const Events& after) {
  return queue.submit([&](sycl::handler& handler) {
    handler.depends_on(after);  // unlike a barrier's own list, these may wait for a host task
    handler.ext_oneapi_barrier();
  });
}

/// What a command on `queue` must depend on in order to follow the work that it holds now.
Events work_on(sycl::queue& queue) { return queue.is_in_order() ? Events{} : Events{barrier(queue, {})}; }

/// The same for the work on `x`. A barrier costs as much as a small copy, and enqueue_after would take two
/// where this mostly takes none.
Events work_before(const Operation& op, const Array& x, const sycl::queue& queue) {
  Events work;
  enqueue(op, {x}, [&](sycl::queue& own) {
    if (own != queue && !own.ext_oneapi_empty()) work.push_back(barrier(own, {}));
  });
  return work;
}

/// The regions of the live usm_accessors.
class AccessedRegions {
 public:
  void add(const Region& region, bool writes) {
    const std::lock_guard lock{mutex_};
    for (const auto& [other, other_writes] : claims_) {
      const std::size_t begin = std::max(region.offset, other->offset);
      const std::size_t end =
          std::min(region.offset + region.bytes.size(), other->offset + other->bytes.size());
      // A buffer compares equal to its sub-buffers.
      if (region.bytes == other->bytes && begin < end && (writes || other_writes)) {
        Operation{accessor_name}.fail<ExchangeError>(
            fmt::format("another usm_accessor is {} the buffer (bytes {} to {}); end its scope first, or "
                        "make both read_only",
                        other_writes ? "writing" : "reading", begin, end));
      }
    }
    claims_.emplace(&region, writes);
  }

  void remove(const Region& region) {
    const std::lock_guard lock{mutex_};
    claims_.erase(&region);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const Region*, bool> claims_;
};

AccessedRegions& claims() {
  static AccessedRegions& instance =
      *new AccessedRegions;  // never destroyed, because an accessor may be static too
  return instance;
}

/// The last reference to an adopted queue waits for it, which an accessor's destructor must not. So one more
/// is kept here, until a later call finds the queue idle.
Device adopt_until_idle(const sycl::queue& queue) {
  static std::mutex mutex;
  static auto& kept = *new std::vector<Device>;
  Device device = from_sycl(queue);
  std::vector<Device> former;  // released after the lock
  const std::lock_guard lock{mutex};
  former = kept;
  std::erase_if(kept, [&](const Device& old) { return old == device || to_sycl(old).ext_oneapi_empty(); });
  kept.push_back(device);
  return device;
}

bool has_usm(const sycl::device& device, UsmType usm_type) {
  return device.has(usm_type == UsmType::device   ? sycl::aspect::usm_device_allocations
                    : usm_type == UsmType::shared ? sycl::aspect::usm_shared_allocations
                                                  : sycl::aspect::usm_host_allocations);
}

/// A buffer whose storage is the given USM, where the backend has a way to make one.
std::optional<Bytes> alias(void* data, std::size_t size, const sycl::queue& queue) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  // At any other address the CPU's runtime takes a copy, and does not wait for the earlier work to do so.
  if (queue.get_device().is_cpu() && address % base_alignment(queue) == 0) {
    Bytes bytes{static_cast<std::byte*>(data), size, {sycl::property::buffer::use_host_ptr{}}};
    bytes.set_write_back(false);
    return bytes;
  }
  if (queue.get_backend() != sycl::backend::ext_oneapi_cuda) return std::nullopt;
  try {
    // sycl::make_buffer would take over the memory. The handle's form is our adapter's.
    const std::array<std::uintptr_t, 2> handle{address, size};
    return sycl::detail::make_buffer_helper<std::byte, 1, sycl::buffer_allocator<std::byte>>(
        reinterpret_cast<ur_native_handle_t>(&handle), queue.get_context(), {}, /*OwnNativeHandle=*/false);
  } catch (const sycl::exception&) {
    return std::nullopt;  // another adapter, which wraps nothing
  }
}

}  // namespace

Staging::Staging(Region region, sycl::queue queue, Mode mode, Shape shape, DType dtype)
    : region_{std::move(region)},
      queue_{std::move(queue)},
      mode_{mode},
      shape_{std::move(shape)},
      dtype_{dtype} {
  // SYCL would find this out only at the first copy, which may be the destructor's.
  if (region_.offset != 0 && region_.offset % base_alignment(queue_) != 0) {
    Operation{accessor_name}.fail<ValueError>(
        fmt::format("the sub-buffer is misaligned (it starts at byte {}); start it at a multiple of {}",
                    region_.offset, base_alignment(queue_)));
  }
  claims().add(region_, mode_ != Mode::read);
}

Staging::~Staging() {
  try {
    if (staged_) finish();
  } catch (const std::exception& error) {
    print_failure(accessor_name, error);
  }
  claims().remove(region_);
}

const Array& Staging::stage(UsmType usm_type) {
  if (staged_ && staged_->usm_type() == usm_type) return *staged_;
  const Device device = default_device_for(queue_);
  const Operation op = Operation::placed(accessor_name, {.device = device, .usm_type = usm_type});
  if (staged_) {
    op.fail<ValueError>(fmt::format("the elements are in {} memory already, not in {}; keep to one kind",
                                    to_string(staged_->usm_type()), to_string(usm_type)));
  }
  if (!has_usm(queue_.get_device(), usm_type)) {
    op.fail<ExchangeError>(fmt::format("the device has no {} memory ({}); ask for another kind of USM",
                                       to_string(usm_type), device.name()));
  }
  Array staged = op.allocate(shape_, dtype_);
  // Even with nothing to copy, the queue must wait for the block's last user.
  const Events earlier = work_before(op, staged, queue_);
  const bool copies = mode_ != Mode::write && staged.size() != 0;
  filled_ = copies ? read(queue_, region_.bytes, staged.data_ptr(), earlier) : barrier(queue_, earlier);
  if (copies && !queue_.is_in_order()) barrier(queue_, {});
  return staged_.emplace(std::move(staged));
}

void* Staging::pointer(UsmType usm_type) {
  void* data = stage(usm_type).data_ptr();
  if (usm_type != UsmType::device) filled_.wait();
  return data;
}

Array Staging::array() {
  lent_as_array_ = true;
  const Array x = stage(staged_ ? staged_->usm_type() : UsmType::device).to_device(adopt_until_idle(queue_));
  return mode_ == Mode::read ? x.read_only() : x;
}

void Staging::finish() {
  const Operation op{accessor_name, *staged_};
  const bool waits = users_.empty();
  Events after = waits ? work_on(queue_) : users_;
  if (lent_as_array_) std::ranges::copy(work_before(op, *staged_, queue_), std::back_inserter(after));
  after.push_back(filled_);
  const bool copies = mode_ != Mode::read && staged_->size() != 0;
  sycl::event done =
      copies ? overwrite(queue_, region_.bytes, staged_->data_ptr(), after) : barrier(queue_, after);
  if (waits) return done.wait();
  // The block's next user is ordered by the pool's queue.
  enqueue(op, {*staged_}, [&](sycl::queue& own) {
    if (own != queue_) barrier(own, {done});
  });
}

Loan::Loan(const Array& x, DType dtype, int ndim, bool writes)
    : queue_{to_sycl(x.device())}, writes_{writes}, array_{x} {
  const Operation op{scoped_name, x};
  op.check_dtype(x.dtype(), {dtype});
  op.check_ndim(x, ndim);
  if (writes) op.check_writeable(x);
  if (!x.flags().c_contiguous) dense_ = copy(x, Order::C);
  const Array& lent = dense_ ? *dense_ : x;
  enqueue(op, {lent}, [&](sycl::queue&) { open(lent.data_ptr(), lent.size() * itemsize(dtype)); });
}

Loan::Loan(void* data, std::size_t size, sycl::queue queue, bool writes)
    : queue_{std::move(queue)}, writes_{writes} {
  if (size != 0 && sycl::get_pointer_type(data, queue_.get_context()) == sycl::usm::alloc::unknown) {
    Operation{scoped_name}.fail<ExchangeError>(fmt::format(
        "the queue's context does not know the address ({}); give ordinary memory to sycl::buffer itself",
        data));
  }
  open(data, size);
}

void Loan::open(void* data, std::size_t size) {
  data_ = data;
  if (size != 0) bytes_ = alias(data, size, queue_);
  is_alias_ = bytes_.has_value();
  if (!is_alias_) bytes_.emplace(sycl::range{size});
  if (size == 0) return;
  const Events earlier = work_on(queue_);
  opened_ = is_alias_ ? touch(queue_, *bytes_, earlier) : overwrite(queue_, *bytes_, data, earlier);
}

Loan::~Loan() {
  try {
    opened_.wait();
    if (!writes_ || bytes_->size() == 0) return;
    // After a host accessor, even an alias may have its current elements elsewhere.
    (is_alias_ ? touch(queue_, *bytes_, {}) : read(queue_, *bytes_, data_, {})).wait();
    if (dense_) array_->set({ellipsis}, *dense_);
  } catch (const std::exception& error) {
    print_failure(scoped_name, error);
  }
}

}  // namespace usmarray::detail
