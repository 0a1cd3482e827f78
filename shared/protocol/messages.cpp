#include "protocol/messages.hpp"

#include <backstep/game.h>
#include <backstep/math/fnv.hpp>

#include "schemas/addresses.hpp"
#include "schemas/messages_generated.h"
#include "sim/match/timeline.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {
namespace {

using namespace message;
using fb::Builder;

auto write(Builder& out, const Hello& hello) {
  const auto game = fb::write_identity(out, hello.game);
  const auto profile = fb::write_bytes(out, hello.profile);
  const Progress at = hello.progress.value_or(Progress{});
  const fb::Progress progress(std::uint64_t(at.match), at.epoch, at.tick.number, at.digest,
                              at.stream_offset);
  return fb::CreateHello(out, hello.protocol, game, profile, hello.progress ? &progress : nullptr,
                         hello.standby);
}

auto write(Builder& out, const Ready& ready) { return fb::CreateReady(out, ready.generation); }

auto write(Builder& out, const Command& command) {
  return fb::CreateCommand(out, command.generation, command.seat.index, command.sequence,
                           command.tick.number, fb::write_bytes(out, command.payload));
}

auto write(Builder& out, const DesyncReport& report) {
  return fb::CreateDesyncReport(out, report.first_tick.number, out.CreateVector(report.digests),
                                report.reproducible, report.repeats);
}

auto write(Builder& out, const StateUpload& upload) {
  return fb::CreateStateUpload(out, fb::write_bytes(out, upload.compressed));
}

auto write(Builder& out, const Rematch& /*rematch*/) { return fb::CreateRematch(out); }

auto write_data_files(Builder& out, const DataFiles& files) {
  std::vector<flatbuffers::Offset<fb::DataFile>> stored;
  stored.reserve(files.size());
  for (const DataFile& file : files) {
    stored.push_back(fb::CreateDataFile(out, out.CreateString(file.name),
                                        file.fingerprint.has_value(),
                                        file.fingerprint.value_or(0)));
  }
  return out.CreateVector(stored);
}

auto write(Builder& out, const Welcome& welcome) {
  std::vector<fb::SeatGrant> seats;
  seats.reserve(welcome.seats.size());
  for (const SeatGrant& grant : welcome.seats) {
    seats.emplace_back(grant.seat.index, grant.commands_landed);
  }
  const auto options = out.CreateString(welcome.options);
  const auto data_files = write_data_files(out, welcome.data_files);
  return fb::CreateWelcome(
      out, welcome.generation, std::uint64_t(welcome.match), welcome.epoch, options,
      welcome.data_fingerprint, std::uint64_t(welcome.player), out.CreateVectorOfStructs(seats),
      welcome.seats_kept, welcome.stream_offset, welcome.snapshot_follows,
      std::uint64_t(welcome.room), welcome.login, data_files, std::uint64_t(welcome.pass));
}

auto write(Builder& out, const Snapshot& snapshot) {
  return fb::CreateSnapshot(out, std::uint64_t(snapshot.match), snapshot.epoch,
                            snapshot.stream_offset, fb::write_bytes(out, snapshot.compressed));
}

auto write(Builder& out, const Schedule& schedule) {
  return fb::CreateSchedule(out, schedule.running, schedule.tick.number, schedule.time.count());
}

auto write(Builder& out, const StateRequest& request) {
  return fb::CreateStateRequest(out, request.tick.value_or(Tick{-1}).number);
}

auto write(Builder& out, const MatchEnd& end) { return fb::write_end(out, end); }

auto write(Builder& out, const Outcome& outcome) {
  return fb::CreateOutcome(out, std::uint64_t(outcome.match), fb::write_end(out, outcome.end));
}

auto write(Builder& out, const StandingBy& /*standing_by*/) { return fb::CreateStandingBy(out); }

auto write(Builder& out, const Move& move) {
  return fb::CreateMove(out, fb::write_server(out, move.server));
}

auto write(Builder& out, const Handover& handover) {
  return fb::CreateHandover(out, write(out, handover.schedule), handover.stream_shift);
}

auto write(Builder& out, const Fallbacks& fallbacks) {
  std::vector<flatbuffers::Offset<fb::ServerAddresses>> servers;
  servers.reserve(fallbacks.servers.size());
  for (const ServerAddresses& server : fallbacks.servers)
    servers.push_back(fb::write_server(out, server));
  return fb::CreateFallbacks(out, out.CreateVector(servers));
}

auto write(Builder& out, const Presence& presence) {
  std::vector<flatbuffers::Offset<fb::Member>> changed;
  changed.reserve(presence.changed.size());
  for (const RoomMember& member : presence.changed) {
    const auto seats = out.CreateVector<std::uint8_t>(
        member.seats.size(), [&](std::size_t index) { return member.seats[index].index; });
    const auto profile = fb::write_bytes(out, member.profile);
    const auto trusted = fb::write_bytes(out, member.trusted);
    changed.push_back(fb::CreateMember(out, std::uint64_t(member.player), seats, profile, trusted,
                                       member.connected, member.loaded, member.wants_rematch));
  }
  const auto gone = fb::write_players(out, presence.gone);
  return fb::CreatePresence(out, presence.is_whole, out.CreateVector(changed), gone,
                            presence.spectators);
}

auto write(Builder& out, const Mail& mail) {
  const auto to = fb::write_players(out, mail.to);
  return fb::CreateMail(out, mail.sequence, to, fb::write_bytes(out, mail.payload));
}

auto write(Builder& out, const MailReceipt& receipt) {
  return fb::CreateMailReceipt(out, receipt.sequence);
}

auto write(Builder& out, const Delivery& delivery) {
  const auto& [sender, from_spectator, is_private, payload] = delivery.message;
  return fb::CreateDelivery(out, delivery.source, delivery.sequence, !sender,
                            std::uint64_t(sender.value_or(PlayerId{})), from_spectator, is_private,
                            fb::write_bytes(out, payload));
}

/// Whether sums and differences of such offsets or nanoseconds are safe from overflow.
bool sane(std::int64_t number) {
  constexpr std::int64_t bound = std::int64_t{1} << 60;
  return number > -bound && number < bound;
}

std::optional<Message> read(const fb::Hello& stored) {
  Hello hello{.protocol = stored.protocol(),
              .game = fb::read_identity(*stored.game()),
              .profile = fb::read_bytes(stored.profile()),
              .standby = stored.standby()};
  if (const fb::Progress* at = stored.progress()) {
    if (!is_plausible(Tick{at->tick()}) || !sane(at->stream_offset())) return std::nullopt;
    hello.progress = {MatchId{at->match()}, at->epoch(), Tick{at->tick()}, at->digest(),
                      at->stream_offset()};
  }
  if (hello.profile.size() > BACKSTEP_MAX_PLAYER_DATA_SIZE) return std::nullopt;
  return hello;
}

std::optional<Message> read(const fb::Ready& stored) { return Ready{stored.generation()}; }

std::optional<Message> read(const fb::Command& stored) {
  if (!is_plausible(Tick{stored.tick()}) ||
      fb::view(stored.payload()).size() > BACKSTEP_MAX_COMMAND_SIZE) {
    return std::nullopt;
  }
  return Command{stored.generation(), Seat{stored.seat()}, stored.sequence(), Tick{stored.tick()},
                 fb::read_bytes(stored.payload())};
}

std::optional<Message> read(const fb::DesyncReport& stored) {
  const auto* digests = stored.digests();
  if (!is_plausible(Tick{stored.first_tick()}) || digests == nullptr || digests->size() == 0 ||
      digests->size() > DesyncReport::max_digests) {
    return std::nullopt;
  }
  return DesyncReport{Tick{stored.first_tick()}, fb::read_longs<std::uint64_t>(digests),
                      stored.reproducible(), stored.repeats()};
}

std::optional<Message> read(const fb::StateUpload& stored) {
  return StateUpload{fb::read_bytes(stored.compressed())};
}

std::optional<Message> read(const fb::Rematch& /*stored*/) { return Rematch{}; }

std::optional<Message> read(const fb::Welcome& stored) {
  if (!sane(stored.stream_offset()) || stored.seats() == nullptr ||
      stored.seats()->size() > Ticket::max_seat_count) {
    return std::nullopt;
  }
  Welcome welcome{.generation = stored.generation(),
                  .match = MatchId{stored.match()},
                  .epoch = stored.epoch(),
                  .options = flatbuffers::GetString(stored.options()),
                  .data_fingerprint = stored.data_fingerprint(),
                  .player = PlayerId{stored.player()},
                  .seats_kept = stored.seats_kept(),
                  .stream_offset = stored.stream_offset(),
                  .snapshot_follows = stored.snapshot_follows(),
                  .room = RoomId{stored.room()},
                  .login = stored.login(),
                  .pass = RoomPass{stored.pass()}};
  for (const fb::SeatGrant* grant : *stored.seats()) {
    if (grant->seat() >= BACKSTEP_MAX_PLAYERS) return std::nullopt;
    welcome.seats.push_back({Seat{grant->seat()}, grant->commands_landed()});
  }
  if (stored.data_files() == nullptr) return welcome;
  if (stored.data_files()->size() > max_data_files) return std::nullopt;
  for (const fb::DataFile* file : *stored.data_files()) {
    if (file->name()->size() > DataFile::max_name_size) return std::nullopt;
    welcome.data_files.push_back(
        {file->name()->str(), file->exists() ? std::optional(file->fingerprint()) : std::nullopt});
  }
  return welcome;
}

std::optional<Message> read(const fb::Snapshot& stored) {
  if (!sane(stored.stream_offset())) return std::nullopt;
  return Snapshot{MatchId{stored.match()}, stored.epoch(), stored.stream_offset(),
                  fb::read_bytes(stored.compressed())};
}

std::optional<Message> read(const fb::Schedule& stored) {
  if (!is_plausible(Tick{stored.tick()}) || !sane(stored.time())) return std::nullopt;
  return Schedule{stored.running(), Tick{stored.tick()}, Duration{stored.time()}};
}

std::optional<Message> read(const fb::StateRequest& stored) {
  const Tick tick{stored.tick()};
  return is_plausible(tick) ? StateRequest{tick} : StateRequest{};
}

std::optional<Message> read(const fb::MatchEnd& stored) { return fb::read_end(stored); }

std::optional<Message> read(const fb::Outcome& stored) {
  std::optional<MatchEnd> end = fb::read_end(*stored.end());
  if (!end) return std::nullopt;
  return Outcome{MatchId{stored.match()}, *std::move(end)};
}

std::optional<Message> read(const fb::StandingBy& /*stored*/) { return StandingBy{}; }

std::optional<Message> read(const fb::Move& stored) {
  std::optional<ServerAddresses> server = fb::read_server(*stored.server());
  if (!server) return std::nullopt;
  return Move{*std::move(server)};
}

std::optional<Message> read(const fb::Handover& stored) {
  const std::optional<Message> schedule = read(*stored.schedule());
  if (!schedule || !sane(stored.stream_shift())) return std::nullopt;
  return Handover{std::get<Schedule>(*schedule), stored.stream_shift()};
}

std::optional<Message> read(const fb::Fallbacks& stored) {
  Fallbacks fallbacks;
  for (const fb::ServerAddresses* const one : *stored.servers()) {
    std::optional<ServerAddresses> server = fb::read_server(*one);
    if (!server || fallbacks.servers.size() == max_fallbacks) return std::nullopt;
    fallbacks.servers.push_back(*std::move(server));
  }
  return fallbacks;
}

std::optional<RoomMember> read_member(const fb::Member& stored) {
  RoomMember member{.player = PlayerId{stored.player()},
                    .profile = fb::read_bytes(stored.profile()),
                    .trusted = fb::read_bytes(stored.trusted()),
                    .connected = stored.connected(),
                    .loaded = stored.loaded(),
                    .wants_rematch = stored.wants_rematch()};
  for (const std::uint8_t seat : *stored.seats()) {
    if (seat >= BACKSTEP_MAX_PLAYERS || member.seats.size() == Ticket::max_seat_count)
      return std::nullopt;
    member.seats.push_back(Seat{seat});
  }
  const std::size_t largest = std::max(member.profile.size(), member.trusted.size());
  if (member.seats.empty() || largest > BACKSTEP_MAX_PLAYER_DATA_SIZE) return std::nullopt;
  return member;
}

std::optional<Message> read(const fb::Presence& stored) {
  if (std::max(stored.changed()->size(), stored.gone()->size()) > BACKSTEP_MAX_PLAYERS)
    return std::nullopt;
  Presence presence{.is_whole = stored.is_whole(),
                    .gone = fb::read_longs<PlayerId>(stored.gone()),
                    .spectators = stored.spectators()};
  for (const fb::Member* const one : *stored.changed()) {
    std::optional<RoomMember> member = read_member(*one);
    if (!member) return std::nullopt;
    presence.changed.push_back(*std::move(member));
  }
  return presence;
}

std::optional<Message> read(const fb::Mail& stored) {
  Mail mail{stored.sequence(), fb::read_longs<PlayerId>(stored.to()),
            fb::read_bytes(stored.payload())};
  if (!check_mail(mail)) return std::nullopt;
  return mail;
}

std::optional<Message> read(const fb::MailReceipt& stored) {
  return MailReceipt{stored.sequence()};
}

std::optional<Message> read(const fb::Delivery& stored) {
  if (fb::view(stored.payload()).size() > RoomMessage::max_size) return std::nullopt;
  RoomMessage message{.from_spectator = stored.from_spectator(),
                      .is_private = stored.is_private(),
                      .payload = fb::read_bytes(stored.payload())};
  if (!stored.from_backend()) message.sender = PlayerId{stored.sender()};
  return Delivery{stored.source(), stored.sequence(), std::move(message)};
}

template <class Table, class... Others>
std::optional<Message> read_any(const fb::Message& stored) {
  if (stored.body_type() == fb::BodyTraits<Table>::enum_value) {
    return read(*static_cast<const Table*>(stored.body()));
  }
  if constexpr (sizeof...(Others) > 0) return read_any<Others...>(stored);
  return std::nullopt;
}

template <class Table>
Buffer wrap(Builder& out, flatbuffers::Offset<Table> body) {
  return fb::finish(out, fb::CreateMessage(out, fb::BodyTraits<Table>::enum_value, body.Union()));
}

}  // namespace

GameTag tag_of(const GameIdentity& game) {
  return {Fnv64{}.add(game.name).value(), fingerprint(game)};
}

Expected<> check_mail(const Mail& mail) {
  if (mail.payload.size() > RoomMessage::max_size) {
    return Error{ErrorCode::limit_exceeded,
                 "a message is limited to " + std::to_string(RoomMessage::max_size) + " bytes"};
  }
  if (mail.to.size() <= RoomMessage::max_recipients) return {};
  return Error{
      ErrorCode::limit_exceeded,
      "a message can name at most " + std::to_string(RoomMessage::max_recipients) + " recipients"};
}

Buffer encode(const Message& message) {
  Builder out;
  return std::visit([&out](const auto& body) { return wrap(out, write(out, body)); }, message);
}

std::optional<Message> decode_message(const Buffer& bytes) {
  constexpr flatbuffers::uoffset_t max_depth = 8;
  constexpr flatbuffers::uoffset_t max_tables = 32 + max_data_files;
  flatbuffers::Verifier verifier(bytes.data(), bytes.size(), max_depth, max_tables);
  if (!fb::VerifyMessageBuffer(verifier)) return std::nullopt;
  return read_any<fb::Hello, fb::Ready, fb::Command, fb::DesyncReport, fb::StateUpload, fb::Rematch,
                  fb::Welcome, fb::Snapshot, fb::Schedule, fb::StateRequest, fb::MatchEnd,
                  fb::Outcome, fb::StandingBy, fb::Move, fb::Handover, fb::Fallbacks, fb::Presence,
                  fb::Mail, fb::MailReceipt, fb::Delivery>(*fb::GetMessage(bytes.data()));
}

}  // namespace backstep
