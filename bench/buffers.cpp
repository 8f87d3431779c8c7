// Times usm_accessor against the copy-and-wait code that it replaces. Fails if it is slower.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <usmarray/buffer.hpp>

namespace {

using Buffer = sycl::buffer<float>;
using Clock = std::chrono::steady_clock;

/// Stands for a library that takes USM pointers.
sycl::event library(float* data, std::size_t size, sycl::queue& queue) {
  return queue.parallel_for(size, [=](std::size_t i) { data[i] += 1; });
}

void by_hand(Buffer& buffer, sycl::queue& queue) {
  float* data = sycl::malloc_device<float>(buffer.size(), queue);
  queue.submit([&](sycl::handler& h) { h.copy(sycl::accessor{buffer, h, sycl::read_only}, data); }).wait();
  library(data, buffer.size(), queue).wait();
  queue
      .submit(
          [&](sycl::handler& h) { h.copy(data, sycl::accessor{buffer, h, sycl::write_only, sycl::no_init}); })
      .wait();
  sycl::free(data, queue);
}

void with_accessor(Buffer& buffer, sycl::queue& queue) {
  usmarray::usm_accessor access{buffer, queue, sycl::read_write};
  access.set_synchronization_event(
      library(access.get_usm_pointer<sycl::usm::alloc::device>(), buffer.size(), queue));
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Microseconds for each of the two, from an idle queue until the buffer has the result. They take turns.
std::array<double, 2> compare(sycl::queue& queue, std::size_t bytes) {
  Buffer buffer{bytes / sizeof(float)};
  queue.submit([&](sycl::handler& h) { h.fill(sycl::accessor{buffer, h, sycl::write_only}, 0.0F); }).wait();
  const auto time = [&](auto method) {
    const auto start = Clock::now();
    method(buffer, queue);
    queue.wait();
    const std::chrono::duration<double, std::micro> taken = Clock::now() - start;
    usmarray::synchronize();
    return taken.count();
  };
  time(by_hand);        // loads the kernel
  time(with_accessor);  // fills the pool
  std::vector<double> old_times, new_times;
  for (const auto end = Clock::now() + std::chrono::milliseconds{300};
       old_times.size() < 3 || Clock::now() < end;) {
    old_times.push_back(time(by_hand));
    new_times.push_back(time(with_accessor));
  }
  return {median(old_times), median(new_times)};
}

}  // namespace

int main() try {
  const usmarray::Device device = usmarray::default_device();
  const sycl::queue ours = usmarray::to_sycl(device);
  const std::pair<const char*, sycl::queue> queues[]{
      {"default", ours},
      {"in order", {ours.get_context(), ours.get_device(), sycl::property::queue::in_order{}}},
      {"out of order", {ours.get_context(), ours.get_device()}}};

  std::printf("%s; medians in microseconds\n", std::string{device.name()}.c_str());
  std::printf("%-13s %10s %14s %13s %6s\n", "queue", "KiB", "copy and wait", "usm_accessor", "ratio");
  bool is_slower = false;
  for (auto [name, queue] : queues) {
    for (const std::size_t kib : {1, 64, 1 << 10, 16 << 10, 256 << 10}) {
      const auto [before, after] = compare(queue, kib << 10);
      std::printf("%-13s %10zu %14.1f %13.1f %6.2f\n", name, kib, before, after, after / before);
      is_slower |= after > before;
    }
  }
  return is_slower ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
