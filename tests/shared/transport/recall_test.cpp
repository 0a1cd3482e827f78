#include <gtest/gtest.h>

#include "tools/harness/wire.hpp"

namespace backstep::test {
namespace {

/// A client that has sent its response, and the admission that this gave.
struct Recall : ::testing::Test {
  Recall() {
    while (!admission) {
      Recorder up;
      dialer.flush(now += 100ms, up);
      Recorder down;
      admission = acceptor.receive(client_address, up.sent.at(0).bytes, today, down);
      for (auto& [to, bytes] : down.sent) dialer.receive(server_address, bytes, now);
    }
  }

  /// Makes the server's end after so many recalls, and returns its first datagram.
  Buffer make_server_end(std::uint64_t recalls) {
    admission->recalls = recalls;
    server.emplace(*admission, make_connection_id(2, static_cast<std::uint32_t>(recalls)), now);
    Recorder down;
    server->flush(now, down);
    return down.sent.at(0).bytes;
  }

  Connection connect() {
    Buffer welcome = make_server_end(0);
    return dialer.receive(server_address, welcome, now).value();
  }

  [[nodiscard]] bool is_heard(Connection& client) {
    Recorder up;
    client.send_unreliable(Buffer{1}, now, up);
    Buffer& datagram = up.sent.at(0).bytes;
    return peek_connection_id(datagram) == server->id() &&
           !server->receive(client_address, datagram, now).dropped;
  }

  Instant now{1h};
  SeededEntropy entropy{1};
  Acceptor acceptor{usual_config(), entropy};
  Dialer dialer{*parse_token(*mint_token(usual_grant(), development_key, entropy)),
                {server_address},
                entropy,
                now};
  std::optional<Admission> admission;
  std::optional<Connection> server;
};

TEST_F(Recall, GivesANewConnectionWithNewKeysInOneDatagram) {
  Connection old = connect();
  Connection recalled = old.follow_recall(make_server_end(1), now).value();
  EXPECT_TRUE(is_heard(recalled));
  Recorder up;
  old.send_unreliable(Buffer{1}, now, up);
  EXPECT_TRUE(server->receive(client_address, up.sent.at(0).bytes, now).dropped);
}

TEST_F(Recall, MayBeMissedButNeverReplayed) {
  const Connection old = connect();
  const Buffer first = make_server_end(1);
  const Buffer second = make_server_end(2);
  Connection recalled = old.follow_recall(second, now).value();
  EXPECT_FALSE(recalled.follow_recall(first, now));
  EXPECT_FALSE(recalled.follow_recall(second, now));
  EXPECT_TRUE(is_heard(recalled));
  EXPECT_TRUE(recalled.follow_recall(make_server_end(3), now));
}

TEST_F(Recall, CannotBeAltered) {
  const Connection old = connect();
  const Buffer genuine = make_server_end(1);
  for (std::size_t i = 0; i < genuine.size(); ++i) {
    Buffer altered = genuine;
    altered[i] ^= 0x10;
    EXPECT_FALSE(old.follow_recall(altered, now)) << i;
    EXPECT_FALSE(old.follow_recall(Bytes(genuine).first(i), now)) << i;
  }
}

TEST_F(Recall, ReachesAClientThatWasNeverWelcomed) {
  Buffer recall = make_server_end(1);
  Connection client = dialer.receive(server_address, recall, now).value();
  EXPECT_TRUE(is_heard(client));
}

}  // namespace
}  // namespace backstep::test
