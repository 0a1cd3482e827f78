#include "server/http/client/http_client.hpp"

#include <cstdlib>

#include <gtest/gtest.h>

#include "tools/harness/http/mock_http_server.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

/// Sets an environment variable while it lives.
// NOLINTBEGIN(concurrency-mt-unsafe): no other thread of these tests reads the environment.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* const usual = std::getenv(name)) usual_ = usual;
    ::setenv(name, value.c_str(), 1);
  }
  ~Variable() { usual_ ? ::setenv(name_, usual_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> usual_;
};
// NOLINTEND(concurrency-mt-unsafe)

/// With a new client that uses no proxy.
Expected<HttpClient::Response> get(const std::string& url) {
  return HttpClient({.bypass_proxies = true}).send({.url = url, .timeout = patience});
}

TEST(HttpClient, SendsWhatItIsGivenOverOneConnection) {
  const MockHttpServer server([](const HttpRequest&) { return HttpResponse{409, "taken"}; });
  HttpClient http({.bypass_proxies = true});
  const std::string body("a\0b", 3);
  const auto response = http.send(
      {"PATCH", server.url("/a?b=c"), {{"Signature", "s"}, {"Empty", ""}}, body, patience});
  ASSERT_TRUE(response);
  EXPECT_EQ(response->status, 409);
  EXPECT_EQ(response->body, "taken");
  ASSERT_TRUE(http.send({.url = server.url(), .timeout = patience}));

  const std::vector<HttpRequest> requests = server.requests();
  ASSERT_EQ(requests.size(), 2);
  EXPECT_EQ(requests[0].method + requests[0].target, "PATCH/a?b=c");
  EXPECT_EQ(requests[0].header("Signature"), "s");
  EXPECT_EQ(requests[0].header("Empty"), "");
  EXPECT_EQ(requests[0].body, body);
  EXPECT_EQ(requests[1].method + requests[1].body, "GET");
  EXPECT_EQ(requests[1].header("Signature"), std::nullopt);
  EXPECT_EQ(requests[1].peer, requests[0].peer);
}

TEST(HttpClient, FollowsNoRedirect) {
  const MockHttpServer server([](const HttpRequest&) {
    return HttpResponse{.status = 307, .headers = {{"Location", "/elsewhere"}}};
  });
  const auto response = get(server.url());
  ASSERT_TRUE(response);
  EXPECT_EQ(response->status, 307);
  EXPECT_EQ(server.requests().size(), 1);
}

TEST(HttpClient, KeepsOnlyTheStartOfALongBody) {
  const MockHttpServer server([](const HttpRequest& it) { return HttpResponse{200, it.body}; });
  HttpClient http({.bypass_proxies = true, .max_body_bytes = 4});
  for (const std::size_t size : {4, 5, 1 << 20}) {
    const auto response = http.send({"POST", server.url(), {}, std::string(size, 'x'), patience});
    ASSERT_TRUE(response);
    EXPECT_EQ(response->status, 200);
    EXPECT_EQ(response->body, "xxxx");
    EXPECT_EQ(response->truncated, size > 4);
  }
}

TEST(HttpClient, TakesOnlyWholeHttpUrls) {
  EXPECT_TRUE(HttpClient::check_url("https://user:word@backend.example/results?key=1"));
  EXPECT_TRUE(HttpClient::check_url("HTTP://[::1]:8080"));
  for (const std::string& url : std::vector<std::string>{"",
                                                         "backend.example/secret",
                                                         "file:///secret",
                                                         "ftp://user:secret@backend.example/",
                                                         "http://",
                                                         "http://a b/secret",
                                                         "http://a:secret/",
                                                         {"http://a/\0secret", 16}}) {
    const Expected<> checked = HttpClient::check_url(url);
    ASSERT_FALSE(checked) << url;
    EXPECT_EQ(checked.error().message.find("secret"), std::string::npos);
  }
  const ScratchFolder folder;
  const auto response = get("file://" + folder.path().string());
  ASSERT_FALSE(response);
  EXPECT_EQ(response.error().code, ErrorCode::invalid_argument);
}

TEST(HttpClient, RefusesAHeaderThatWouldForgeAnother) {
  const MockHttpServer server;
  HttpClient http({.bypass_proxies = true});
  EXPECT_FALSE(http.send({.url = server.url(), .headers = {{"A", "b\r\nC: d"}}}));
  EXPECT_TRUE(server.requests().empty());
}

TEST(HttpClient, TimesOutAndNamesOnlyTheOrigin) {
  HttpServer never_started(admit_all, nullptr);
  const std::string address = to_string(*never_started.bind(Address::v4({127, 0, 0, 1}, 0)));
  HttpClient http({.bypass_proxies = true});
  const auto response =
      http.send({.url = "http://secret:secret@" + address + "/secret?secret", .timeout = 20ms});
  ASSERT_FALSE(response);
  EXPECT_EQ(response.error().code, ErrorCode::timed_out);
  EXPECT_NE(response.error().message.find("http://" + address), std::string::npos);
  EXPECT_EQ(response.error().message.find("secret"), std::string::npos);
}

TEST(HttpClient, AnotherThreadCancelsTheCallUnderWayAndAllLaterOnes) {
  HttpClient http({.bypass_proxies = true});
  std::vector<HttpResponder> unanswered;
  const auto cancel = [&](const HttpRequest&, HttpResponder respond) {
    unanswered.push_back(std::move(respond));
    http.cancel();
  };
  std::optional<HttpServer> server(std::in_place, admit_all, cancel, HttpLimits{.stop_time = {}});
  const std::string url = "http://" + to_string(start_on_loopback(*server));
  for (int call = 0; call < 2; ++call) {
    const auto response = http.send({.url = url, .timeout = patience});
    ASSERT_FALSE(response);
    EXPECT_EQ(response.error().code, ErrorCode::closed);
  }
  server.reset();
  EXPECT_EQ(unanswered.size(), 1);
}

TEST(HttpClient, UsesAProxyUnlessToldToBypassIt) {
  const MockHttpServer proxy;
  const MockHttpServer server;
  const Variable chosen("http_proxy", proxy.url());
  const Variable exceptions("no_proxy", "none.example");
  ASSERT_TRUE(get(server.url()));
  EXPECT_EQ(proxy.requests().size(), 0);
  ASSERT_TRUE(HttpClient({}).send({.url = server.url(), .timeout = patience}));
  EXPECT_EQ(proxy.requests().size(), 1);
  EXPECT_EQ(server.requests().size(), 1);
}

TEST(HttpClient, TrustsACertificateOnlyFromAKnownAuthorityAndForItsOwnName) {
  const ScratchFolder folder;
  const std::string key = folder / "key.pem";
  const std::string certificate = folder / "certificate.pem";
  Process maker({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                 "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate});
  ASSERT_EQ(maker.wait(), 0) << maker.errors();
  Process server(
      {"openssl", "s_server", "-www", "-accept", "127.0.0.1:0", "-key", key, "-cert", certificate});
  const std::string listening = server.await_line("ACCEPT").value();
  const std::string port = listening.substr(listening.rfind(':'));

  EXPECT_FALSE(get("https://127.0.0.1" + port));
  const Variable unset("CURL_CA_BUNDLE", "");
  for (const char* const name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const Variable authority(name, certificate);
    const auto response = get("https://127.0.0.1" + port);
    ASSERT_TRUE(response) << response.error().message;
    EXPECT_EQ(response->status, 200);
    EXPECT_FALSE(get("https://localhost" + port));
  }
}

}  // namespace
}  // namespace backstep::testing
