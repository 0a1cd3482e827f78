// Replays and desync reports on their way to a bucket.

#include <atomic>
#include <sstream>

#include "tests/server/app/program.hpp"
#include "tools/harness/http/mock_http_server.hpp"
#include "tools/harness/process_tree.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

class Uploads : public Program {
 protected:
  void serve_and_upload(const Words& flags = {}) {
    serve(trial + flags + Words{"--upload-url", bucket.url("/bucket/eu/")},
          {"AWS_ACCESS_KEY_ID=the-id", "AWS_SECRET_ACCESS_KEY=the/secret",
           "AWS_SESSION_TOKEN=the-session", "AWS_REGION=eu-north-1"});
  }

  std::size_t puts_of(const std::string& match) {
    return std::ranges::count(bucket.requests(), "/bucket/eu/replays/" + match + ".replay",
                              &HttpRequest::target);
  }

  [[nodiscard]] std::string replay_of(const std::string& match) const {
    return folder / ("data/replays/" + match + ".replay");
  }

  /// By OpenSSL, which shares no code with the server.
  static std::string sha256_of(const std::string& file) {
    Process digest({"openssl", "dgst", "-sha256", "-r", file});
    EXPECT_EQ(digest.wait(), 0) << digest.errors();
    return digest.output().substr(0, 64);
  }

  std::atomic<int> status = 200;
  MockHttpServer bucket{[this](const HttpRequest& put) {
    return HttpResponse{status, "<Error><Code>SlowDown</Code>" +
                                    std::string(put.header("x-amz-security-token").value_or("")) +
                                    "</Error>"};
  }};
};

TEST_F(Uploads, AWholeReplayIsPutWhereItsResultAndItsLogLineSay) {
  serve_and_upload();
  const auto [match, player] = begin_match("final");
  finish_match(player);
  const std::string url = bucket.url("/bucket/eu/replays/" + match + ".replay");
  EXPECT_EQ(logged("file_uploaded").at("url"), url);
  EXPECT_EQ(logged("match_ended").at("replay_url"), url);
  EXPECT_EQ(backend->results().at(0).at("replay_url"), url);

  ASSERT_EQ(bucket.requests().size(), 1);
  const HttpRequest put = bucket.requests().front();
  EXPECT_EQ(put.method, "PUT");
  EXPECT_EQ(verified(save("copy", put.body)).end()->reason, EndReason::finished);
  EXPECT_EQ(put.header("x-amz-content-sha256"), sha256_of(replay_of(match)));
  const std::string authorization(put.header("Authorization").value_or(""));
  EXPECT_TRUE(authorization.starts_with("AWS4-HMAC-SHA256 Credential=the-id/")) << authorization;
  EXPECT_NE(authorization.find("/eu-north-1/s3/"), std::string::npos);
  const std::size_t list = authorization.find('=', authorization.find("SignedHeaders")) + 1;
  std::istringstream names(authorization.substr(list, authorization.find(',', list) - list));
  for (std::string name; std::getline(names, name, ';');)
    EXPECT_TRUE(put.header(name)) << name << " is signed, but not sent";
}

TEST_F(Uploads, ADesyncReportIsPutWhereItsLogLineSays) {
  serve_and_upload();
  const auto [match, player] = begin_match("room");
  player.corrupt(player.confirmed_tick() + 5, 1);
  const Json desync = logged("desync");
  EXPECT_EQ(logged("file_uploaded").at("url"), desync.at("report_url"));
  EXPECT_EQ(bucket.requests().at(0).body, read_file(desync.at("report").get<std::string>()));
}

TEST_F(Uploads, AreTriedAgainThroughErrorsAndRestartsAndKeptUntilTheyAreTaken) {
  status = 503;
  serve_and_upload();
  const std::string match = backend->stop_a_match("first");
  until([&] { return puts_of(match) >= 2; });
  EXPECT_EQ(logged("upload_failed").at("error"), "the bucket answered 503, SlowDown");
  EXPECT_EQ(backend->metric("uploads_pending"), 1);
  const int worker = children_of(process->id()).at(0);
  const std::string told =
      process->output() + read_file("/proc/" + std::to_string(worker) + "/environ");
  EXPECT_EQ(told.find("the/secret"), std::string::npos);
  EXPECT_EQ(told.find("the-session"), std::string::npos);
  kill_server();

  std::filesystem::last_write_time(replay_of(match),
                                   std::filesystem::file_time_type::clock::now() - 72h);
  serve_and_upload({"--keep-replays", "1", "--delivery-time", "3600"});
  logged("upload_failed");
  process->signal(SIGTERM);
  logged("draining");
  status = 200;
  EXPECT_EQ(process->wait(), 0);
  EXPECT_EQ(logged("stopped").at("uploads_pending"), 0);
  const std::size_t puts = puts_of(match);

  // They go in order, so the first would be repeated before the second arrived.
  serve_and_upload();
  const std::string second = backend->stop_a_match("second");
  until([&] { return puts_of(second) > 0; });
  EXPECT_EQ(puts_of(match), puts);
  kill_server();
  serve_and_upload({"--keep-replays", "1"});
  EXPECT_FALSE(std::filesystem::exists(replay_of(match)));
}

TEST_F(Uploads, CredentialsInTheUrlAreUsedAndNeverShown) {
  const std::string place = "127.0.0.1:" + std::to_string(bucket.port()) + "/bucket";
  serve(trial + Words{"--upload-url", "http://the-id:the%2Fsecret@" + place});
  const std::string match = backend->stop_a_match("room");
  EXPECT_EQ(logged("file_uploaded").at("url"), "http://" + place + "/replays/" + match + ".replay");
  EXPECT_NE(bucket.requests().at(0).header("Authorization")->find("Credential=the-id/"),
            std::string::npos);
  EXPECT_EQ((process->output() + backend->results().dump()).find("secret"), std::string::npos);
}

TEST_F(Uploads, AServerDoesNotStartWithAUrlThatCannotWork) {
  const auto with = [&](const std::string& url) {
    return server_command(trial + Words{"--upload-url", url});
  };
  expect_refusal(with("s3://bucket"), "--upload-url: expected an http:// or https:// URL");
  expect_refusal(with(bucket.url("/bucket?signature=1")), "without a query");
  expect_refusal(with(bucket.url("/bucket")), "AWS_SECRET_ACCESS_KEY", {"AWS_ACCESS_KEY_ID=id"});
}

}  // namespace
}  // namespace backstep::testing
