// What a peer that holds the keys can send: frames, messages, tick packets, input windows and the
// stream. A script is played by a puppet client to a real room, or by a puppet server to a real
// client. The seeds are what the two say when the puppets relay between them.

#include "client-sdk/core/client_core.hpp"
#include "client-sdk/core/corruptor.hpp"
#include "room/host/host.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sampler.hpp"

namespace backstep::fuzz {
namespace {

using namespace std::chrono_literals;

enum class Kind : std::uint8_t {
  wait,     ///< For as many times 10 ms as the byte says.
  packet,   ///< An unreliable payload.
  control,  ///< A message on that lane.
  bulk,
  frames,  ///< The inside of one of the connection's own datagrams.
  dial,    ///< A new connection: the player, and how many seats (none to watch).
  act,     ///< The real end's user sends this command, or without one, asks for something drastic.
  upset,   ///< The puppet client moves to another address; the puppet server forgets its client.
  count
};

/// Past every timeout that the ends are given.
constexpr Duration longest_session = 12s;

ClientOptions options_of(Bytes dial) {
  ByteReader in(dial);
  const PlayerId player{in.get<std::uint8_t>() % 8U};
  const auto seats = static_cast<std::uint8_t>(in.get<std::uint8_t>() % 5);
  return {.spectate = seats == 0,
          .seats = std::max<std::uint8_t>(seats, 1),
          .player = player,
          .play = {.reconnect_timeout = 3s, .profile = {1, 2, 3}}};
}

/// One end of a connection, which keeps to the transport's rules unless a step says otherwise.
struct Puppet {
  std::optional<Connection> connection;
  Key send_key{};
  Mailbag sent;
  Script heard;

  void say(const Step& step, Instant now) {
    if (!connection) return;
    const Kind kind = step.as<Kind>();
    const Bytes payload = Bytes(step.body).first(std::min(step.body.size(), max_unreliable_size));
    if (kind == Kind::control || kind == Kind::bulk) {
      connection->send(kind == Kind::bulk ? Lane::bulk : Lane::control, step.body);
    } else if (kind == Kind::packet) {
      connection->send_unreliable(payload, now, sent);
    } else if (kind == Kind::frames) {
      send_frames(payload, now);
    }
  }

  /// Has the connection number and address a packet, then protects it again as frames.
  void send_frames(Bytes frames, Instant now) {
    const std::uint64_t sequence = connection->traffic().datagrams_sent;
    Mailbag packets;
    connection->send_unreliable(frames, now, packets);
    for (Buffer& datagram : packets.take()) {
      const MutableBytes box = MutableBytes(datagram).last(frames.size() + tag_size);
      std::ranges::copy(frames, box.begin());
      datagram[0] |= std::uint8_t(DatagramKind::frames);
      encrypt(box, Bytes(datagram).first(datagram.size() - box.size()), sequence, send_key);
      sent.send({}, datagram);
    }
  }

  void hear(const Address& from, MutableBytes datagram, Instant now) {
    const Bytes packet = connection->receive(from, datagram, now).unreliable;
    if (!packet.empty()) heard.push_back(step(Kind::packet, packet));
    while (const std::optional<Buffer> bytes = connection->next_message()) {
      const std::optional<Message> message = decode_message(*bytes);
      require(message.has_value());
      const bool is_bulk = std::holds_alternative<message::Snapshot>(*message) ||
                           std::holds_alternative<message::StateUpload>(*message);
      heard.push_back(step(is_bulk ? Kind::bulk : Kind::control, *bytes));
    }
  }
};

/// A real end, and the puppet that it talks to.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Returns what the real end said meanwhile.
  Script play(const Step& step) {
    const Kind kind = step.as<Kind>();
    if (kind == Kind::dial) dial(options_of(step.body));
    if (kind == Kind::act) act(step.body);
    if (kind == Kind::upset) upset();
    if (kind == Kind::wait) {
      const Duration wait = ByteReader(step.body).get<std::uint8_t>() * 10ms;
      now_ = std::min(now_ + wait, start_time + longest_session);
    }
    puppet_.say(step, now_);
    if (puppet_.connection) puppet_.connection->flush(now_, puppet_.sent);
    exchange(kind == Kind::wait);
    return std::exchange(puppet_.heard, {});
  }

 protected:
  virtual void dial(const ClientOptions& options) = 0;
  virtual void act(Bytes command) = 0;
  virtual void upset() = 0;
  /// Delivers what the puppet sent, lets the real end work if it is to, and takes its answers.
  virtual void exchange(bool works) = 0;

  Instant now_ = start_time;
  SeededEntropy entropy_{1};
  Mailbag answers_;
  Puppet puppet_;
};

class RoomStage final : public Stage {
  void dial(const ClientOptions& options) override {
    const Destination destination = *make_destination(options, {server_address}, entropy_);
    Dialer dialer(destination.token, destination.servers.front(), entropy_, now_);
    puppet_.connection.reset();
    for (int round = 0; round < 2; ++round) {
      dialer.flush(now_, puppet_.sent);
      deliver();
      host_.advance(now_);
      for (Buffer& datagram : answers_.take()) {
        if (puppet_.connection) break;
        puppet_.connection = dialer.receive(server_address, datagram, now_);
      }
    }
  }

  void act(Bytes command) override {
    Room* const room = host_.find_room(std::string(Listener::default_room));
    if (room == nullptr) return;
    if (command.empty()) return room->stop(now_);
    static_cast<void>(room->send_command(command));
  }

  void upset() override { ++address_.ip.back(); }

  void exchange(bool works) override {
    deliver();
    if (works) host_.advance(now_);
    for (Buffer& datagram : answers_.take()) {
      if (puppet_.connection) puppet_.hear(server_address, datagram, now_);
    }
  }

  void deliver() {
    for (Buffer& datagram : puppet_.sent.take()) {
      if (const auto admission = host_.receive(address_, datagram, now_, unix_time)) {
        puppet_.send_key = admission->keys.to_server;
        host_.admit(*admission, now_);
      }
    }
  }

  Address address_ = client_address;
  Host host_{{.game = sampler(),
              .admission = {.check_servers = false},
              .rooms = {.min_players = 1, .seat_grace = 1s, .history_bytes = 32 << 10}},
             entropy_,
             answers_};
};

class ClientStage final : public Stage, InputSource {
  void dial(const ClientOptions& options) override {
    client_.emplace(sampler(), *make_destination(options, {server_address}, entropy_), options.play,
                    entropy_, answers_, now_);
    for (int round = 0; round < 2; ++round) exchange(true);
  }

  void act(Bytes command) override {
    if (!client_) return;
    static_cast<void>(client_->send_message(command));
    if (command.empty()) {
      client_->rematch();
      corruptor_.plan(Tick{0}, 1);
      client_->set_editor(&corruptor_);
    } else if (!client_->seats().empty()) {
      static_cast<void>(client_->send(client_->seats().front(), command));
    }
  }

  void upset() override { puppet_.connection.reset(); }

  void exchange(bool works) override {
    if (!client_) return;
    for (Buffer& datagram : puppet_.sent.take()) client_->receive(server_address, datagram, now_);
    if (works) {
      if (const std::string* const options = client_->wanted_data()) {
        client_->provide_data(*options, sampler()->load_data(*options));
      }
      client_->update(now_, this);
      require(client_->blend() >= 0 && client_->blend() <= 1);
      require(client_->status() == ClientStatus::closed || client_->stats().prediction >= 0);
    }
    for (Buffer& datagram : answers_.take()) {
      if (peek_connection_id(datagram)) {
        if (puppet_.connection) puppet_.hear(client_address, datagram, now_);
      } else if (auto admission =
                     gate_.receive(client_address, datagram, unix_time, puppet_.sent)) {
        puppet_.send_key = admission->keys.to_client;
        puppet_.connection.emplace(*admission, ConnectionId{1}, now_);
        puppet_.connection->set_receive_limit(Lane::bulk, max_bulk_message_size);
      }
    }
  }

  void read(Seat /*seat*/, Tick tick, MutableBytes input) override {
    input[tick.number % input.size()] = tick.number % 3 == 0 ? 1 : 0;
  }

  Acceptor gate_{{.check_servers = false}, entropy_};
  Corruptor corruptor_;
  std::optional<ClientCore> client_;
};

/// Lets the two real ends play, and keeps each one's script. The first step says whose it is.
class Recording {
 public:
  explicit Recording(const Buffer& dial) {
    to_room(step(Kind::dial, dial));
    to_client(step(Kind::dial, dial));
  }

  void to_room(const Step& step) {
    for (const Step& said : room_.play(room_script_.emplace_back(step))) to_client(said);
  }
  void to_client(const Step& step) {
    for (const Step& said : client_.play(client_script_.emplace_back(step))) to_room(said);
  }

  void play(int frames) {
    for (const Step wait = step(Kind::wait, Buffer{5}); frames-- > 0;) {
      to_room(wait);
      to_client(wait);
    }
  }

  void add_to(std::vector<Script>& seeds) const {
    seeds.push_back(room_script_);
    seeds.push_back(client_script_);
  }

 private:
  RoomStage room_;
  ClientStage client_;
  Script room_script_{Step{0}};
  Script client_script_{Step{1}};
};

}  // namespace

std::vector<Script> seeds() {
  std::vector<Script> seeds;
  Recording player({1, 1});
  player.play(16);
  player.to_client(step(Kind::act, sampler_command(Order::spawn, 1)));
  player.play(4);
  player.add_to(seeds);
  player.to_client(step(Kind::act));  // A desync.
  player.play(10);
  player.add_to(seeds);

  Recording traveller({1, 1});
  traveller.play(14);
  traveller.to_room(step(Kind::upset));
  traveller.play(3);
  traveller.to_client(step(Kind::upset));
  traveller.to_client(step(Kind::wait, Buffer{110}));
  traveller.to_room(step(Kind::dial, Buffer{1, 1}));
  traveller.play(8);
  traveller.add_to(seeds);

  Recording pair({2, 2});
  pair.play(16);
  pair.to_room(step(Kind::act, sampler_command(Order::nap, 100)));
  pair.play(8);
  pair.to_room(step(Kind::act, sampler_command(Order::finish, 9)));
  pair.play(6);
  pair.to_client(step(Kind::act));  // A rematch.
  pair.play(4);
  pair.add_to(seeds);

  // A probe, a fragment out of order, an empty ack, a path's test and proof, and a close.
  Recording spectator({3, 0});
  spectator.play(3);
  for (const Buffer& frames :
       {Buffer{2, 1}, Buffer{8, 0, 9, 1, 0}, Buffer{3, 0, 0, 0, 0, 0, 0, 0, 0},
        Buffer{6, 1, 2, 3, 4, 5, 6, 7, 8}, Buffer{5, 1, 2, 3, 4, 5, 6, 7, 8},
        Buffer{4, 12, 3, 'b', 'y', 'e'}}) {
    spectator.to_room(step(Kind::frames, frames));
    spectator.to_client(step(Kind::frames, frames));
  }
  spectator.add_to(seeds);
  return seeds;
}

void run(const Script& script) {
  if (script.empty()) return;
  const auto play = [&](Stage&& stage) {
    for (const Step& step : std::span(script).subspan(1)) stage.play(step);
  };
  script.front().kind % 2 == 0 ? play(RoomStage()) : play(ClientStage());
}

}  // namespace backstep::fuzz
