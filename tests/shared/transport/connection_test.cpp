#include <random>

#include <gtest/gtest.h>

#include "base/byte_io.hpp"
#include "tools/harness/wire.hpp"

namespace backstep::test {
namespace {

constexpr std::size_t kib = 1024;
constexpr Impairment outage{.loss = 1};

Buffer noise(std::size_t size, std::uint64_t seed = 0) {
  Buffer bytes(size);
  SeededEntropy{seed}.fill(bytes);
  return bytes;
}

double milliseconds(Duration time) {
  return std::chrono::duration<double, std::milli>{time}.count();
}

double percentile(std::vector<double> values, std::size_t percent) {
  std::ranges::sort(values);
  return values.at((values.size() - 1) * percent / 100);
}

struct Connected : testing::Test, Wire {
  Connected() {
    connect();
    run(200ms);
  }

  /// An unreliable datagram that has not been sent anywhere.
  Buffer held_back(End& end, const Buffer& payload = {1, 2, 3}) {
    Recorder recorder;
    end->send_unreliable(payload, now, recorder);
    return recorder.sent.at(0).bytes;
  }

  std::optional<DropReason> deliver(Buffer datagram, const Address& from = client_address) {
    return server->receive(from, datagram, now).dropped;
  }
};

TEST_F(Connected, ATickDatagramHasASmallFixedOverhead) {
  Buffer up = held_back(client);
  EXPECT_EQ(up.size(), 1 + 4 + 2 + 3 + 16);
  EXPECT_EQ(held_back(server).size(), 1 + 2 + 3 + 16);
  EXPECT_EQ(peek_connection_id(up), connection_id);
  EXPECT_EQ((up[connection_id_offset] | up[connection_id_offset + 1] << 8) % worker_numbers,
            worker_of(connection_id));
  EXPECT_TRUE(
      std::ranges::equal(server->receive(client_address, up, now).unreliable, Buffer{1, 2, 3}));
  EXPECT_LE(held_back(client, noise(max_unreliable_size)).size(), max_datagram_size);
}

TEST_F(Connected, DropsGarbageAndAlteredDatagramsWithoutHarm) {
  const Buffer genuine = held_back(client);
  for (std::size_t bit = 0; bit < 8 * genuine.size(); ++bit) {
    Buffer altered = genuine;
    altered[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
    EXPECT_TRUE(deliver(altered));
  }
  for (std::size_t size = 0; size < genuine.size(); ++size) {
    EXPECT_EQ(deliver({genuine.data(), genuine.data() + size}),
              size < 23 ? DropReason::malformed : DropReason::forged);
  }
  for (std::size_t size = 0; size < 1500; ++size) EXPECT_TRUE(deliver(noise(size, size)));
  EXPECT_TRUE(deliver(held_back(server)));
  EXPECT_FALSE(deliver(genuine));
  EXPECT_EQ(deliver(genuine), DropReason::replayed);
}

TEST_F(Connected, AcceptsStragglersOnlyWithinTheReplayWindow) {
  std::vector<Buffer> datagrams(257);
  for (Buffer& datagram : datagrams) datagram = held_back(client);
  for (std::size_t i = 256; i > 0; --i) EXPECT_FALSE(deliver(datagrams[i]));
  for (const Buffer& datagram : datagrams) EXPECT_EQ(deliver(datagram), DropReason::replayed);
}

TEST_F(Connected, SequenceNumbersSurviveWrapsAndStayNarrow) {
  const Buffer first = held_back(client);
  EXPECT_FALSE(deliver(first));
  std::size_t sent = 0;
  std::size_t received = 0;
  server.on_unreliable = [&](Bytes) { ++received; };
  client.largest = 0;
  on_frame = [&] {
    for (int i = 0; i < 100 && sent < 70'000; ++i, ++sent) {
      client.send_unreliable(Buffer(40));
      ASSERT_TRUE(deliver(first));
    }
  };
  run(12s);
  EXPECT_EQ(received, 70'000);
  EXPECT_EQ(client.largest, 40 + 23);
}

TEST_F(Connected, TheFirstDatagramAfterAVeryLongOutageIsUnderstood) {
  for (int i = 0; i < 70'000; ++i) held_back(client);
  EXPECT_FALSE(deliver(held_back(client)));
  run(2s);
  EXPECT_EQ(held_back(client).size(), 26);
}

TEST_F(Connected, FollowsAClientThatMoves) {
  on_frame = [&] { client.send_unreliable(Buffer(8)); };
  server->send(Lane::bulk, noise(300 * kib));
  run(50ms);
  client_at = other_address;
  EXPECT_TRUE(run_until([&] { return server->address() == other_address; }, 120ms));
  ASSERT_TRUE(run_until([&] { return !client.messages.empty(); }, 2s));
  EXPECT_EQ(client.messages[0], noise(300 * kib));
}

TEST_F(Connected, AnUnprovedAddressGetsNoMoreThanItSent) {
  server->send(Lane::bulk, noise(300 * kib));
  Recorder recorder;
  std::size_t bytes_in = 0;
  for (int i = 0; i < 100; ++i, now += frame) {
    const Buffer datagram = held_back(client);
    bytes_in += datagram.size();
    deliver(datagram, other_address);
    server->send_unreliable(Buffer(100), now, recorder);
    server->flush(now, recorder);
  }
  std::size_t bytes_out = 0;
  for (const auto& [to, bytes] : recorder.sent) bytes_out += to == other_address ? bytes.size() : 0;
  EXPECT_GT(bytes_out, 0);
  EXPECT_LE(bytes_out, bytes_in);
  EXPECT_EQ(server->address(), client_address);
}

TEST_F(Connected, AnOldDatagramFromElsewhereMovesNothing) {
  const Buffer older = held_back(client, Buffer(500));
  deliver(held_back(client));
  EXPECT_FALSE(deliver(older, other_address));
  Recorder recorder;
  server->send_unreliable(Buffer(1), now, recorder);
  server->flush(now, recorder);
  for (const auto& sent : recorder.sent) EXPECT_EQ(sent.to, client_address);
}

TEST_F(Connected, IdlesOnAFewDatagramsASecondAndTimesOutInSilence) {
  const std::uint64_t before = server->traffic().datagrams_sent;
  run(30s);
  EXPECT_NEAR(static_cast<double>(server->traffic().datagrams_sent - before) / 30, 4.5, 1);
  client.link.set(outage);
  server.link.set(outage);
  run(9500ms);
  EXPECT_FALSE(server->closed() || client->closed());
  run(600ms);
  EXPECT_EQ(server->closed().value().error.code, ErrorCode::timed_out);
  EXPECT_EQ(client->closed().value().error.code, ErrorCode::timed_out);
  EXPECT_EQ(client->closed().value().kind, CloseReason::Kind::interrupted);
  EXPECT_EQ(server->deadline(), never);
}

TEST_F(Connected, ALongCloseMessageIsCutBetweenCharacters) {
  std::string message;
  for (int i = 0; i < 1000; ++i) message += "\xe2\x82\xac";
  client->close(CloseReason::orderly(message), now, client);
  EXPECT_FALSE(client->send(Lane::control, Buffer{1}));
  run(100ms);
  EXPECT_EQ(server->closed().value().error.message, message.substr(0, 1023));
  EXPECT_EQ(server->closed().value().kind, CloseReason::Kind::orderly);
}

TEST_F(Connected, AMismatchFitsBehindTheLongestCloseMessage) {
  const Mismatch mismatch{Mismatch::Kind::version, Mismatch::Side::server, UINT32_MAX, 3};
  client->close(CloseReason::incompatible(mismatch, std::string(2000, 'a')), now, client);
  EXPECT_FALSE(client->send(Lane::control, Buffer{1}));
  run(100ms);
  ASSERT_TRUE(server->closed().value().mismatch);
  EXPECT_EQ(*server->closed()->mismatch, mismatch);
}

TEST_F(Connected, AMismatchOfAnUnknownKindLeavesItsMessage) {
  client->close(CloseReason::incompatible({.kind = Mismatch::Kind{9}}, "novel"), now, client);
  EXPECT_FALSE(client->send(Lane::control, Buffer{1}));
  run(100ms);
  EXPECT_EQ(server->closed().value().error.message, "novel");
  EXPECT_FALSE(server->closed()->mismatch);
}

TEST_F(Connected, AnUnaskedUploadClosesBothEnds) {
  client->send(Lane::bulk, Buffer{1});
  run(100ms);
  EXPECT_EQ(server->closed().value().error.code, ErrorCode::limit_exceeded);
  EXPECT_EQ(client->closed().value().error.code, ErrorCode::limit_exceeded);
}

TEST_F(Connected, AReceiveLimitIsExact) {
  server->set_receive_limit(Lane::bulk, 5000);
  client->send(Lane::bulk, noise(5000));
  client->send(Lane::bulk, noise(5001));
  run(200ms);
  EXPECT_EQ(server.messages, std::vector<Buffer>{noise(5000)});
  EXPECT_TRUE(server->closed());
}

TEST_F(Connected, AReaderThatStopsMakesTheSenderWait) {
  EXPECT_FALSE(client->send(Lane::control, Buffer(max_control_message_size + 1)));
  EXPECT_FALSE(client->send(Lane::bulk, Buffer(max_bulk_message_size + 1)));
  server.reads = false;
  std::size_t sent = 0;
  on_frame = [&] { sent += client->send(Lane::control, Buffer(100 * kib)); };
  run(5s);
  EXPECT_LE(sent, 22);
  on_frame = nullptr;
  server.reads = true;
  EXPECT_TRUE(run_until([&] { return server.messages.size() == sent; }, 10s));
}

TEST(Connection, SurvivesAnyFramesFromAnAuthenticPeer) {
  std::mt19937_64 random{1};
  int violations = 0;
  for (int round = 0; round < 3000; ++round) {
    Connection server{Admission{.address = client_address, .timeout = 10s}, connection_id,
                      Instant{}};
    server.send(Lane::bulk, Buffer(5000));
    transport::PacketProtection peer{transport::Side::client, {}};
    Recorder recorder;
    for (Instant now{}; !server.closed() && now < Instant{100ms}; now += 10ms) {
      server.flush(now, recorder);
      transport::PacketProtection::Draft draft{};
      const std::size_t size = random() % 24;
      for (std::uint8_t& byte : draft.payload().first(size)) {
        byte = static_cast<std::uint8_t>(random() % std::array{1, 3, 10, 256}[random() % 4]);
      }
      draft.payload()[0] = static_cast<std::uint8_t>(random() % 10);
      const Bytes encrypted = peer.protect(draft, size, DatagramKind::frames, connection_id);
      Buffer datagram{encrypted.begin(), encrypted.end()};
      if (server.receive(client_address, datagram, now).dropped == DropReason::violation) {
        ++violations;
        ASSERT_TRUE(server.closed());
      }
    }
  }
  EXPECT_GT(violations, 1000);
}

TEST(Connection, MeasuresRoundTripAndLossDespiteReordering) {
  for (const double loss : {0.0, 0.1}) {
    Wire wire{{.delay = 100ms, .jitter = 40ms, .loss = loss, .duplication = 0.1}};
    wire.on_frame = [&] {
      for (int i = 0; i < 4; ++i) wire.client.send_unreliable(Buffer{1});
    };
    wire.run(30s);
    EXPECT_NEAR(wire.server->loss(), loss, loss / 3);
    EXPECT_NEAR(milliseconds(wire.server->round_trip()), 208, 30);
  }
}

/// Messages on one lane of one end. Each starts with its lane, unless it is an empty control one.
void send_some(Wire::End& end, std::array<std::vector<Buffer>, 2>& sent, std::mt19937_64& random) {
  const auto lane = static_cast<std::uint8_t>(random() % 2);
  const std::array<std::size_t, 6> sizes{0, random() % 50, 1143, 1144, 2288, random() % 30'000};
  Buffer message = noise(sizes[random() % sizes.size()] + lane, random());
  if (!message.empty()) message[0] = lane;
  if (end->send(Lane{lane}, message)) sent[lane].push_back(message);
}

TEST(Reliable, EveryMessageArrivesOnceAndInOrderWhateverTheLinkDoes) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random{seed};
    const auto up_to = [&](double most) { return most * static_cast<double>(random() % 5) / 4; };
    const auto any_link = [&] {
      return Impairment{.delay = 1ms * (random() % 200),
                        .jitter = 1ms * (random() % 60),
                        .loss = up_to(0.3),
                        .burst_loss = up_to(0.02),
                        .duplication = up_to(0.2),
                        .bits_per_second = static_cast<std::int64_t>(up_to(2e6)),
                        .queue_bytes = 4000 + random() % 60'000};
    };
    Wire wire{any_link(), seed};
    ASSERT_TRUE(wire.connect());
    wire.server->set_receive_limit(Lane::bulk, max_bulk_message_size);

    const std::array ends{&wire.client, &wire.server};
    std::array<std::array<std::vector<Buffer>, 2>, 2> sent;
    for (int step = 0; step < 100; ++step) {
      const std::size_t end = random() % 2;
      send_some(*ends[end], sent[end], random);
      if (random() % 20 == 0) ends[end]->link.set(random() % 4 ? any_link() : outage);
      if (random() % 50 == 0) ++wire.client_at.port;
      wire.run(1ms * (random() % 60));
    }
    for (Wire::End* end : ends) {
      // A burst is counted in datagrams, so on a quiet link a long one would outlast the timeout.
      Impairment last = any_link();
      last.burst_length = 2;
      end->link.set(last);
    }
    wire.run(60s);

    for (std::size_t end = 0; end < 2; ++end) {
      std::array<std::vector<Buffer>, 2> received;
      for (const Buffer& message : ends[1 - end]->messages)
        received.at(message.empty() ? 0 : message[0]).push_back(message);
      EXPECT_TRUE(received == sent[end]);
      EXPECT_EQ((*ends[end])->unacknowledged_bytes(Lane::bulk), 0);
      EXPECT_LE(ends[end]->largest, max_datagram_size);
    }
  }
}

TEST(Reliable, ACommandSeldomWaitsForARoundTripOrForBulk) {
  Wire wire{links::bad};
  ASSERT_TRUE(wire.connect());
  wire.server->send(Lane::bulk, Buffer(max_bulk_message_size));
  std::vector<double> waits;
  for (int i = 0; i < 200; ++i) {
    const Instant start = wire.now;
    wire.server->send(Lane::control, Buffer{1});
    wire.client.messages.clear();
    ASSERT_TRUE(wire.run_until(
        [&] { return std::ranges::count(wire.client.messages, Buffer{1}) > 0; }, 2s));
    waits.push_back(milliseconds(wire.now - start));
  }
  EXPECT_LT(percentile(waits, 99), 170);
}

struct Transfer {
  double milliseconds = 0;
  double bytes_per_byte = 0;  ///< What was sent, for each byte of the message.
};

Transfer transfer(Wire& wire, Wire::End& from, Wire::End& to, std::size_t size) {
  const auto message = std::make_shared<const Buffer>(noise(size));
  const Instant start = wire.now;
  to->set_receive_limit(Lane::bulk, size);
  from->send(Lane::bulk, message);
  EXPECT_TRUE(wire.run_until([&] { return !to.messages.empty(); }, 300s) &&
              to.messages[0] == *message);
  return {milliseconds(wire.now - start),
          static_cast<double>(from->traffic().bytes_sent) / static_cast<double>(size)};
}

/// Download times from fresh connections. `--gtest_output=json` shows the figures.
std::vector<double> download_times(const Impairment& link, std::size_t size, std::uint64_t seeds) {
  std::vector<double> times;
  std::vector<double> costs;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Wire wire{link, seed};
    wire.connect();
    const Transfer done = transfer(wire, wire.server, wire.client, size);
    times.push_back(done.milliseconds);
    costs.push_back(done.bytes_per_byte);
  }
  for (const std::size_t percent : {50, 95, 100}) {
    testing::Test::RecordProperty("p" + std::to_string(percent) + "_ms",
                                  static_cast<int>(percentile(times, percent)));
  }
  testing::Test::RecordProperty("bytes_per_byte", std::to_string(percentile(costs, 50)));
  EXPECT_LT(percentile(costs, 50), 1.15 / (1 - link.loss));
  return times;
}

TEST(Bulk, ASmallSnapshotCrossesTheTypicalLinkInAThirdOfASecond) {
  EXPECT_LE(percentile(download_times(links::typical, 64 * kib, 200), 95), 350);
}

TEST(Bulk, HalfAMegabyteCrossesTheTypicalLinkInTwoSeconds) {
  EXPECT_LE(percentile(download_times(links::typical, 530 * kib, 30), 100), 2000);
}

TEST(Bulk, HalfAMegabyteCrossesTheBadLink) {
  EXPECT_LE(percentile(download_times(links::bad, 530 * kib, 30), 100), 5000);
}

TEST(Bulk, HalfAMegabyteCrossesTheAwfulLink) {
  EXPECT_LE(percentile(download_times(links::awful, 530 * kib, 30), 100), 10'000);
}

TEST(Bulk, TheLargestStateCrossesTheTypicalLink) {
  EXPECT_LE(download_times(links::typical, 16 * kib * kib, 1)[0], 10'000);
}

TEST(Bulk, TheLargestStateCrossesTheAwfulLink) {
  EXPECT_LE(download_times(links::awful, 16 * kib * kib, 1)[0], 60'000);
}

/// Moves 1 MiB through 1 Mbit/s beside a stream of ticks, with far more queue than is good.
void expect_a_full_link_with_a_short_queue(bool uploads, std::uint64_t seed) {
  Impairment narrow = links::typical;
  narrow.bits_per_second = 1'000'000;
  narrow.queue_bytes = 256 * kib;
  Wire wire{narrow, seed};
  ASSERT_TRUE(wire.connect());
  Wire::End& from = uploads ? wire.client : wire.server;
  Wire::End& to = uploads ? wire.server : wire.client;
  std::vector<double> added;
  wire.on_frame = [&] {
    from.send_unreliable(std::bit_cast<std::array<std::uint8_t, 8>>(wire.now));
  };
  to.on_unreliable = [&](Bytes payload) {
    const Instant sent{Duration{ByteReader{payload}.get<std::int64_t>()}};
    added.push_back(milliseconds(to.last_arrival - sent - narrow.delay));
  };

  const double used = 8 * kib * kib / transfer(wire, from, to, kib * kib).milliseconds / 1000;
  testing::Test::RecordProperty("capacity_used", std::to_string(used));
  for (const std::size_t percent : {50, 90, 100}) {
    testing::Test::RecordProperty("p" + std::to_string(percent) + "_added_ms",
                                  static_cast<int>(percentile(added, percent)));
  }
  EXPECT_GT(used, 0.8);
  EXPECT_LT(percentile(added, 50), 40);
  EXPECT_LT(percentile(added, 90), 60);
}

TEST(Bulk, FillsANarrowDownlinkAndKeepsItsQueueShort) {
  for (std::uint64_t seed = 0; seed < 30; ++seed)
    expect_a_full_link_with_a_short_queue(false, seed);
}

TEST(Bulk, FillsANarrowUplinkAndKeepsItsQueueShort) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) expect_a_full_link_with_a_short_queue(true, seed);
}

TEST(Bulk, LosesLittleMoreThanAnOutageLasts) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Wire wire{links::typical, seed};
    ASSERT_TRUE(wire.connect());
    const Instant cut = wire.now + 400ms;
    wire.on_frame = [&] {
      const bool is_out = wire.now >= cut && wire.now < cut + 1s;
      for (Wire::End* end : {&wire.client, &wire.server}) {
        end->link.set(is_out ? outage : links::typical);
      }
    };
    EXPECT_LT(transfer(wire, wire.server, wire.client, 4 * kib * kib).milliseconds, 3500);
  }
}

TEST(Bulk, RecoversWhenThePathGetsLonger) {
  Wire wire{links::good};
  wire.run(2s);
  wire.client.link.set(links::bad);
  wire.server.link.set(links::bad);
  EXPECT_LT(transfer(wire, wire.server, wire.client, 2 * kib * kib).milliseconds, 10'000);
}

std::vector<Instant> arrivals(const Impairment& impairment, std::uint64_t seed,
                              int count = 10'000) {
  ImpairedLink link{impairment, seed};
  for (int i = 0; i < count; ++i) link.push(client_address, Buffer(97), Instant{});
  std::vector<Instant> times;
  for (; link.deadline() != never; link.pop(times.back())) {
    times.push_back(link.deadline());
    EXPECT_FALSE(link.pop(times.back() - 1ns));
  }
  return times;
}

TEST(ImpairedLink, DoesWhatItsSettingsSay) {
  const auto count = [](const Impairment& link) {
    return static_cast<double>(arrivals(link, 1).size());
  };
  EXPECT_NEAR(count(links::awful), 8000, 150);
  EXPECT_NEAR(count({.duplication = 0.3}), 13'000, 150);
  EXPECT_NEAR(count({.burst_loss = 0.02, .burst_length = 10}), 8300, 500);
  EXPECT_NEAR(milliseconds(arrivals(links::awful, 1).front() - Instant{}), 180.1, 0.1);
  EXPECT_NEAR(milliseconds(arrivals(links::awful, 1).back() - Instant{}), 219.9, 0.1);
  EXPECT_EQ(arrivals({.bits_per_second = 1'000'000, .queue_bytes = 250}, 1),
            (std::vector{Instant{1ms}, Instant{2ms}, Instant{3ms}}));
  EXPECT_EQ(links::named("bad"), links::bad);
}

TEST(ImpairedLink, IsBoundedAndRepeatsItself) {
  EXPECT_EQ(arrivals({}, 1, 20'000).size(), ImpairedLink::max_in_transit);
  EXPECT_EQ(arrivals(links::bad, 1), arrivals(links::bad, 1));
  EXPECT_NE(arrivals(links::bad, 1), arrivals(links::bad, 2));
}

}  // namespace
}  // namespace backstep::test
