#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>
#include <usmarray/sycl.hpp>

#include "slow_work.hpp"

namespace ua = usmarray;
using Ints = std::vector<int>;

namespace {

/// A queue of one's own, on the default device and in its context.
sycl::queue own_queue(const sycl::property_list& properties = {}) {
  const sycl::queue ours = ua::to_sycl(ua::default_device());
  return {ours.get_context(), ours.get_device(), properties};
}

using ::slowly_increment;

sycl::event slowly_increment(const ua::Array& x) {
  sycl::event done;
  ua::enqueue(ua::Operation{"slow", x}, {x},
              [&](sycl::queue& queue) { done = slowly_increment(queue, pointer(x), pointer(x)); });
  return done;
}

ua::Array one(int value, ua::Options options = {}) {
  options.dtype = ua::int32;
  ua::Array x = ua::full({1}, value, options);
  x *= 1;  // loads the kernel now, since a driver may wait for all queued work to do that
  return x;
}

}  // namespace

TEST_CASE("an in-order queue is adopted as it is") {
  const sycl::queue queue = own_queue(sycl::property::queue::in_order{});
  const ua::Array x = ua::arange(3, {.device = ua::from_sycl(queue)});
  CHECK(ua::to_sycl(x.device()) == queue);
  CHECK(ua::to_sycl(x.sycl_queue()) == queue);
  CHECK(ua::from_sycl(queue) == x.device());
  CHECK(ua::default_device_for(queue) == ua::default_device());
  CHECK(ua::from_sycl(ua::to_sycl(ua::default_device())) == ua::default_device());
  CHECK((x * 2).to_vector<int>() == Ints{0, 2, 4});
}

TEST_CASE("a queue in a context of its own gets memory of that context") {
  const sycl::device device = own_queue().get_device();
  const sycl::queue queue{sycl::context{device}, device, sycl::property::queue::in_order{}};
  const ua::Array x = ua::arange(3, {.device = ua::from_sycl(queue)});
  CHECK(sycl::get_pointer_type(x.data_ptr(), queue.get_context()) == sycl::usm::alloc::device);
  CHECK(ua::sum(x).item<int>() == 3);
}

TEST_CASE("adopting a queue that is out of order waits for its work on the device") {
  sycl::queue queue = own_queue();
  const ua::Array x = one(1);
  ua::synchronize();
  const Gate gate;
  const sycl::event slow = slowly_increment(queue, pointer(x), pointer(x));
  CHECK(ua::from_sycl(queue) == x.device());
  CHECK(is_pending(slow));
  Gate::open();
  CHECK(x.item<int>() == 2);
}

TEST_CASE("a wrapped pointer is freed after the last array and the last work") {
  sycl::queue queue = ua::to_sycl(ua::default_device());
  int* data = sycl::malloc<int>(
      2, queue, GENERATE(sycl::usm::alloc::device, sycl::usm::alloc::shared, sycl::usm::alloc::host));
  queue.fill(data, 5, 2);
  bool freed = false;
  std::optional<ua::Array> x = ua::wrap(data, {2}, ua::from_sycl(queue), [&](int* memory) {
    sycl::free(memory, queue);
    freed = true;
  });
  CHECK(x->data_ptr() == data);
  ua::sum(*x);  // loads the kernel and fills the pool, for which a driver may wait
  const Gate gate;
  const sycl::event slow = slowly_increment(*x);
  const ua::Array total = ua::sum(*x);
  x.reset();
  CHECK(is_pending(slow));
  CHECK_FALSE(freed);
  Gate::open();
  CHECK(total.item<int>() == 11);
  ua::synchronize();
  CHECK(freed);
}

TEST_CASE("wrap takes an owner, strides and const, and refuses what it cannot use") {
  const ua::Device device = ua::default_device();
  const auto owner = std::make_shared<ua::Array>(ua::arange(6, {.dtype = ua::int32}));
  int* data = pointer(*owner);
  CHECK(ua::wrap({data + 5, ua::int32, {3}, {-8}, true, owner}, device).to_vector<int>() == Ints{5, 3, 1});
  CHECK(ua::wrap(data, {2, 3}, device, owner)[1].to_vector<int>() == Ints{3, 4, 5});
  CHECK_FALSE(ua::wrap(static_cast<const int*>(data), {6}, device).flags().writeable);
  CHECK_THROWS_AS(ua::wrap(data, {-1}, device), ua::ValueError);

  int on_stack = 0;
  CHECK_THROWS_AS(ua::wrap(&on_stack, {1}, device, [](int* value) { ++*value; }), ua::ExchangeError);
  CHECK(on_stack == 1);
}

TEST_CASE("a view follows the strides, for each dispatched type") {
  const ua::DType dtype = GENERATE(ua::int16, ua::float16, ua::bfloat16, ua::float32);
  const ua::Array whole = ua::reshape(ua::arange(12, {.dtype = dtype}), {3, 4});
  const ua::Array x = ua::matrix_transpose(whole[{ua::Slice{.step = -1}, ua::Slice{.start = 1, .step = 2}}]);
  const ua::Operation op{"label", x};
  ua::dispatch<short, sycl::half, sycl::ext::oneapi::bfloat16, float>(op, dtype, [&]<class T> {
    const ua::View<T, 2> view{op, x};
    ua::enqueue(op, {x}, [&](sycl::queue& queue) {
      queue.parallel_for(view.range(), [=](sycl::id<2> i) {
        view[i] = static_cast<float>(view(i[0], i[1])) + static_cast<float>(100 * i[0] + 20 * i[1]);
      });
    });
  });
  CHECK(whole.to_vector<int>() == Ints{0, 41, 2, 143, 4, 25, 6, 127, 8, 9, 10, 111});
}

TEST_CASE("views, dispatch and enqueue check their arguments") {
  const ua::Array x = one(1);
  const ua::Operation op{"mine", x};
  CHECK_THROWS_AS((ua::View<float, 1>{op, x}), ua::TypeError);
  CHECK_THROWS_AS((ua::View<int, 2>{op, x}), ua::ValueError);
  CHECK_THROWS_AS((ua::View<int, 1>{op, x.read_only()}), ua::ValueError);
  CHECK(ua::View<const int, 0>{op, x.read_only()[0]}.data() == x.data_ptr());
  CHECK_THROWS_WITH((ua::dispatch<float, double>(op, x.dtype(), []<class> {})),
                    "mine: int32 is not supported; cast to float32 or float64 with astype");
  CHECK_THROWS_AS(ua::enqueue(op, {x.to_device(ua::Queue{x.device()})}, [](sycl::queue&) {}),
                  ua::PlacementError);
  CHECK_THROWS_AS(ua::enqueue(op, {x}, [](sycl::queue&) { throw sycl::exception{sycl::errc::nd_range}; }),
                  ua::DeviceError);
}

TEST_CASE("enqueue follows an array from queue to queue, and the host does not wait") {
  const ua::Array x = one(1);
  const ua::Array elsewhere = x.to_device(ua::Queue{x.device()});
  const Gate gate;
  slowly_increment(x);
  const sycl::event second = slowly_increment(elsewhere);
  x *= 10;
  CHECK(is_pending(second));
  Gate::open();
  CHECK(x.item<int>() == 30);
}

TEST_CASE("enqueue finishes work on memory that the host sees") {
  const ua::Array x = one(1, {.usm_type = ua::UsmType::host});
  const ua::Memory seen = ua::host_view(x);
  slowly_increment(x);
  CHECK(*static_cast<int*>(seen.data) == 2);
}

TEST_CASE("work on another queue runs after ours and before ours") {
  sycl::queue queue = GENERATE(own_queue(), own_queue(sycl::property::queue::in_order{}));
  const ua::Array x = one(1);
  const Gate gate;
  slowly_increment(x);
  sycl::event theirs;
  ua::enqueue_after(ua::Operation{"theirs", x}, {x}, [&](const sycl::event& ready) {
    return theirs = slowly_increment(queue, pointer(x), pointer(x), ready);
  });
  x *= 10;
  CHECK(is_pending(theirs));
  Gate::open();
  CHECK(x.item<int>() == 30);
}

TEST_CASE("a host task can join the order") {
  sycl::queue queue = own_queue();
  const ua::Array x = one(1, {.usm_type = ua::UsmType::host});
  slowly_increment(x);
  ua::enqueue_after(ua::Operation{"theirs", x}, {x}, [&](const sycl::event& ready) {
    return queue.submit([&](sycl::handler& handler) {
      handler.depends_on(ready);
      handler.host_task([value = pointer(x)] {
        const int read = *value;
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        *value = read + 1;
      });
    });
  });
  x *= 10;
  CHECK(x.item<int>() == 30);
}

TEST_CASE("memory is not reused while another queue works on it") {
  sycl::queue queue = own_queue();
  std::optional<ua::Array> x = one(1);
  int* address = pointer(*x);
  ua::enqueue_after(ua::Operation{"theirs", *x}, {*x}, [&](const sycl::event& ready) {
    return slowly_increment(queue, address, address, ready);
  });
  x.reset();
  const ua::Array next = one(7);
  REQUIRE(pointer(next) == address);
  queue.wait();
  CHECK(next.item<int>() == 7);
}

TEST_CASE("work that was queued before a throw has ended if the host can see its memory") {
  const ua::Array x = one(1, {.usm_type = ua::UsmType::shared});
  const ua::Memory view = ua::host_view(x);
  const auto fail_halfway = [&](sycl::queue& queue) {
    slowly_increment(queue, pointer(x), pointer(x));
    throw std::logic_error{"halfway"};
  };
  CHECK_THROWS_AS(ua::enqueue(ua::Operation{"fails", x}, {x}, fail_halfway), std::logic_error);
  CHECK(*static_cast<const int*>(view.data) == 2);
}
