// What anyone can send or hand over: datagrams before decryption, tokens, keys and addresses.

#include "room/host/host.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"
#include "transport/handshake/dialer.hpp"

namespace backstep::fuzz {
namespace {

using namespace std::chrono_literals;

enum class Kind : std::uint8_t {
  to_host,    ///< A datagram from the client's address.
  moved,      ///< One from elsewhere.
  to_client,  ///< One for the dialer, or the connection that it has made.
  exchange,   ///< Time passes, and both ends are given what the other has sent.
  token,      ///< The client dials with it.
  secret,     ///< The same, with this in the part that the backend's key encrypts.
  text,       ///< A key or an address.
  count
};

Buffer mint(const Ticket& ticket) {
  SeededEntropy entropy(1);
  const Grant grant{.player = PlayerId{7},
                    .ticket = ticket,
                    .servers = {server_address, *Address::parse("[2001:db8::1]:7777")},
                    .expires = unix_time + 2};
  return *mint_token(grant, development_key, entropy);
}

/// What the standard authenticates along with a token's secret part.
Buffer context_of(const EncryptedToken& encrypted) {
  Buffer context(token_version.size() + 16);
  ByteWriter out(context);
  out.put(token_version);
  out.put(encrypted.protocol_id);
  out.put(encrypted.expires);
  return context;
}

Token token_with_secret(Bytes secret) {
  static const Token genuine = *parse_token(mint({}));
  Token token = genuine;
  EncryptedToken& encrypted = token.encrypted;
  encrypted.secret = {};
  std::copy_n(secret.begin(), std::min(secret.size(), encrypted.secret.size()),
              encrypted.secret.begin());
  encrypt(encrypted.secret, context_of(encrypted), encrypted.nonce, development_key);
  if (const auto opened = decrypt_token(encrypted, development_key)) {
    if (const auto ticket = decode_ticket(opened->user_data)) {
      require(*decode_ticket(*encode_ticket(*ticket)) == *ticket);
    }
  }
  return token;
}

void read_text(std::string_view text) {
  if (const auto key = parse_key(text)) require(*parse_key(key_text(*key)) == *key);
  if (const auto address = Address::parse(text)) {
    require(Address::parse(to_string(*address)) == address);
  }
}

class Scene {
 public:
  /// Returns the datagrams that an exchange delivered, as the steps that would deliver them.
  Script play(const Step& step) {
    switch (step.as<Kind>()) {
      case Kind::to_host:
        to_host(client_address, step.body);
        break;
      case Kind::moved:
        to_host(Address::v4({192, 0, 2, 3}, 5000), step.body);
        break;
      case Kind::to_client:
        to_client(step.body);
        break;
      case Kind::exchange:
        return exchange(ByteReader(step.body).get<std::uint8_t>() * 50ms);
      case Kind::token:
        if (const auto token = parse_token(step.body)) dial(*token);
        break;
      case Kind::secret:
        dial(token_with_secret(step.body));
        break;
      default:
        read_text(text_of(step.body));
    }
    return {};
  }

 private:
  void dial(const Token& token) {
    connection_.reset();
    dialer_.emplace(token, token.servers, entropy_, now_);
  }

  void to_host(const Address& from, Buffer datagram) {
    const bool is_unproved = !peek_connection_id(datagram);
    std::vector<Buffer> earlier = from_host_.take();
    const auto admission =
        host_.receive(from, datagram, now_, unix_time + (now_ - start_time) / 1s);
    std::size_t answered = 0;
    for (Buffer& answer : from_host_.take()) answered += earlier.emplace_back(answer).size();
    require(!is_unproved || answered <= datagram.size());
    for (const Buffer& waiting : earlier) from_host_.send(from, waiting);
    if (admission) host_.admit(*admission, now_);
  }

  void to_client(Buffer datagram) {
    if (connection_) {
      connection_->receive(server_address, datagram, now_);
    } else if (dialer_) {
      connection_ = dialer_->receive(server_address, datagram, now_);
    }
  }

  Script exchange(Duration wait) {
    now_ += wait;
    if (dialer_) dialer_->flush(now_, from_client_);
    if (connection_) connection_->flush(now_, from_client_);
    Script delivered;
    for (const Buffer& datagram : from_client_.take()) {
      to_host(client_address, delivered.emplace_back(step(Kind::to_host, datagram)).body);
    }
    host_.advance(now_);
    for (const Buffer& datagram : from_host_.take()) {
      to_client(delivered.emplace_back(step(Kind::to_client, datagram)).body);
    }
    return delivered;
  }

  Instant now_ = start_time;
  SeededEntropy entropy_{2};
  Mailbag from_host_;
  Mailbag from_client_;
  Host host_{{.game = sampler(),
              .admission = {.advertised = {server_address}},
              .rooms = {.history_bytes = 0},
              .listener = {.max_rooms = 2, .max_connections = 3}},
             entropy_,
             from_host_};
  std::optional<Dialer> dialer_;
  std::optional<Connection> connection_;
};

/// A handshake, and its datagrams once more. A scene repeats itself, so they are authentic.
Script handshake_after(const Step& dial) {
  Scene scene;
  Script script{dial};
  scene.play(dial);
  for (int round = 0; round < 3; ++round) {
    const Script delivered = scene.play(script.emplace_back(step(Kind::exchange, Buffer{2})));
    script.insert(script.end(), delivered.begin(), delivered.end());
  }
  return script;
}

}  // namespace

std::vector<Script> seeds() {
  const Buffer token = mint({.room = "caf\xc3\xa9", .seat = Seat{1}, .options = "a=1,b=2"});
  EncryptedToken encrypted = parse_token(token)->encrypted;
  require(decrypt(encrypted.secret, context_of(encrypted), encrypted.nonce, development_key));
  const Step secret = step(Kind::secret, Bytes(encrypted.secret).first(512));
  const Step exchange = step(Kind::exchange, Buffer{2});
  const auto text = [](const std::string& it) { return step(Kind::text, bytes_of(it)); };
  return {handshake_after(step(Kind::token, token)),
          {secret, exchange, exchange, exchange},
          {text("\xef\xbb\xbf" + key_text(development_key) + "\r\n"), text("192.0.2.1:7777"),
           text("[2001:db8::1]:7777")}};
}

void run(const Script& script) {
  Scene scene;
  for (const Step& step : script) scene.play(step);
}

}  // namespace backstep::fuzz
