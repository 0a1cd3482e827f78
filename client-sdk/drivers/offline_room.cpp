#include "client-sdk/drivers/offline_room.hpp"

#include <backstep/math/random.hpp>

#include "base/utf8_path.hpp"
#include "client-sdk/core/client_core.hpp"
#include "client-sdk/core/wanted_data.hpp"
#include "replay/diagnosis.hpp"
#include "replay/saved_game.hpp"

namespace backstep {
namespace {

constexpr Duration longest_offline_frame = std::chrono::milliseconds{250};

/// The host seals only a few ticks at a time. This many turns cover the longest frame.
constexpr int max_turns_per_frame = 16;

/// Nothing here is on a network. A port is a place in the room: the client, each bot, the server.
constexpr Address address_of(std::size_t place) {
  return Address::v4({127, 0, 0, 1}, static_cast<std::uint16_t>(place + 1));
}
constexpr Address client_address = address_of(0);
constexpr Address server_address = address_of(BACKSTEP_MAX_PLAYERS + 1);

std::uint32_t people_in(const ClientOptions& options) {
  return options.spectate ? 0 : options.seats;
}

}  // namespace

/// A client that predicts nothing, so it costs one step a tick, and no copies of the state.
class OfflineRoom::Bot final : private DatagramSink, private InputSource {
 public:
  Bot(OfflineRoom& room, Destination destination)
      : room_(&room),
        address_(address_of(room.bots_.size() + 1)),
        random_(room.entropy_->draw<std::uint64_t>()),
        core_(room.game_, std::move(destination), {.max_prediction = {}}, *room.entropy_,
              static_cast<DatagramSink&>(*this), room.now_) {}

  void deliver(Bytes datagram) { inbox_.push(server_address, datagram, room_->now_); }

  void play() {
    const Instant now = room_->now_;
    while (const std::optional<Datagram> datagram = inbox_.pop(now)) {
      core_.receive(datagram->address, datagram->bytes, now);
    }
    if (core_.match() && core_.match()->id == room_->rematch_after_) core_.rematch();
    if (core_.status() == ClientStatus::held) {
      // No input is asked for during a hold, yet it may take this player's command to end it.
      std::array<std::uint8_t, BACKSTEP_MAX_INPUT_SIZE> unused{};
      read(core_.seats().front(), core_.follower()->predictor().confirmed(), unused);
    }
    provide_wanted_data(core_);
    core_.update(now, this);
  }

 private:
  void send(const Address& /*to*/, Bytes datagram) override {
    room_->to_server_.push(address_, datagram, room_->now_);
  }
  void read(Seat seat, Tick tick, MutableBytes input) override {
    core_.play_bot(seat, tick, random_.next64(), input);
  }

  OfflineRoom* room_;
  Address address_;
  Random random_;
  ImpairedLink inbox_{{}, 0};
  ClientCore core_;
};

/// Passes on what a server would have logged, as nobody else will hear of it.
class OfflineRoom::Observer final : public RoomObserver {
 public:
  explicit Observer(OfflineRoom& room) : room_(&room) {}

  void on_event(RoomEvent event) override {
    if (const auto* failed = std::get_if<room_event::RoomFailed>(&event)) {
      room_->failure_ = failed->error;
    } else if (const auto* ended = std::get_if<room_event::MatchEnded>(&event)) {
      if (!ended->failure.empty()) room_->failure_ = {ErrorCode::game_failed, ended->failure};
    } else if (const auto* desync = std::get_if<Desync>(&event); desync && room_->options_.log) {
      room_->options_.log(LogLevel::warning, describe(*desync));
    }
  }

 private:
  [[nodiscard]] std::string describe(const Desync& desync) const {
    const LoadedGame& game = *room_->game_;
    std::string line = "the room found a " + std::string(to_string(desync.cause)) +
                       " desync at tick " + std::to_string(desync.tick.number);
    const Diagnosis diagnosis = diagnose(game.identity(), game.schema(Part::state), desync, 4);
    for (const FieldDiff& field : diagnosis.diff.fields) {
      line += "; " + field.path + " is " + field.b + ", but " + field.a + " in the room";
    }
    return line;
  }

  OfflineRoom* room_;
};

Expected<std::unique_ptr<OfflineRoom>> OfflineRoom::create(GameHandle game,
                                                           const ClientOptions& options,
                                                           Entropy& entropy) {
  if (game->has(BACKSTEP_GAME_GLOBALS)) {
    return Error{ErrorCode::invalid_argument,
                 "a game that lives in globals cannot be played offline, as the room needs an "
                 "instance of its own; start a server for it on this machine"};
  }
  const std::uint64_t players = std::uint64_t{people_in(options)} + options.offline->bots;
  if (players > game->table().max_players) {
    return Error{ErrorCode::limit_exceeded, "`seats` and `bots` make " + std::to_string(players) +
                                                " players, but the game has room for " +
                                                std::to_string(game->table().max_players)};
  }
  return std::make_unique<OfflineRoom>(std::move(game), options, entropy);
}

OfflineRoom::OfflineRoom(GameHandle game, ClientOptions options, Entropy& entropy)
    : game_(std::move(game)), options_(std::move(options)), entropy_(&entropy) {}

OfflineRoom::~OfflineRoom() = default;

std::optional<Endpoint::Addresses> OfflineRoom::find_server() {
  if (const Expected<> opened = open(); !opened) return opened.error();
  return std::vector{server_address};
}

Expected<MatchPlan> OfflineRoom::plan() const {
  const Offline& offline = *options_.offline;
  if (offline.saved_game.empty()) {
    return MatchPlan{.options = options_.match_options, .seed = offline.seed};
  }
  Expected<SavedGame> saved =
      load_saved_game(game_, ReplayFile::open(utf8_path(offline.saved_game)));
  if (!saved) return Error{saved.error().code, offline.saved_game + ": " + saved.error().message};
  return MatchPlan{.options = saved->options,
                   .load_save = [snapshot = std::move(saved->snapshot)] { return snapshot; }};
}

Expected<> OfflineRoom::open() {
  Expected<MatchPlan> planned = plan();
  if (!planned) return planned.error();
  planned->rematch = true;
  const std::uint32_t people = people_in(options_);
  const std::uint32_t players =
      std::max(people + options_.offline->bots, game_->table().min_players);
  host_.emplace(
      HostConfig{
          .game = game_,
          .admission = {.protocol_id = options_.protocol_id, .advertised = {server_address}},
          .rooms = {.min_players = players},
          .observe = [this](const std::string&) { return std::make_unique<Observer>(*this); }},
      *entropy_, dispatch_);
  for (std::uint32_t seat = people; seat < players; ++seat) {
    if (auto added = add_bot(seat_at(seat)); !added) return added;
  }
  if (players > people && game_->table().bot == nullptr && options_.log) {
    options_.log(LogLevel::warning, "the game has no `bot`, so the computer players do nothing");
  }
  return host_->open_room(Listener::room_name({.room = options_.room}), *std::move(planned), now_);
}

Expected<> OfflineRoom::add_bot(Seat seat) {
  const Expected<Buffer> token = mint_token({.protocol_id = options_.protocol_id,
                                             .player = entropy_->draw<PlayerId>(),
                                             .ticket = {.room = options_.room, .seat = seat},
                                             .servers = {server_address},
                                             .expires = INT64_MAX},
                                            development_key, *entropy_);
  if (!token) return token.error();
  Expected<Destination> destination = make_destination({.token = *token}, {}, *entropy_);
  if (!destination) return destination.error();
  bots_.push_back(std::make_unique<Bot>(*this, *std::move(destination)));
  return {};
}

Instant OfflineRoom::begin_frame(Instant now) {
  now_ += std::min(now - last_frame_.value_or(now), longest_offline_frame);
  last_frame_ = now;
  return now_;
}

void OfflineRoom::end_frame() {
  for (const auto& bot : bots_) bot->play();
  while (const std::optional<Datagram> datagram = to_server_.pop(now_)) {
    if (const auto admission = host_->receive(datagram->address, datagram->bytes, now_, 0)) {
      host_->admit(*admission, now_);
    }
  }
  for (int turn = 0; turn < max_turns_per_frame && host_->deadline() <= now_; ++turn) {
    host_->advance(now_);
  }
}

void OfflineRoom::send(const Address& /*to*/, Bytes datagram) {
  to_server_.push(client_address, datagram, now_);
}

void OfflineRoom::Dispatch::send(const Address& to, Bytes datagram) {
  if (to == client_address) return room->to_client_.push(server_address, datagram, room->now_);
  room->bots_[to.port - address_of(1).port]->deliver(datagram);
}

}  // namespace backstep
