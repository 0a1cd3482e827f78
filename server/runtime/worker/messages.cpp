#include "server/runtime/worker/messages.hpp"

#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "base/overloaded.hpp"
#include "server/runtime/worker/archive.hpp"
#include "sim/match/timeline.hpp"

/// Archives all of a struct's members. It stops compiling when the struct gains or loses one.
#define ARCHIVE_MEMBERS(Type, ...)                \
  template <OwnArchive Archive>                   \
  void serialize(Archive& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                  \
    archive(__VA_ARGS__);                         \
  }

namespace backstep {
namespace archiving {

ARCHIVE_MEMBERS(Tick, number)
ARCHIVE_MEMBERS(Seat, index)
ARCHIVE_MEMBERS(Error, code, message)
ARCHIVE_MEMBERS(Address, ip, port, called)
ARCHIVE_MEMBERS(KeyPair, to_server, to_client)
ARCHIVE_MEMBERS(Ticket, room, seat, seat_count, role, options, room_id)
ARCHIVE_MEMBERS(Redial, room, match, login, pass)
ARCHIVE_MEMBERS(GameTag, name, fingerprint)
ARCHIVE_MEMBERS(Admission, serial, address, player, ticket, token_expired, timeout, keys,
                path_secret, trusted, redial, game, recalls, pass)

ARCHIVE_MEMBERS(GameIdentity, name, version, tick_rate, max_players, input_size, schemas, build)
ARCHIVE_MEMBERS(SchemaType, kind, size, count, name, children, fixed_size, is_player_id)
ARCHIVE_MEMBERS(GameDescription, identity, state, result, min_players, lives_in_globals)
ARCHIVE_MEMBERS(GameSource, module, data_folder)
ARCHIVE_MEMBERS(DataFile, name, fingerprint)
ARCHIVE_MEMBERS(FatalCall, call, in_tick, argument)
ARCHIVE_MEMBERS(RosterEntry, player, seat, trusted)
ARCHIVE_MEMBERS(MatchSetup, id, epoch, seed, options, roster, data_fingerprint, term)
ARCHIVE_MEMBERS(MatchEnd, tick, digest, reason, result)
ARCHIVE_MEMBERS(Votes, with_server, with_client, with_neither)
ARCHIVE_MEMBERS(Desync, match, player, seat, tick, cause, client_build, server_digest,
                client_digest, votes, record, agreed_snapshot, server_snapshot, client_upload)

ARCHIVE_MEMBERS(RoomSettings, min_players, seat_grace, start_timeout, rematch_timeout, linger,
                spectator_delay, max_spectators, history_bytes, command_bytes_per_second)
ARCHIVE_MEMBERS(Participant, player, seat, joined)
ARCHIVE_MEMBERS(RoomRecord::Claim, player, seats, login)
ARCHIVE_MEMBERS(RoomRecord::Hold, tick, left)
ARCHIVE_MEMBERS(RoomRecord, name, id, by_backend, rematch, setup, claims, last_login, bans,
                participants, hold, build)
ARCHIVE_MEMBERS(WaitingCommands, tick, payloads)
ARCHIVE_MEMBERS(Checkpoint::SealedInputs, record, digest)
ARCHIVE_MEMBERS(Checkpoint, room, snapshot, ticks, from_start, retry, commands, ending, data_copies,
                is_provisional, next_tick_in)
ARCHIVE_MEMBERS(RoomInfo::Player, player, seat, connected)
ARCHIVE_MEMBERS(RoomInfo, name, phase, match, tick, players, spectators, build)

ARCHIVE_MEMBERS(room_event::MatchOpened, room, snapshot, memory, data_files)
ARCHIVE_MEMBERS(room_event::MatchAnnounced, match)
ARCHIVE_MEMBERS(room_event::MatchDiscarded, match)
ARCHIVE_MEMBERS(room_event::MatchRecovered, setup, tick, digest, hash, memory, snapshot_tick,
                data_files)
ARCHIVE_MEMBERS(room_event::Departed, next_tick_in)
ARCHIVE_MEMBERS(room_event::MatchSetAside, match, tick, why)
ARCHIVE_MEMBERS(room_event::RoomChanged, room)
ARCHIVE_MEMBERS(room_event::MatchStarted, setup, tick, snapshot, resumed)
ARCHIVE_MEMBERS(room_event::CommandQueued, sealed, waiting, payload)
ARCHIVE_MEMBERS(room_event::StateRestored, match, tick)
ARCHIVE_MEMBERS(room_event::ClientPlaced, admission, redial)
ARCHIVE_MEMBERS(room_event::PlayerJoined, tick, seat, player)
ARCHIVE_MEMBERS(room_event::PlayerLeft, tick, seat, player, reason)
ARCHIVE_MEMBERS(room_event::MatchEnded, match, end, hash, players, failure, fatal_call)
ARCHIVE_MEMBERS(room_event::RoomFailed, error)
ARCHIVE_MEMBERS(room_event::ConnectionEnded, admission, player, address, reason)
ARCHIVE_MEMBERS(room_event::DesyncsRepeated, player, seat, count)

ARCHIVE_MEMBERS(order::Probe, source, options, saved_game)
ARCHIVE_MEMBERS(order::Setup, source, fingerprint, rooms, batch_window, address, number,
                is_for_one_room, is_process)
ARCHIVE_MEMBERS(order::Open, name, plan, origin, saved_game)
ARCHIVE_MEMBERS(order::Resume, checkpoint)
ARCHIVE_MEMBERS(order::Admit, room, admission)
ARCHIVE_MEMBERS(order::Stored, room, error)
ARCHIVE_MEMBERS(room_action::Command, payload)
ARCHIVE_MEMBERS(room_action::Kick, player)
ARCHIVE_MEMBERS(room_action::Send, to, payload)
ARCHIVE_MEMBERS(order::Act, room, action, expires)
ARCHIVE_MEMBERS(order::Evict, room, in_any_phase)
ARCHIVE_MEMBERS(order::SetFallbacks, room, servers)
ARCHIVE_MEMBERS(order::Depart, room, server)
ARCHIVE_MEMBERS(order::TakeOver, checkpoint)
ARCHIVE_MEMBERS(order::Survey, lists_rooms)

ARCHIVE_MEMBERS(report::Described, game)
ARCHIVE_MEMBERS(report::Unloadable, error)
ARCHIVE_MEMBERS(report::Event, room, event)
ARCHIVE_MEMBERS(report::Declined, room, admission, is_too_late)
ARCHIVE_MEMBERS(report::RingFull, room)
ARCHIVE_MEMBERS(report::Acted, room, error)
ARCHIVE_MEMBERS(report::Left, room, lost_ticks, failure, fatal_call)
ARCHIVE_MEMBERS(report::Closed, room)
ARCHIVE_MEMBERS(report::RoomListing, room, info)
ARCHIVE_MEMBERS(report::Surveyed, rooms)

template <OwnArchive Archive>
void serialize(Archive& archive, MatchPlan& plan) {
  auto& [options, roster, seed, load_save, rematch, room_id, build] = plan;
  archive(options, roster, seed, rematch, room_id, build);
}

template <OwnArchive Archive>
void serialize(Archive& archive, CloseReason& reason) {
  archive(reason.kind, reason.error);  // The rest is for the client alone.
}

template <OwnArchive Archive>
void serialize(Archive& archive, Schema& schema) {
  SchemaType root = schema.root();
  archive(root);
  if constexpr (Archive::is_loading::value) schema = Schema(std::move(root));
}

}  // namespace archiving

namespace {

template <class Message>
Buffer encode_message(const Message& message) {
  archiving::OutputArchive archive;
  archive(message);
  return std::move(archive.bytes);
}

template <class Message>
std::optional<Message> decode_message(Bytes bytes) try {
  std::optional<Message> message(std::in_place);
  archiving::InputArchive archive(bytes);
  archive(*message);
  return message;
} catch (const std::exception&) {
  return std::nullopt;
}

/// Whether all that the supervisor uses as an index, or takes apart unchecked, is in order.
bool is_sound(const Report& report) {
  const auto event_is_sound = Overloaded{
      [](const room_event::MatchOpened& opened) {
        return view_snapshot(opened.snapshot).has_value();
      },
      [](const room_event::MatchEnded& ended) { return ended.end.reason <= EndReason::stopped; },
      [](const Desync& desync) { return desync.cause <= DesyncCause::unreported; },
      [](const auto& /*others*/) { return true; }};
  const auto has_phase = [](const report::RoomListing& room) {
    return room.info.phase <= RoomInfo::Phase::ended;
  };
  return std::visit(
      Overloaded{
          [&](const report::Event& it) { return std::visit(event_is_sound, it.event); },
          [&](const report::Surveyed& it) { return std::ranges::all_of(it.rooms, has_phase); },
          [](const auto& /*others*/) { return true; }},
      report);
}

}  // namespace

Buffer encode_order(const Order& order) { return encode_message(order); }
Buffer encode_report(const Report& report) { return encode_message(report); }

std::optional<Order> decode_order(Bytes bytes) { return decode_message<Order>(bytes); }

std::optional<Report> decode_report(Bytes bytes) {
  std::optional<Report> report = decode_message<Report>(bytes);
  return report && is_sound(*report) ? std::move(report) : std::nullopt;
}

}  // namespace backstep
