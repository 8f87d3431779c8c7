#include <catch2/generators/catch_generators.hpp>

#include "fixture.hpp"

namespace {

CUstream stream_of(ur_queue_handle_t queue) {
  ur_native_handle_t native = 0;
  ok(urQueueGetNativeHandle(queue, nullptr, &native));
  return reinterpret_cast<CUstream>(native);
}

ur_queue_handle_t wrap(CUstream stream, ur_context_handle_t context) {
  ur_queue_handle_t queue = nullptr;
  ok(urQueueCreateWithNativeHandle(reinterpret_cast<ur_native_handle_t>(stream), context, nullptr, nullptr,
                                   &queue));
  return queue;
}

ur_event_status_t status_of(ur_event_handle_t event) {
  return info<ur_event_status_t>(urEventGetInfo, event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS);
}

}  // namespace

TEST_CASE_METHOD(TwoGpus, "the default-stream flag means the legacy default stream") {
  const ur_queue_properties_t properties{UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, nullptr,
                                         UR_QUEUE_FLAG_USE_DEFAULT_STREAM};
  ur_queue_handle_t queue = nullptr;
  ok(urQueueCreate(context, gpus[0], &properties, &queue));
  CHECK(stream_of(queue) == CU_STREAM_LEGACY);
  ok(urQueueRelease(queue));
}

TEST_CASE_METHOD(TwoQueues, "a wrapped stream keeps its device and outlives the queue") {
  ur_queue_handle_t queue = wrap(stream_of(queues[1]), context);
  CHECK(info<ur_device_handle_t>(urQueueGetInfo, queue, UR_QUEUE_INFO_DEVICE) == gpus[1]);
  ok(urQueueRelease(queue));
  CHECK(count_calls("cuStreamDestroy") == 0);
}

// Its entry point follows the slot that the header does not list.
TEST_CASE_METHOD(TwoQueues, "a native command runs at once, and is given its queue") {
  ur_queue_handle_t given = nullptr;
  const auto command = [](ur_queue_handle_t queue, void* data) {
    *static_cast<ur_queue_handle_t*>(data) = queue;
  };
  ok(urEnqueueNativeCommandExp(queues[1], command, static_cast<void*>(&given), 0, nullptr, nullptr, 0,
                               nullptr, nullptr));
  CHECK(given == queues[1]);
}

TEST_CASE_METHOD(TwoGpus, "a wrapped default stream belongs to the current device") {
  CUstream stream = GENERATE(CUstream{}, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD);
  cuCtxSetCurrent(primary_context(1));
  ur_queue_handle_t queue = wrap(stream, context);
  CHECK(info<ur_device_handle_t>(urQueueGetInfo, queue, UR_QUEUE_INFO_DEVICE) == gpus[1]);
  CHECK(stream_of(queue) == (stream != nullptr ? stream : CU_STREAM_LEGACY));
  ok(urQueueRelease(queue));
}

TEST_CASE_METHOD(TwoQueues, "a barrier waits for other streams' events only, and not on the host") {
  std::array<ur_event_handle_t, 2> events{};
  for (int i : {0, 1}) ok(urEnqueueEventsWaitWithBarrier(queues[i], 0, nullptr, &events[i]));
  ok(urEnqueueEventsWaitWithBarrierExt(queues[0], nullptr, events.size(), events.data(), nullptr));
  CHECK(count_calls("cuStreamWaitEvent") == 1);
  CHECK(count_calls("cuEventSynchronize") == 0);
  for (ur_event_handle_t event : events) ok(urEventRelease(event));
}

TEST_CASE_METHOD(TwoQueues, "events and queues report pending work until it is waited for") {
  ur_event_handle_t event = nullptr;
  ok(urEnqueueEventsWait(queues[0], 0, nullptr, &event));
  stand_in::pretend_work_is_pending();
  CHECK(status_of(event) == UR_EVENT_STATUS_SUBMITTED);
  CHECK_FALSE(info<ur_bool_t>(urQueueGetInfo, queues[0], UR_QUEUE_INFO_EMPTY));
  ok(urEventWait(1, &event));
  CHECK(status_of(event) == UR_EVENT_STATUS_COMPLETE);
  CHECK(info<ur_bool_t>(urQueueGetInfo, queues[0], UR_QUEUE_INFO_EMPTY));
  ok(urEventRelease(event));
}

TEST_CASE_METHOD(TwoGpus, "a stream lives until its queue's last event is released") {
  ur_queue_handle_t queue = nullptr;
  ur_event_handle_t event = nullptr;
  ok(urQueueCreate(context, gpus[0], nullptr, &queue));
  ok(urEnqueueEventsWait(queue, 0, nullptr, &event));
  ok(urEventRetain(event));
  ok(urQueueRelease(queue));
  ok(urEventRelease(event));
  CHECK(stand_in::live_resources() == 2);
  ok(urEventRelease(event));
  CHECK(stand_in::live_resources() == 0);
}
