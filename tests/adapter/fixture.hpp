// The adapter behind the real loader, with a context over the stand-in driver's two GPUs.
#pragma once

#include <ur_api.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <string_view>

#include "stand_in/stand_in.hpp"

using Catch::Matchers::ContainsSubstring;

// Loads the adapter and starts the loader, the first time.
ur_adapter_handle_t cuda_adapter();

// Fails the test, with the adapter's message, unless the call succeeded.
void ok(ur_result_t result);

// The message of a call that must have failed in the way that makes SYCL show its message.
std::string refusal(ur_result_t result);

long count_calls(std::string_view function);

CUcontext primary_context(int device);
CUcontext current_context();

// The answer of a GetInfo function; `arguments` are those up to the query.
template <class T, class GetInfo, class... Arguments>
T info(GetInfo get_info, Arguments... arguments) {
  T answer{};
  const std::size_t size = sizeof(std::array<T, 1>);
  std::size_t reported = 0;
  ok(get_info(arguments..., size, static_cast<void*>(&answer), &reported));
  REQUIRE(reported == size);
  return answer;
}

// Every test also checks that releasing its handles leaves nothing behind in the driver.
struct TwoGpus {
  TwoGpus();
  TwoGpus(const TwoGpus&) = delete;
  TwoGpus& operator=(const TwoGpus&) = delete;
  ~TwoGpus();

  ur_platform_handle_t platform = nullptr;
  std::array<ur_device_handle_t, stand_in::device_count> gpus{};
  ur_context_handle_t context = nullptr;
};

struct TwoQueues : TwoGpus {
  TwoQueues();
  ~TwoQueues();

  std::array<ur_queue_handle_t, stand_in::device_count> queues{};  // one for each GPU
};
