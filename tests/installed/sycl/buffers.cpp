#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>
#include <thread>
#include <usmarray/buffer.hpp>

#include "slow_work.hpp"

namespace ua = usmarray;
using Catch::Matchers::ContainsSubstring;
using Ints = std::vector<int>;
using enum sycl::usm::alloc;

namespace {

sycl::queue own_queue(const sycl::property_list& properties = sycl::property::queue::in_order{}) {
  const sycl::queue ours = ua::to_sycl(ua::default_device());
  return {ours.get_context(), ours.get_device(), properties};
}

/// Never destroyed: Intel's CPU runtime can hang if such a queue goes just as one of its commands ends.
sycl::queue out_of_order_queue() {
  static const auto* const queue = new sycl::queue{own_queue({})};
  return *queue;
}

/// Runs the rest of the test with our default queue, another in-order one, and one that is out of order.
sycl::queue each_queue() {
  const int which = GENERATE(0, 1, 2);
  UNSCOPED_INFO("queue " << which);
  return which == 0 ? ua::to_sycl(ua::default_device()) : which == 1 ? own_queue() : out_of_order_queue();
}

Ints counting(int size, int first = 0) {
  Ints values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class Buffer>
Ints contents(Buffer& buffer) {
  const sycl::host_accessor elements{buffer, sycl::read_only};
  return {elements.begin(), elements.end()};
}

sycl::event slowly_increment(sycl::queue queue, sycl::buffer<int>& buffer) {
  return queue.submit([&](sycl::handler& handler) {
    const sycl::accessor x{buffer, handler};
    handler.single_task([=, successor = SlowSuccessor{queue}] { x[0] = successor(x[0]); });
  });
}

/// Reads only at its end, unlike `slowly_increment`.
sycl::event slowly_copy(sycl::queue queue, const int* from, int* to) {
  return queue.single_task([=, successor = SlowSuccessor{queue}] { *to = from[successor(0) - 1]; });
}

sycl::event add(sycl::queue queue, int* data, std::size_t size, int amount) {
  return queue.parallel_for(size, [=](std::size_t i) { data[i] += amount; });
}

template <int N>
void add(sycl::queue queue, sycl::buffer<int, N>& buffer, int amount) {
  queue.submit([&](sycl::handler& handler) {
    const sycl::accessor x{buffer, handler};
    handler.parallel_for(buffer.get_range(), [=](sycl::id<N> i) { x[i] += amount; });
  });
}

/// The number of ints that the start of a sub-buffer must be a multiple of.
int granule(const sycl::queue& queue) {
  return queue.get_device().get_info<sycl::info::device::mem_base_addr_align>() / 8 / sizeof(int);
}

template <sycl::usm::alloc Kind>
void check_round_trip(const sycl::queue& queue) {
  Ints values = counting(100);
  sycl::buffer buffer{values};
  {
    ua::usm_accessor access{buffer, queue, sycl::read_write};
    int* data = access.template get_usm_pointer<Kind>();
    CHECK(sycl::get_pointer_type(data, queue.get_context()) == Kind);
    CHECK(access.template get_usm_pointer<Kind>() == data);
    access.set_synchronization_event(add(queue, data, 100, 5));
  }
  CHECK(contents(buffer) == counting(100, 5));
}

}  // namespace

// Plain SYCL, which on an NVIDIA GPU is a test of our adapter

TEST_CASE("boxes are copied between buffers and pointers") {
  sycl::queue queue = out_of_order_queue();
  Ints values = counting(60);
  sycl::buffer<int, 3> cube{values.data(), {3, 4, 5}};
  sycl::buffer<int, 3> small{{2, 2, 3}};
  const sycl::range box{2, 2, 2};
  queue.submit([&](sycl::handler& h) { h.fill(sycl::accessor{small, h, sycl::write_only}, -1); });
  queue.submit([&](sycl::handler& h) {
    h.copy(sycl::accessor{cube, h, box, sycl::id{1, 2, 3}, sycl::read_only},
           sycl::accessor{small, h, box, sycl::id{0, 0, 1}, sycl::write_only});
  });
  CHECK(contents(small) == Ints{-1, 33, 34, -1, 38, 39, -1, 53, 54, -1, 58, 59});

  const ua::Array usm = ua::zeros({8}, {.dtype = ua::int32});
  ua::synchronize();
  Ints plain(8);
  int* const through = GENERATE(false, true) ? pointer(usm) : plain.data();
  auto matrix = cube.reinterpret<int, 2>({12, 5});
  queue
      .submit([&](sycl::handler& h) {
        h.copy(sycl::accessor{matrix, h, sycl::range{4, 2}, sycl::id{1, 3}, sycl::read_only}, through);
      })
      .wait();
  queue.submit([&](sycl::handler& h) { h.copy(through, sycl::accessor{small, h, box, sycl::write_only}); });
  CHECK(contents(small) == Ints{8, 9, 34, 13, 14, 39, 18, 19, 54, 23, 24, 59});
}

TEST_CASE("kernels, host tasks and host accessors take turns on a buffer") {
  sycl::queue queue = each_queue();
  const sycl::property_list properties =
      GENERATE(sycl::property_list{},
               sycl::property_list{sycl::ext::oneapi::property::buffer::use_pinned_host_memory{}});
  sycl::buffer<int> buffer{2, properties};
  queue.submit([&](sycl::handler& h) { h.fill(sycl::accessor{buffer, h, sycl::write_only}, 1); });
  slowly_increment(queue, buffer);
  queue.submit([&](sycl::handler& h) {
    h.host_task([x = sycl::accessor{buffer, h, sycl::read_write_host_task}] { x[0] *= 10; });
  });
  add(queue, buffer, 1);
  sycl::host_accessor{buffer}[1] *= 100;
  add(queue, buffer, 1);
  CHECK(contents(buffer) == Ints{22, 201});
}

TEST_CASE("update_host brings a kernel's results to the memory of a use_host_ptr buffer") {
  sycl::queue queue = own_queue();
  Ints values = counting(4);
  sycl::buffer buffer{values, {sycl::property::buffer::use_host_ptr{}}};
  add(queue, buffer, 3);
  queue.submit([&](sycl::handler& h) { h.update_host(sycl::accessor{buffer, h, sycl::read_only}); }).wait();
  CHECK(values == counting(4, 3));
}

// usm_accessor

TEST_CASE("each kind of pointer has the buffer's elements, and gives them back") {
  const sycl::queue queue = each_queue();
  check_round_trip<device>(queue);
  check_round_trip<shared>(queue);
  check_round_trip<host>(queue);
}

TEST_CASE(
    "the pointer follows earlier work on the buffer, later work follows it, and the host waits for neither") {
  sycl::queue queue = each_queue();
  const sycl::queue other = own_queue();
  Ints values{1};
  sycl::buffer buffer{values};
  // The first round loads kernels and fills the pool, for which a driver may wait.
  for (const bool is_warm : {false, true}) {
    const Gate gate{is_warm};
    const sycl::event earlier = slowly_increment(other, buffer);
    {
      ua::usm_accessor access{buffer, queue};
      int* data = access.get_usm_pointer<device>();
      access.set_synchronization_event(slowly_increment(queue, data, data));
    }
    add(other, buffer, 100);
    if (is_warm) CHECK(is_pending(earlier));
    Gate::open();
    CHECK(contents(buffer) == Ints{is_warm ? 205 : 103});
  }
}

TEST_CASE("the pointer follows a host task on the buffer") {
  sycl::queue queue = each_queue();
  Ints values{1};
  sycl::buffer buffer{values};
  own_queue().submit([&](sycl::handler& h) {
    h.host_task([x = sycl::accessor{buffer, h, sycl::read_write_host_task}] {
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
      x[0] = 20;
    });
  });
  {
    ua::usm_accessor access{buffer, queue};
    access.set_synchronization_event(add(queue, access.get_usm_pointer<device>(), 1, 3));
  }
  CHECK(contents(buffer) == Ints{23});
}

TEST_CASE("the copy back waits for every event, of whichever queue") {
  sycl::queue queue = each_queue();
  const sycl::queue other = own_queue();
  Ints values{1, 1};
  sycl::buffer buffer{values};
  {
    ua::usm_accessor access{buffer, queue};
    int* data = access.get_usm_pointer<device>();
    queue.wait();
    access.set_synchronization_event(slowly_increment(other, data, data));
    access.set_synchronization_event(add(queue, data + 1, 1, 5));
  }
  CHECK(contents(buffer) == Ints{2, 6});
}

TEST_CASE("without an event the destructor waits for the queue") {
  sycl::queue queue = each_queue();
  Ints values{1};
  sycl::buffer buffer{values};
  const ua::Array result = ua::zeros({1}, {.dtype = ua::int32});
  ua::synchronize();
  sycl::event work;
  {
    ua::usm_accessor access{buffer, queue, sycl::read_write};
    int* data = access.get_usm_pointer<device>();
    work = slowly_increment(queue, data, data);
  }
  CHECK_FALSE(is_pending(work));
  {
    ua::usm_accessor access{buffer, queue, sycl::read_only};
    work = slowly_increment(queue, access.get_usm_pointer<device>(), pointer(result));
  }
  CHECK_FALSE(is_pending(work));
  CHECK(result.to_vector<int>() == Ints{3});
}

TEST_CASE("the host can use shared and host pointers at once") {
  const sycl::queue queue = each_queue();
  const bool is_shared = GENERATE(false, true);
  Ints values{41};
  sycl::buffer buffer{values};
  slowly_increment(queue, buffer);
  {
    ua::usm_accessor access{buffer, queue};
    int* data = is_shared ? access.get_usm_pointer<shared>() : access.get_usm_pointer<host>();
    CHECK(std::exchange(*data, 7) == 42);
  }
  CHECK(contents(buffer) == Ints{7});
}

TEST_CASE("staging memory is reused, but not before its last user has ended") {
  const sycl::queue queue = each_queue();
  sycl::queue other = own_queue();
  Ints first_values{1}, second_values{2};
  sycl::buffer first{first_values}, second{second_values};
  const ua::Array result = ua::zeros({1}, {.dtype = ua::int32});
  add(other, second, 0);
  other.wait();
  ua::synchronize();
  const int* block = nullptr;
  {
    ua::usm_accessor access{first, queue, sycl::read_only};
    block = access.get_usm_pointer<device>();
    access.set_synchronization_event(slowly_copy(queue, block, pointer(result)));
  }
  if (GENERATE(false, true)) {
    ua::usm_accessor access{second, other, sycl::read_only};
    CHECK(access.get_usm_pointer<device>() == block);
  } else {
    ua::usm_accessor access{second, other, sycl::write_only};
    other.fill(access.get_usm_pointer<device>(), 3, 1);
  }
  CHECK(result.to_vector<int>() == Ints{1});
}

TEST_CASE("an access mode moves only the data that it needs") {
  sycl::queue queue = own_queue();
  Ints values{1, 2};
  sycl::buffer buffer{values};
  {
    ua::usm_accessor access{buffer, queue, sycl::read_only};
    static_assert(std::same_as<decltype(access.get_usm_pointer<host>()), const int*>);
    const_cast<int*>(access.get_usm_pointer<host>())[0] = 50;
  }
  {
    const ua::usm_accessor unused{buffer, queue, sycl::write_only};
  }
  CHECK(contents(buffer) == Ints{1, 2});
  {
    ua::usm_accessor access{buffer, queue, sycl::write_only};
    int* data = access.get_usm_pointer<host>();
    CHECK(data[0] == 50);  // the same block, which nothing was copied into
    data[1] = 60;
  }
  CHECK(contents(buffer) == Ints{50, 60});
}

TEST_CASE("a sub-buffer is lent alone, and the rest of its parent is kept") {
  sycl::queue queue = each_queue();
  const std::size_t width = granule(queue);
  Ints values = counting(3 * width), expected = values;
  sycl::buffer<int, 2> matrix{values.data(), {3, width}};
  sycl::buffer<int, 2> row{matrix, {1, 0}, {1, width}};
  if (GENERATE(false, true)) {
    ua::usm_accessor access{row, queue, sycl::write_only};
    queue.fill(access.get_usm_pointer<device>(), 7, width);
    std::fill_n(&expected[width], width, 7);
  } else {
    ua::usm_accessor access{row, queue};
    add(queue, access.get_usm_pointer<device>(), width, 1);
    std::iota(&expected[width], &expected[2 * width], width + 1);
  }
  CHECK(contents(matrix) == expected);

  sycl::buffer<int, 2> misaligned{matrix, {0, 1}, {1, 2}};
  CHECK_THROWS_WITH(ua::usm_accessor(misaligned, queue), ContainsSubstring("starts at byte 4"));
}

TEST_CASE("accessors conflict when they overlap and one of them writes") {
  const sycl::queue queue = own_queue();
  const std::size_t n = granule(queue);
  sycl::buffer<int> whole{3 * n}, unrelated{3 * n};
  sycl::buffer<int> left{whole, 0, 2 * n}, middle{whole, n, n}, right{whole, 2 * n, n};
  auto as_floats = whole.reinterpret<float>();
  {
    const ua::usm_accessor reader{whole, queue, sycl::read_only};
    CHECK_NOTHROW(ua::usm_accessor(whole, queue, sycl::read_only));
    CHECK_NOTHROW(ua::usm_accessor(unrelated, queue));
    CHECK_THROWS_AS(ua::usm_accessor(whole, queue, sycl::write_only), ua::ExchangeError);
    CHECK_THROWS_AS(ua::usm_accessor(as_floats, queue), ua::ExchangeError);
    CHECK_THROWS_WITH(ua::usm_accessor(right, queue), ContainsSubstring("another usm_accessor is reading"));
  }
  const ua::usm_accessor writer{left, queue};
  CHECK_NOTHROW(ua::usm_accessor(right, queue));
  CHECK_THROWS_AS(ua::usm_accessor(middle, queue, sycl::read_only), ua::ExchangeError);
  CHECK_THROWS_AS(ua::usm_accessor(whole, queue, sycl::read_only), ua::ExchangeError);
}

TEST_CASE("an accessor keeps to one kind of memory") {
  sycl::buffer<int> buffer{1};
  ua::usm_accessor access{buffer, own_queue(), sycl::write_only};
  access.get_usm_pointer<host>();
  CHECK(access.array().usm_type() == ua::UsmType::host);
  CHECK_THROWS_WITH(access.get_usm_pointer<device>(), ContainsSubstring("in host memory already"));
}

TEST_CASE("elements may be of any type, const, with any allocator, or absent") {
  struct Pair {
    char tag;
    float value;
  };
  const sycl::queue queue = own_queue();
  std::vector<Pair> pairs{{'a', 1}, {'b', 2}};
  sycl::buffer<Pair, 1, std::allocator<Pair>> structs{pairs.data(), 2};
  ua::usm_accessor{structs, queue}.get_usm_pointer<host>()[1].value += 1;
  CHECK(sycl::host_accessor{structs}[1].value == 3);

  const Ints values{4, 5};
  sycl::buffer<const int> constant{values.data(), 2};
  CHECK(ua::usm_accessor{constant, queue, sycl::read_only}.array().to_vector<int>() == values);

  sycl::buffer<int, 2> none{{0, 3}};
  CHECK(ua::usm_accessor{none, queue}.array().shape() == ua::Shape{0, 3});
}

TEST_CASE("the array of an accessor has the buffer's shape, and its operations reach the buffer") {
  const sycl::queue queue = each_queue();
  const ua::Device place = ua::from_sycl(queue);
  Ints values = counting(24);
  sycl::buffer<int, 3> cube{values.data(), {2, 3, 4}};
  auto flat = cube.reinterpret<int, 1>();
  slowly_increment(own_queue(), flat);
  {
    ua::usm_accessor access{cube, queue};
    const ua::Array x = access.array();
    CHECK(x.shape() == ua::Shape{2, 3, 4});
    CHECK(x.device() == place);
    ua::enqueue(ua::Operation{"slow", x}, {x},
                [&](sycl::queue& own) { slowly_increment(own, pointer(x), pointer(x)); });
    x.set({1, 2, 3}, -1);
    access.set_synchronization_event({});
  }
  Ints expected = counting(24);
  expected.front() = 2;
  expected.back() = -1;
  CHECK(contents(cube) == expected);
  CHECK_FALSE(ua::usm_accessor{cube, queue, sycl::read_only}.array().flags().writeable);
}

TEST_CASE("the host does not wait for a queue that only an accessor's array was on") {
  const sycl::queue queue = own_queue();
  Ints values{1};
  sycl::buffer buffer{values};
  for (const bool is_warm : {false, true}) {
    const Gate gate{is_warm};
    sycl::event work;
    {
      ua::usm_accessor access{buffer, queue};
      int* data = pointer(access.array());
      work = slowly_increment(queue, data, data);
      access.set_synchronization_event(work);
    }
    if (is_warm) CHECK(is_pending(work));
    Gate::open();
    CHECK(contents(buffer) == Ints{is_warm ? 3 : 2});
  }
}

// scoped_buffer

TEST_CASE("a buffer over an array follows its work and leaves its results there, whatever the layout") {
  const ua::UsmType usm_type = GENERATE(ua::UsmType::device, ua::UsmType::shared, ua::UsmType::host);
  const ua::Slice slice = GENERATE(ua::Slice{0, 2}, ua::Slice{1, 3}, ua::Slice{0, 4, 2});
  const ua::Array whole = ua::zeros({4}, {.dtype = ua::int32, .usm_type = usm_type});
  const ua::Array x = whole[slice];
  const sycl::queue other = out_of_order_queue();
  ua::enqueue(ua::Operation{"slow", x}, {x},
              [&](sycl::queue& own) { slowly_increment(own, pointer(x), pointer(x)); });
  {
    ua::scoped_buffer<int> lent{x};
    add(other, lent.get(), 10);
    slowly_increment(other, lent.get());
  }
  Ints expected(4);
  expected[*slice.start] = 12;
  expected[*slice.start + slice.step] = 10;
  CHECK(whole.to_vector<int>() == expected);
}

TEST_CASE("a buffer over a dense array is that memory itself") {
  const ua::Device place = ua::default_device();
  if (place.kind() != "cpu" && place.backend() != "cuda") SKIP("this backend cannot make a buffer of USM");
  const ua::Array x =
      ua::zeros({2, 3}, {.dtype = ua::int32,
                         .usm_type = GENERATE(ua::UsmType::device, ua::UsmType::shared, ua::UsmType::host)});
  sycl::queue queue = ua::to_sycl(place);
  ua::scoped_buffer<int, 2> lent{x};
  CHECK(lent.is_in_place());
  CHECK(lent.get().get_range() == sycl::range{2, 3});
  add(queue, lent.get(), 4);
  CHECK(x.to_vector<int>() == Ints(6, 4));
  CHECK_FALSE(ua::scoped_buffer<const int, 2>{ua::matrix_transpose(ua::zeros_like(x))}.is_in_place());
}

TEST_CASE("a host accessor on a lent array follows its work, and writes nothing beside it") {
  const ua::Array whole = ua::zeros({4}, {.dtype = ua::int32});
  const ua::Array x = whole[ua::Slice{0, 2}];
  ua::enqueue(ua::Operation{"slow", x}, {x},
              [&](sycl::queue& own) { slowly_increment(own, pointer(x), pointer(x)); });
  {
    ua::scoped_buffer<int> lent{x};
    sycl::host_accessor{lent.get()}[0] += 10;
    whole.set({3}, 5);
  }
  CHECK(whole.to_vector<int>() == Ints{11, 0, 0, 5});
}

TEST_CASE("a buffer over a pointer follows its queue, and has sub-buffers") {
  sycl::queue queue = each_queue();
  const std::size_t n = granule(queue);
  const ua::Array memory = ua::zeros({granule(queue) * 2 + 1}, {.dtype = ua::int32});
  ua::synchronize();
  const int skipped = GENERATE(0, 1);
  int* data = pointer(memory) + skipped;
  slowly_increment(queue, data + n, data + n);
  {
    ua::scoped_buffer lent{data, sycl::range{2 * n}, queue};
    sycl::buffer<int> half{lent.get(), n, n};
    slowly_increment(own_queue(), half);
  }
  Ints expected(2 * n + 1);
  expected[skipped + n] = 2;
  CHECK(memory.to_vector<int>() == expected);
}

TEST_CASE("a lent array must suit the buffer, and a pointer must be USM") {
  const ua::Array x = ua::arange(3, {.dtype = ua::int32}).read_only();
  ua::scoped_buffer<const int> readable{x};
  CHECK(contents(readable.get()) == counting(3));
  CHECK(ua::scoped_buffer<const int>{x[ua::Slice{0, 0}]}.get().size() == 0);
  CHECK_THROWS_AS(ua::scoped_buffer<int>{x}, ua::ValueError);
  CHECK_THROWS_AS(ua::scoped_buffer<const float>{x}, ua::TypeError);
  CHECK_THROWS_AS((ua::scoped_buffer<const int, 2>{x}), ua::ValueError);
  int ordinary = 0;
  CHECK_THROWS_AS(ua::scoped_buffer(&ordinary, sycl::range{1}, own_queue()), ua::ExchangeError);
}
