#include <fstream>
#include <numeric>

#include <gtest/gtest.h>

#include "tools/harness/wire.hpp"

namespace backstep::test {
namespace {

TEST(Address, ReadsWhatItWrites) {
  for (const char* text : {"127.0.0.1:7777", "0.0.0.0:0", "[::1]:65535", "[2001:db8::1:2]:80"}) {
    EXPECT_EQ(to_string(Address::parse(text).value()), text);
  }
  EXPECT_EQ(Address::parse("[::ffff:192.0.2.1]:7777"), server_address);
}

TEST(Address, RefusesAnythingElse) {
  for (const char* text :
       {"", ":", "1.2.3.4", "1.2.3.4:", "1.2.3:4", "1.2.3.4:65536", "1.2.3.4:-1", "1.2.3.4:7 ",
        "::1:7777", "[::1]", "[1.2.3.4]:7", "[]:7", "localhost:7"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

TEST(Address, KnowsLoopback) {
  EXPECT_TRUE(Address::parse("127.8.0.1:1")->is_loopback());
  EXPECT_TRUE(Address::parse("[::1]:1")->is_loopback());
  EXPECT_FALSE(Address::parse("0.0.0.0:1")->is_loopback());
  EXPECT_FALSE(Address::parse("[2001:db8::7f00:1]:1")->is_loopback());
}

TEST(Key, IsReadAsPeopleSaveIt) {
  const std::string text = key_text(development_key);
  std::string upper = text;
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  for (const std::string& saved : {text, upper + "\r\n", "\xef\xbb\xbf " + text + "\n\n"}) {
    EXPECT_EQ(*parse_key(saved), development_key);
  }
  for (const std::string& bad : {std::string{}, text.substr(1), text + "0", text.substr(1) + "g"}) {
    const auto key = parse_key(bad);
    ASSERT_FALSE(key);
    EXPECT_EQ(key.error().message.find(text.substr(8, 8)), std::string::npos);
  }
}

TEST(Ticket, SurvivesEncodingAtItsLimits) {
  EXPECT_EQ(*decode_ticket({}), Ticket{});
  const Ticket full{std::string(60, 'r') + "\xf0\x9f\x8e\xae", Seat{251}, 4,
                    Ticket::Role::spectator, std::string(184, 'o')};
  EXPECT_EQ(*decode_ticket(*encode_ticket(full)), full);
}

TEST(Ticket, IsValidatedBothWays) {
  for (const Ticket& bad : {Ticket{.room = std::string(65, 'r')}, Ticket{.room = "\xc0\xaf"},
                            Ticket{.room = "\xed\xa0\x80"}, Ticket{.room = "\xe2\x82"},
                            Ticket{.seat = Seat{255}}, Ticket{.seat_count = 0},
                            Ticket{.seat_count = 5}, Ticket{.options = std::string(185, 'o')}}) {
    EXPECT_FALSE(encode_ticket(bad));
  }
  for (const auto& [offset, value] :
       {std::pair{0, 2}, {2, 4}, {2, 255}, {8, 0xff}, {9, 'a'}, {255, 'a'}}) {
    UserData user_data{};
    user_data[offset] = static_cast<std::uint8_t>(value);
    EXPECT_FALSE(decode_ticket(user_data)) << offset;
  }
}

TEST(Ticket, HoldsARoomsIdInFiveBytes) {
  const Ticket bound{.room_id = RoomId{0x05'04'03'02'01}};
  const UserData user_data = *encode_ticket(bound);
  EXPECT_EQ(Buffer(&user_data[3], &user_data[8]), (Buffer{1, 2, 3, 4, 5}));
  EXPECT_EQ(*decode_ticket(user_data), bound);
}

TEST(Token, CarriesItsGrantToBothSides) {
  SeededEntropy entropy{1};
  Grant grant = usual_grant();
  grant.servers.resize(max_token_servers, *Address::parse("[2001:db8::1]:7777"));
  grant.ticket.room = "demo";
  const Buffer bytes = *mint_token(grant, development_key, entropy);
  const Token token = *parse_token(bytes);
  const DecryptedToken opened = decrypt_token(token.encrypted, development_key).value();
  EXPECT_EQ(token.servers, grant.servers);
  EXPECT_EQ(opened.servers, grant.servers);
  EXPECT_EQ(opened.keys.to_client, token.keys.to_client);
  EXPECT_EQ(*decode_ticket(opened.user_data), grant.ticket);

  // After the IPv4 entry: the IPv6 family, then 0x2001 as a little-endian group.
  EXPECT_EQ(Buffer(&bytes[1100], &bytes[1103]), (Buffer{2, 0x01, 0x20}));

  grant.servers.push_back(server_address);
  EXPECT_FALSE(mint_token(grant, development_key, entropy));
  EXPECT_FALSE(parse_token(Bytes{bytes}.first(2047)));
  for (const int offset : {11, 1089, 1093}) {  // The version, the server count, a family.
    Buffer damaged = bytes;
    damaged[offset] = 99;
    EXPECT_FALSE(parse_token(damaged));
  }
}

/// A handshake, one datagram at a time.
struct Handshake : testing::Test {
  Buffer step(Dialer& dialer) {
    Recorder recorder;
    dialer.flush(dialer.deadline(), recorder);
    return recorder.sent.at(0).bytes;
  }

  std::optional<Admission> deliver(Buffer datagram, const Address& from = client_address) {
    return acceptor.receive(from, datagram, unix_seconds, answers);
  }

  Dialer dial() { return {token, {server_address}, entropy, Instant{}}; }

  Buffer response() {
    Dialer dialer = dial();
    deliver(step(dialer));
    Buffer challenge = answers.sent.at(answers.sent.size() - 1).bytes;
    dialer.receive(server_address, challenge, Instant{});
    return step(dialer);
  }

  void expect_refusal(DropReason reason) {
    Dialer dialer = dial();
    EXPECT_FALSE(deliver(step(dialer)));
    EXPECT_TRUE(answers.sent.empty());
    EXPECT_EQ(acceptor.drops()[reason], 1) << to_string(reason);
  }

  Token mint(const Grant& grant, const Key& key = development_key) {
    return *parse_token(*mint_token(grant, key, entropy));
  }

  SeededEntropy entropy{1};
  Token token = mint(usual_grant());
  Acceptor acceptor{usual_config(), entropy};
  std::int64_t unix_seconds = today;
  Recorder answers;
};

TEST_F(Handshake, AdmitsATokenFromTheReferenceLibrary) {
  std::ifstream file{TEST_DATA "/reference.token", std::ios::binary};
  token = *parse_token(Buffer(std::istreambuf_iterator<char>{file}, {}));
  Acceptor::Config config{.protocol_id = 1, .advertised = {*Address::parse("127.0.0.1:7777")}};
  std::iota(config.key.begin(), config.key.end(), 0);
  EXPECT_EQ(token.servers, config.advertised);
  acceptor = {config, entropy};

  const Admission admission = deliver(response()).value();
  EXPECT_EQ(admission.player, PlayerId{42});
  EXPECT_EQ(admission.ticket, Ticket{});
  EXPECT_EQ(admission.timeout, 10s);
  EXPECT_EQ(admission.address, client_address);
  EXPECT_FALSE(admission.token_expired);
}

TEST_F(Handshake, FlagsAnExpiredToken) {
  unix_seconds = usual_grant().expires;
  EXPECT_TRUE(deliver(response()).value().token_expired);
}

TEST_F(Handshake, RefusesAnotherKey) {
  token = mint(usual_grant(), Key{1});
  expect_refusal(DropReason::bad_token);
}

TEST_F(Handshake, RefusesAnExtendedExpiry) {
  ++token.encrypted.expires;
  expect_refusal(DropReason::bad_token);
}

TEST_F(Handshake, RefusesAnotherProtocol) {
  ++token.encrypted.protocol_id;
  expect_refusal(DropReason::wrong_protocol);
}

TEST_F(Handshake, RefusesAnotherServerUnlessToldNotToCheck) {
  acceptor = {{.protocol_id = 1, .advertised = {other_address}}, entropy};
  expect_refusal(DropReason::wrong_server);
  acceptor = {{.protocol_id = 1, .check_servers = false}, entropy};
  EXPECT_TRUE(deliver(response()));
}

TEST_F(Handshake, DropsAndCountsEveryAlteredOrTruncatedDatagram) {
  Dialer dialer = dial();
  const Buffer request = step(dialer);
  const Buffer genuine = response();
  answers.sent.clear();
  std::uint64_t tries = 0;
  // The request ends with the client's own part and its route, which may be anything.
  for (const auto& [datagram, checked] :
       {std::pair{request, request.size() - sizeof(handshake::ClientPart) - 1},
        {genuine, genuine.size()}}) {
    for (std::size_t i = 0; i < checked; ++i, tries += 2) {
      Buffer altered = datagram;
      altered[i] ^= 0x10;
      EXPECT_FALSE(deliver(altered));
      EXPECT_FALSE(deliver({datagram.data(), datagram.data() + i}));
    }
  }
  EXPECT_TRUE(answers.sent.empty());
  EXPECT_EQ(acceptor.drops().total(), tries);
  EXPECT_TRUE(deliver(genuine));
}

TEST_F(Handshake, ARedialOrAGameTagThatWasAlteredOnTheWayLeadsNowhere) {
  for (std::size_t from_end = 2; from_end <= 1 + sizeof(Redial) + sizeof(GameTag); ++from_end) {
    Dialer dialer = dial();
    Buffer request = step(dialer);
    request[request.size() - from_end] ^= 0x10;
    answers.sent.clear();
    EXPECT_FALSE(deliver(request));
    dialer.receive(server_address, answers.sent.at(0).bytes, Instant{});
    EXPECT_EQ(DatagramKind{step(dialer)[0]}, DatagramKind::request) << from_end;
  }
}

TEST_F(Handshake, ACapturedResponseAdmitsNoOne) {
  const Buffer captured = response();
  EXPECT_FALSE(deliver(captured, other_address));
  EXPECT_EQ(acceptor.drops()[DropReason::forged], 1);
  EXPECT_TRUE(deliver(captured));
  for (const int jump : {0, 5, 5, -10, 3600, -3600}) {
    unix_seconds += jump;
    EXPECT_FALSE(deliver(captured));
  }
  EXPECT_EQ(acceptor.drops()[DropReason::replayed], 2);
}

TEST_F(Handshake, ACapturedChallengeMeansNothingToALaterAttempt) {
  response();
  Dialer later = dial();
  later.receive(server_address, answers.sent.at(0).bytes, Instant{});
  EXPECT_EQ(DatagramKind{step(later)[0]}, DatagramKind::request);
}

TEST_F(Handshake, AChallengeLapses) {
  const Buffer prompt = response();
  const Buffer late = response();
  unix_seconds += 5;
  EXPECT_TRUE(deliver(prompt));
  unix_seconds += 5;
  EXPECT_FALSE(deliver(late));
  EXPECT_EQ(acceptor.drops()[DropReason::stale_challenge], 1);
}

TEST_F(Handshake, AReusedTokenGetsNewKeys) {
  const KeyPair first = deliver(response()).value().keys;
  const KeyPair second = deliver(response()).value().keys;
  EXPECT_NE(first.to_server, second.to_server);
  EXPECT_NE(first.to_client, second.to_client);
  EXPECT_NE(first.to_client, first.to_server);
}

TEST(Dialer, ConnectsOnceAndQuicklyOnTheAwfulLink) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Wire wire{links::awful, seed};
    ASSERT_TRUE(wire.run_until([&] { return wire.client.connection.has_value(); }, 1400ms)) << seed;
    wire.run(2s);
    EXPECT_EQ(wire.admissions, 1);
    EXPECT_EQ(wire.client->id(), connection_id);
  }
}

TEST(Dialer, ConnectsOverARoundTripLongerThanItsFirstPatience) {
  Wire wire{{.delay = 700ms}};
  ASSERT_TRUE(wire.connect());
  wire.client->send(Lane::control, Buffer{1});
  EXPECT_TRUE(wire.run_until([&] { return !wire.server.messages.empty(); }, 1s));
}

TEST(Dialer, FindsTheOneAddressThatAnswers) {
  Grant grant = usual_grant();
  grant.servers.insert(grant.servers.begin(), 9, *Address::parse("[2001:db8::1]:7777"));
  Wire wire{links::good, 1, grant};
  ASSERT_TRUE(wire.connect());
  EXPECT_EQ(wire.client->address(), server_address);
}

TEST(Dialer, StartsOverWhenTheServerRestartsMidway) {
  Wire wire;
  wire.run(30ms);  // The challenge is on its way.
  wire.acceptor = {usual_config(), wire.entropy};
  wire.client.link = {wire.client.link.impairment(), 1};
  EXPECT_TRUE(wire.run_until([&] { return wire.client.connection.has_value(); }, 1500ms));
  EXPECT_GT(wire.acceptor.drops().total(), 0);
}

TEST(Dialer, HearsWhyItWasRefused) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Wire wire{links::awful, seed};
    wire.on_admission = [&] {
      wire.server->close(CloseReason::rejected({ErrorCode::room_full, "The room is full."}),
                         wire.now, wire.server);
      wire.server.connection.reset();
    };
    ASSERT_TRUE(wire.connect());
    EXPECT_EQ(wire.client->closed().value().error.code, ErrorCode::room_full);
    EXPECT_EQ(wire.client->closed()->error.message, "The room is full.");
    EXPECT_EQ(wire.client->closed()->kind, CloseReason::Kind::rejected);
  }
}

}  // namespace
}  // namespace backstep::test
