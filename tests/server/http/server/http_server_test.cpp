#include "server/http/server/http_server.hpp"

#include <deque>
#include <future>
#include <stdexcept>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "server/http/server/http_codec.hpp"
#include "tools/harness/http/mock_http_server.hpp"
#include "tools/harness/http/raw_connection.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

/// A response that no socket's buffers can hold.
constexpr std::size_t huge_size = 64 << 20;

std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\n\r\n"; }

std::string post_head(const std::string& headers, const std::string& path = "/") {
  return "POST " + path + " HTTP/1.1\r\n" + headers + "\r\n\r\n";
}

/// Its "100 Continue" tells a test that the server has let the request in.
std::string announce(std::size_t size) {
  return post_head("Expect: 100-continue\r\nContent-Length: " + std::to_string(size));
}

/// Lowers the process's limit on file descriptors while it lives.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t most) {
    ::getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit lowered{most, usual_.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &lowered);
  }
  ~DescriptorLimit() { ::setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

/// A server that echoes a request's target and body, but for a few paths that do as they say.
class HttpServing : public ::testing::Test {
 protected:
  void bind() {
    const auto gate = [](const HttpHead& head) -> std::optional<HttpResponse> {
      if (head.path() == "/refuse") return plain_failure(403, "no");
      return std::nullopt;
    };
    server.emplace(gate, std::bind_front(&HttpServing::handle, this), limits);
    port = server->bind(Address::v4({127, 0, 0, 1}, 0))->port;
  }

  void start() {
    bind();
    server->start();
  }

  [[nodiscard]] RawConnection call(const std::string& first) const {
    return RawConnection(port, first);
  }
  [[nodiscard]] int status_of(const std::string& request) const {
    return call(request).read_response().status;
  }
  /// Waits for the one request to /keep.
  HttpResponder kept() { return kept_.get_future().get(); }

  /// No deadline passes unless a test shortens it.
  HttpLimits limits{.head_time = 1h,
                    .body_time = 1h,
                    .handling_time = 1h,
                    .write_time = 1h,
                    .linger_time = 1h,
                    .stop_time = 1h};
  std::uint16_t port = 0;

 private:
  void handle(const HttpRequest& request, const HttpResponder& respond) {
    if (request.path() == "/keep") return kept_.set_value(respond);
    if (request.path() == "/throw") throw std::runtime_error("thrown");
    if (request.path() == "/huge") return respond({.body = std::string(huge_size, 'x')});
    if (request.path() != "/forget") respond({.body = request.target + request.body});
  }

  std::promise<HttpResponder> kept_;

 protected:
  std::optional<HttpServer> server;
};

TEST(HttpHead, FindsParametersAndHeaders) {
  const HttpHead head{.target = "/a%2Fb?flag&after=x%26y+z%&after=2&b%61d=%zz%4",
                      .headers = {{"hOsT", "here \t"}, {"Empty", ""}}};
  EXPECT_EQ(head.path(), "/a%2Fb");
  EXPECT_EQ(head.parameter("after"), "x&y z%");
  EXPECT_EQ(head.parameter("flag"), "");
  EXPECT_EQ(head.parameter("bad"), "%zz%4");
  EXPECT_EQ(head.parameter("aft"), std::nullopt);
  EXPECT_EQ(head.header("Host"), "here");
  EXPECT_EQ(head.header("Empty"), "");
  EXPECT_EQ(head.header("Origin"), std::nullopt);
  EXPECT_EQ(percent_decoded("a+b%2f%0A"), "a+b/\n");
}

/// The body of the request, or the status of its refusal, when it arrives `step` bytes at a time.
std::string parsed_in_steps(std::string_view text, std::size_t step) {
  RequestRules rules{.gate = admit_all};
  RequestParser parser(rules, {});
  for (std::size_t at = 0; at < text.size(); at += step) {
    const RequestParser::Stage stage = parser.feed(text.substr(at, step));
    if (stage == RequestParser::Stage::complete) return parser.take_request().body;
    if (stage == RequestParser::Stage::refused) return std::to_string(parser.refusal().status);
  }
  return "unfinished";
}

TEST(RequestParser, ReadsARequestHoweverItIsSplit) {
  const std::string chunked = post_head("Transfer-Encoding: chunked");
  for (std::size_t step = 1; step < 100; ++step) {
    EXPECT_EQ(parsed_in_steps("\r\n" + post_head("A: b\r\nContent-Length: 2") + "hi", step), "hi");
    EXPECT_EQ(parsed_in_steps(chunked + "1;x=y\r\na\r\n2\r\nbc\r\n0\r\nA: b\r\n\r\n", step), "abc");
    EXPECT_EQ(parsed_in_steps(chunked + "0\r\n\r\n", step), "");
  }
}

TEST(RequestParser, TakesAHeadThatIsAtALimitButNotPastIt) {
  const HttpLimits limits;
  std::string most_headers = "A: b";
  for (std::size_t i = 1; i < limits.headers; ++i) most_headers += "\r\nA: b";
  const std::string longest_url(limits.url_bytes, '/');
  const std::string longest_header = "A: " + std::string(limits.header_bytes - 1, 'b');

  for (const std::size_t step : {1, 7, 1 << 20}) {
    EXPECT_EQ(parsed_in_steps(post_head(most_headers, longest_url), step), "");
    EXPECT_EQ(parsed_in_steps(post_head(most_headers + "\r\nA: b"), step), "431");
    EXPECT_EQ(parsed_in_steps(get(longest_url + '/'), step), "414");
    EXPECT_EQ(parsed_in_steps(post_head(longest_header + 'b'), step), "431");
  }
  EXPECT_EQ(parsed_in_steps(post_head(longest_header), 1 << 20), "");
}

TEST(RequestParser, RefusesEndlessTrailers) {
  std::string text = post_head("Transfer-Encoding: chunked") + "0\r\n";
  while (text.size() < 4 * HttpLimits{}.header_bytes) text += "A: b\r\n";
  for (const std::size_t step : {1, 7, 1 << 20}) EXPECT_EQ(parsed_in_steps(text, step), "431");
}

TEST_F(HttpServing, AnswersPipelinedRequestsInOrderAndOnlyThenRefusesOne) {
  start();
  RawConnection caller = call(get("/keep") + post_head("Content-Length: 2") + "hi" +
                              post_head("Transfer-Encoding: chunked") +
                              "1\r\na\r\n2\r\nbc\r\n0\r\n\r\n" + get("/refuse") + get("/unread"));
  kept()({.body = "first"});
  EXPECT_EQ(caller.read_response().body, "first");
  EXPECT_EQ(caller.read_response().body, "/hi");
  EXPECT_EQ(caller.read_response().body, "/abc");
  EXPECT_EQ(caller.read_response().status, 403);
  EXPECT_EQ(caller.read_to_end(), "");
}

TEST_F(HttpServing, AnswersHeadWithALengthButNoBody) {
  start();
  const std::string text = call("HEAD /four HTTP/1.0\r\n\r\n").read_to_end();
  EXPECT_NE(text.find("Content-Length: 5\r\n"), std::string::npos);
  EXPECT_TRUE(text.ends_with("\r\n\r\n"));
  EXPECT_TRUE(call("HEAD /refuse HTTP/1.1\r\n\r\n").read_to_end().ends_with("\r\n\r\n"));
}

TEST_F(HttpServing, IgnoresAnOfferToUpgrade) {
  start();
  const std::string head = post_head("Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 2");
  EXPECT_EQ(call(head + "hi").read_response().body, "/hi");
}

TEST_F(HttpServing, AsksForABodyOnlyIfItWillTakeIt) {
  start();
  RawConnection caller = call(announce(2));
  EXPECT_EQ(caller.read_response().status, 100);
  caller.send("hi");
  EXPECT_EQ(caller.read_response().body, "/hi");
  EXPECT_EQ(status_of(announce(limits.body_bytes + 1)), 413);
  EXPECT_EQ(status_of(post_head("Expect: 100-continue\r\nContent-Length: 2", "/refuse")), 403);
}

TEST_F(HttpServing, ACallerThatSendsAllOfItsBodyFirstStillGetsItsRefusal) {
  start();
  RawConnection caller = call(post_head("Content-Length: " + std::to_string(huge_size)));
  EXPECT_TRUE(caller.send(std::string(huge_size, 'x')));
  EXPECT_EQ(caller.read_response().status, 413);
}

TEST_F(HttpServing, RefusesWhatIsPastALimitWithoutWaitingForItsEnd) {
  limits.body_bytes = 16;
  limits.body_chunks = 4;
  start();
  const std::string chunked = post_head("Transfer-Encoding: chunked");
  std::string many_headers = "GET / HTTP/1.1\r\n";
  for (std::size_t i = 0; i <= limits.headers; ++i) many_headers += "A: b\r\n";

  EXPECT_EQ(status_of("GET /" + std::string(limits.url_bytes, 'x')), 414);
  EXPECT_EQ(status_of("GET / HTTP/1.1\r\nEndless: " + std::string(limits.header_bytes, 'x')), 431);
  EXPECT_EQ(status_of("GET / HTTP/1.1\r\n" + std::string(limits.header_bytes + 1, 'x')), 431);
  EXPECT_EQ(status_of(many_headers), 431);
  EXPECT_EQ(status_of(chunked + "0\r\nTrailer: " + std::string(limits.header_bytes, 'x')), 431);
  EXPECT_EQ(status_of(chunked + "8\r\n12345678\r\n9\r\n"), 413);
  EXPECT_EQ(status_of(chunked + "1\r\na\r\n1\r\na\r\n1\r\na\r\n1\r\na\r\n1\r\n"), 413);
  EXPECT_EQ(status_of(post_head("Content-Length: 16") + std::string(16, 'x')), 200);
}

TEST_F(HttpServing, RefusesWhatIsNotHttp) {
  start();
  EXPECT_EQ(status_of("hello\r\n"), 400);
  EXPECT_EQ(status_of(post_head("Content-Length: -1")), 400);
  EXPECT_EQ(status_of(post_head("Content-Length: 1\r\nTransfer-Encoding: chunked")), 400);
  EXPECT_EQ(status_of(post_head("Transfer-Encoding: gzip")), 400);
  EXPECT_EQ(status_of(post_head("Transfer-Encoding: gzip\r\nContent-Length: 1")), 400);
  EXPECT_EQ(status_of("FETCH / HTTP/1.1\r\n\r\n"), 400);
}

TEST_F(HttpServing, BoundsTheTotalOfLargeBodiesButStillTakesSmallOnes) {
  limits.small_body_bytes = 10;
  limits.large_bodies_bytes = 100;
  start();
  RawConnection first = call(announce(95));
  ASSERT_EQ(first.read_response().status, 100);
  EXPECT_EQ(status_of(announce(11)), 503);
  EXPECT_EQ(status_of(post_head("Transfer-Encoding: chunked") + "6\r\n123456\r\n6\r\n"), 503);
  EXPECT_EQ(status_of(announce(10)), 100);

  first.send(std::string(95, 'x') + announce(100));
  EXPECT_EQ(first.read_response().status, 200);
  EXPECT_EQ(first.read_response().status, 100);
}

TEST_F(HttpServing, HangsUpOnIdleAndDrippingCallers) {
  limits.head_time = 50ms;
  start();
  EXPECT_EQ(call("").read_to_end(), "");
  RawConnection dripping = call("GET / HTTP/1.1\r\nSlow: ");
  while (dripping.is_quiet() && dripping.send("x")) std::this_thread::sleep_for(5ms);
  EXPECT_EQ(dripping.read_to_end(), "");
}

TEST_F(HttpServing, HangsUpOnABodyThatNeverComesAndFreesItsMemory) {
  limits.body_time = 50ms;
  limits.large_bodies_bytes = limits.body_bytes;
  start();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(call(announce(limits.body_bytes)).read_to_end(), "HTTP/1.1 100 Continue\r\n\r\n");
  }
}

TEST_F(HttpServing, HangsUpOnARefusedCallerThatGoesOnSending) {
  limits.linger_time = 50ms;
  start();
  RawConnection caller = call(get("/refuse"));
  int sent = 0;
  for (; sent < 10'000 && caller.send("x"); ++sent) std::this_thread::sleep_for(5ms);
  EXPECT_LT(sent, 10'000);
}

TEST_F(HttpServing, HangsUpOnACallerThatNeverReads) {
  limits.write_time = 50ms;
  start();
  RawConnection caller = call(get("/huge"));
  // The server reads nothing while it writes, so this ends only when it hangs up.
  EXPECT_FALSE(caller.send(std::string(huge_size, '\n')));
}

TEST_F(HttpServing, HangsUpIfNoAnswerComes) {
  limits.handling_time = 50ms;
  start();
  EXPECT_EQ(call(get("/keep")).read_to_end(), "");
  kept()({});
}

TEST_F(HttpServing, AnswersAForgottenRequestWithA500) {
  start();
  EXPECT_EQ(status_of(get("/forget")), 500);
}

TEST_F(HttpServing, AnswersWithA500IfTheHandlerThrows) {
  start();
  EXPECT_EQ(status_of(get("/throw")), 500);
}

TEST_F(HttpServing, QueuesABurstOfCallers) {
  bind();
  std::deque<RawConnection> callers;
  while (callers.size() < 50) callers.push_back(call(get("/")));
  server->start();
  for (RawConnection& caller : callers) EXPECT_EQ(caller.read_response().status, 200);
}

TEST_F(HttpServing, ANewCallerDisplacesAnIdleOneButNoRequestUnderWay) {
  limits.connections = 4;
  start();
  RawConnection waiting = call(get("/keep"));
  const HttpResponder respond = kept();
  RawConnection uploading = call(announce(2));
  ASSERT_EQ(uploading.read_response().status, 100);
  std::deque<RawConnection> slow;
  while (slow.size() < 20) slow.push_back(call("GET /"));

  EXPECT_EQ(status_of(get("/")), 200);
  EXPECT_EQ(slow.front().read_to_end(), "");
  uploading.send("hi");
  EXPECT_EQ(uploading.read_response().status, 200);
  respond({});
  EXPECT_EQ(waiting.read_response().status, 200);
}

TEST_F(HttpServing, TakesAQuarterOfTheFileDescriptorsAtMost) {
  {
    const DescriptorLimit limit(40);
    start();
  }
  std::deque<RawConnection> idle;
  while (idle.size() < 11) idle.push_back(call(""));
  EXPECT_EQ(idle[0].read_to_end(), "");
  idle[1].send(get("/"));
  EXPECT_EQ(idle[1].read_response().status, 200);
}

// UBSan, which comes with this one, needs a descriptor of its own to check an object's type.
#ifndef __SANITIZE_ADDRESS__
TEST_F(HttpServing, AcceptsAgainAfterALackOfFileDescriptors) {
  bind();
  RawConnection caller = call(get("/"));
  {
    const DescriptorLimit limit(0);
    server->start();  // It makes its first attempt before it returns.
  }
  EXPECT_EQ(caller.read_response().status, 200);
}
#endif

TEST_F(HttpServing, StopsWithoutWaitingForSlowCallersButSendsWhatItOwes) {
  start();
  RawConnection slow = call("GET / HTTP/1.1\r\nSlow: ");
  RawConnection uploading = call(announce(2));
  ASSERT_EQ(uploading.read_response().status, 100);
  RawConnection waiting = call(get("/keep"));
  const HttpResponder respond = kept();

  const std::future<void> stopped = std::async(std::launch::async, [this] { server.reset(); });
  EXPECT_EQ(slow.read_to_end(), "");
  EXPECT_EQ(uploading.read_to_end(), "");
  respond({.body = "owed"});
  EXPECT_EQ(waiting.read_response().body, "owed");
  EXPECT_EQ(waiting.read_to_end(), "");
  stopped.wait();
}

TEST_F(HttpServing, StopsWithoutAnAnswerThatIsLateAndThenIgnoresIt) {
  limits.stop_time = 50ms;
  start();
  const RawConnection not_reading = call(get("/huge"));
  RawConnection waiting = call(get("/keep"));
  const HttpResponder respond = kept();
  server.reset();
  respond({});
  EXPECT_EQ(waiting.read_to_end(), "");
}

}  // namespace
}  // namespace backstep::testing
