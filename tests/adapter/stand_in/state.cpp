#include "state.hpp"

#include <cstdlib>
#include <fstream>

namespace stand_in {
namespace {

constexpr std::size_t max_recorded_calls = 4096;

}  // namespace

State& state() {
  // Never destroyed, because the SYCL runtime calls the driver from static destructors.
  static State* const instance = [] {
    auto* fresh = new State;
    fresh->calls.reserve(max_recorded_calls);  // so that a test can count the adapter's allocations
    return fresh;
  }();
  return *instance;
}

CUcontext& current_context() {
  thread_local CUcontext context = nullptr;
  return context;
}

CUresult record(std::string_view function) {
  function = function.substr(0, function.find("_v"));
  if (state().calls.size() < max_recorded_calls) state().calls.push_back(function);
  // Opened for each line, so that a reader may empty or replace the file between calls.
  if (const char* log = std::getenv("STAND_IN_CUDA_LOG"))
    std::ofstream(log, std::ios::app) << function << '\n';

  for (const auto& [name, result] : state().failures) {
    if (name.empty() || name == function) return result;
  }
  return CUDA_SUCCESS;
}

void reset() {
  const std::scoped_lock lock(state().mutex);
  state().calls.clear();
  state().failures.clear();
  state().observer = nullptr;
  state().work_is_pending = false;
}

std::vector<std::string_view> calls() {
  const std::scoped_lock lock(state().mutex);
  return state().calls;
}

void fail(std::string_view function, CUresult result) {
  const std::scoped_lock lock(state().mutex);
  state().failures[std::string(function)] = result;
}

void observe_launches(std::function<void(const Launch&)> observer) {
  const std::scoped_lock lock(state().mutex);
  state().observer = std::move(observer);
}

void pretend_work_is_pending() {
  const std::scoped_lock lock(state().mutex);
  state().work_is_pending = true;
}

int live_resources() {
  const std::scoped_lock lock(state().mutex);
  return state().live_handles + static_cast<int>(state().blocks.size());
}

bool is_context_retained(int device) {
  const std::scoped_lock lock(state().mutex);
  return state().contexts.at(device).retained;
}

}  // namespace stand_in
