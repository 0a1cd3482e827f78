#include "server/http/request_pool.hpp"

#include <future>

#include <gtest/gtest.h>

#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

/// The status that the request will get.
std::future<int> post(RequestPool& pool, RequestPool::Work work) {
  const auto status = std::make_shared<std::promise<int>>();
  std::future<int> result = status->get_future();
  pool.post(std::move(work),
            [status](const HttpResponse& response) { status->set_value(response.status); });
  return result;
}

void succeed(const HttpResponder& respond) { respond({}); }
void must_not_run(const HttpResponder& /*respond*/) { ADD_FAILURE() << "the work was done"; }

TEST(RequestPool, CountsARequestUntilItIsAnsweredEvenOnceItsWorkHasReturned) {
  RequestPool pool("test", {.unanswered = 1, .queue_time = patience});
  std::promise<HttpResponder> kept;
  std::future<int> first = post(pool, [&](const HttpResponder& it) { kept.set_value(it); });
  const HttpResponder respond = kept.get_future().get();
  EXPECT_EQ(post(pool, must_not_run).get(), 503);
  respond({});
  EXPECT_EQ(first.get(), 200);
  EXPECT_EQ(post(pool, succeed).get(), 200);
}

TEST(RequestPool, AResponderMayOutliveIt) {
  std::promise<HttpResponder> kept;
  std::optional<RequestPool> pool(std::in_place, "test",
                                  RequestPool::Limits{.queue_time = patience});
  std::future<int> status = post(*pool, [&](const HttpResponder& it) { kept.set_value(it); });
  const HttpResponder respond = kept.get_future().get();
  pool.reset();
  respond({.status = 409});
  EXPECT_EQ(status.get(), 409);
}

TEST(RequestPool, DoesNoWorkThatHasWaitedTooLong) {
  RequestPool pool("test", {.queue_time = {}});
  EXPECT_EQ(post(pool, must_not_run).get(), 503);
}

TEST(RequestPool, ClosingFinishesWhatHasBegunAndTurnsAwayTheRest) {
  std::promise<void> begun;
  std::promise<void> go_on;
  RequestPool pool("test", {.unanswered = 8, .queue_time = patience});
  std::future<int> running = post(pool, [&](const HttpResponder& respond) {
    begun.set_value();
    go_on.get_future().wait();
    respond({});
  });
  begun.get_future().wait();
  std::future<int> waiting = post(pool, must_not_run);
  pool.close();
  EXPECT_EQ(waiting.get(), 503);
  EXPECT_EQ(post(pool, must_not_run).get(), 503);
  go_on.set_value();
  EXPECT_EQ(running.get(), 200);
}

TEST(RequestPool, AnswersWorkThatThrowsWithA500) {
  RequestPool pool("test", {.queue_time = patience});
  EXPECT_EQ(post(pool, [](const HttpResponder&) { throw std::bad_alloc(); }).get(), 500);
}

}  // namespace
}  // namespace backstep::testing
