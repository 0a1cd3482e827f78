// Results on their way to the backend: --result-url, and what a stopping server waits for.

#include <atomic>

#include <sys/stat.h>

#include "tests/server/app/program.hpp"
#include "tools/harness/http/mock_http_server.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

class Delivery : public Program {
 protected:
  void serve_and_post(const Words& flags = {}) {
    serve(trial + flags + Words{"--result-url", receiver.url("/results?from=7")});
  }

  std::size_t posts_of(const std::string& match) {
    return std::ranges::count(receiver.requests(), match, [](const HttpRequest& post) {
      return Json::parse(post.body).at("match").get<std::string>();
    });
  }

  void await_acknowledgements() {
    until([&] { return backend->metric("results_unposted") == 0; });
  }

  /// Returns how many results it left unposted.
  int await_exit() {
    until([&] { return process->wait(0ms); });
    EXPECT_EQ(process->wait(), 0) << process->errors();
    return logged("stopped").at("unposted");
  }

  /// Sends SIGTERM in the middle of a match, and then finishes that. Returns its id.
  std::string finish_while_draining() {
    const auto [match, player] = begin_match("last");
    process->signal(SIGTERM);
    logged("draining");
    finish_match(player);
    player.leave();
    return match;
  }

  /// By OpenSSL, which shares no code with the server's signer.
  std::string signature_of(const std::string& body) {
    Process hmac({"openssl", "dgst", "-sha256", "-r", "-hmac", *http_secret(backend_key),
                  save("body", body)});
    EXPECT_EQ(hmac.wait(), 0) << hmac.errors();
    return "sha256=" + hmac.output().substr(0, 64);
  }

  /// Far longer than a test's patience, so a server that exits has not merely run out of time.
  const Words unhurried{"--drain-time", "3600", "--delivery-time", "3600"};
  std::atomic<int> status = 204;
  MockHttpServer receiver{[this](const HttpRequest& post) {
    const bool is_unwanted = Json::parse(post.body).at("room") == "unwanted";
    return HttpResponse{.status = is_unwanted ? 500 : status.load()};
  }};
};

TEST_F(Delivery, APostIsTheResultSignedWithTheSecret) {
  serve_and_post();
  const auto [match, player] = begin_match("final");
  finish_match(player);
  until([&] { return !receiver.requests().empty(); });
  const HttpRequest post = receiver.requests().front();
  EXPECT_EQ(post.method + ' ' + post.target, "POST /results?from=7");
  EXPECT_EQ(post.header("Content-Type"), "application/json");
  EXPECT_EQ(post.header("Backstep-Signature"), signature_of(post.body));
  EXPECT_EQ(post.body, backend->get("/results/" + match).body);
  EXPECT_EQ(Json::parse(post.body).at("hash"), hash_text(player.confirmed_hash()));
}

TEST_F(Delivery, APostIsRepeatedThroughErrorsAndRestartsUntilItIsAcknowledged) {
  status = 500;
  serve_and_post();
  const std::string match = backend->stop_a_match("first");
  until([&] { return posts_of(match) >= 3; });
  EXPECT_EQ(logged("result_post_failed").at("error"), "the backend answered 500");
  kill_server();

  serve_and_post(unhurried);
  logged("result_post_failed");
  status = 200;
  await_acknowledgements();
  process->signal(SIGTERM);
  EXPECT_EQ(await_exit(), 0);
  const std::vector<HttpRequest> posts = receiver.requests();
  for (const HttpRequest& post : posts) EXPECT_EQ(post.body, posts.front().body);

  // Posts go in order, so the first would be repeated before the second arrived.
  serve_and_post();
  const std::string second = backend->stop_a_match("second");
  until([&] { return posts_of(second) > 0; });
  EXPECT_EQ(posts_of(match), posts.size());
}

TEST_F(Delivery, APostGoesOverHttpsOnlyToABackendThatIsTrusted) {
  const std::string key = folder / "key.pem";
  const std::string certificate = folder / "certificate.pem";
  Process maker({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                 "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate});
  ASSERT_EQ(maker.wait(), 0) << maker.errors();
  // It prints what it receives, and sends what is written to the pipe.
  const std::string pipe = folder / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  Process tls({"sh", "-c", R"(exec "$@" <>"$0")", pipe, "openssl", "s_server", "-accept",
               "127.0.0.1:0", "-key", key, "-cert", certificate});
  const std::string listening = tls.await_line("ACCEPT").value();
  const Words flags =
      trial + Words{"--result-url", "https://127.0.0.1" + listening.substr(listening.rfind(':'))};

  serve(flags);
  const std::string match = backend->stop_a_match("final");
  logged("result_post_failed");
  EXPECT_EQ(tls.lines(match), Words{});
  kill_server();

  serve(flags, {"CURL_CA_BUNDLE=" + certificate});
  const std::string body = backend->get("/results/" + match).body;
  until([&] { return tls.output().find(body) != std::string::npos; });
  std::ofstream(pipe) << "HTTP/1.1 204 No Content\r\n\r\n";
  await_acknowledgements();
  EXPECT_FALSE(tls.lines("Backstep-Signature: " + signature_of(body)).empty()) << tls.output();
}

TEST_F(Delivery, ADrainingServerPostsItsLastMatchBeforeItExits) {
  status = 500;
  serve_and_post(unhurried);
  const std::string match = finish_while_draining();
  until([&] { return posts_of(match) >= 5; });  // Longer than its rooms take to close.
  status = 200;
  EXPECT_EQ(await_exit(), 0);
}

TEST_F(Delivery, ADrainingServerWaitsForABackendThatPolls) {
  serve(trial + unhurried);
  const std::string cursor = backend->page().at("next");
  const std::string match = finish_while_draining();
  until([&] { return backend->rooms().empty(); });
  ASSERT_EQ(process->wait(1s), std::nullopt);
  EXPECT_EQ(matches_in(backend->page(cursor).at("results")), Words{match});
  await_exit();
}

TEST_F(Delivery, ADrainingServerDoesNotWaitForABackendThatNeverPolled) {
  serve(trial + unhurried);
  finish_while_draining();
  await_exit();
}

TEST_F(Delivery, ADrainingServerGivesUpAfterTheDeliveryTimeAndKeepsTheResult) {
  status = 500;
  serve_and_post({"--drain-time", "3600", "--delivery-time", "0.2"});
  backend->page();
  const std::string match = finish_while_draining();
  EXPECT_EQ(await_exit(), 1);

  status = 200;
  const std::size_t failed = posts_of(match);
  serve_and_post();
  until([&] { return posts_of(match) > failed; });
  await_acknowledgements();
}

TEST_F(Delivery, OnlyResultsWhosePostsWereAcknowledgedAreDeleted) {
  serve_and_post({"--delivery-time", "0"});
  const std::string unwanted = backend->stop_a_match("unwanted");
  const std::string taken = backend->stop_a_match("taken");
  until([&] { return posts_of(taken) > 0 && backend->metric("results_unposted") == 1; });
  backend->page(backend->page().at("next"));  // A cursor does not stand in for a post.
  process->signal(SIGTERM);
  EXPECT_EQ(await_exit(), 1);
  await_next_second();

  serve_and_post({"--keep-results", "0.000001"});
  EXPECT_EQ(logged("results_deleted").at("count"), 1);
  EXPECT_EQ(backend->get("/results/" + taken).status, 404);
  EXPECT_EQ(backend->get("/results/" + unwanted).status, 200);
}

}  // namespace
}  // namespace backstep::testing
