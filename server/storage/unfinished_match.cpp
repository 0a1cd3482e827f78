#include "server/storage/unfinished_match.hpp"

#include "schemas/convert.hpp"
#include "schemas/journal_generated.h"

namespace backstep {
namespace {

auto write_each(fb::Builder& builder, const auto& items, const auto& write) {
  std::vector<decltype(write(items.front()))> written;
  written.reserve(items.size());
  for (const auto& item : items) written.push_back(write(item));
  return builder.CreateVector(written);
}

}  // namespace

Buffer encode(const UnfinishedMatch& match) {
  const RoomRecord& room = match.room;
  const MatchSetup& setup = room.setup;
  fb::Builder out;
  const auto name = out.CreateString(room.name);
  const auto build = out.CreateString(room.build);
  const auto options = out.CreateString(setup.options);
  const auto roster = fb::write_roster(out, setup.roster);
  const auto claims = write_each(out, room.claims, [&](const RoomRecord::Claim& claim) {
    Buffer seats;
    for (const Seat seat : claim.seats) seats.push_back(seat.index);
    return fb::CreateSeatClaim(out, std::uint64_t(claim.player), fb::write_bytes(out, seats),
                               claim.login);
  });
  const auto bans = write_each(
      out, room.bans, [&](PlayerId player) { return fb::CreateBan(out, std::uint64_t(player)); });
  const auto participants = write_each(out, room.participants, [&](const Participant& one) {
    return fb::CreateParticipant(out, std::uint64_t(one.player), one.seat.index, one.joined.number);
  });
  const RoomRecord::Hold hold = room.hold.value_or(RoomRecord::Hold{});
  return fb::finish(out, fb::CreateUnfinishedMatch(
                             out, name, std::uint64_t(room.id), room.by_backend, room.rematch,
                             std::uint64_t(setup.id), setup.epoch, setup.seed, options, roster,
                             setup.data_fingerprint, claims, room.last_login, bans, participants,
                             hold.tick.number, hold.left.count(), match.lost_ticks,
                             match.crashed_at.value_or(Tick{-1}).number, build, setup.term));
}

std::optional<UnfinishedMatch> decode_unfinished_match(const Buffer& bytes) {
  constexpr Duration longest_hold = std::chrono::milliseconds{UINT32_MAX};
  const auto* const stored = fb::verified<fb::UnfinishedMatch>(bytes);
  if (stored == nullptr) return std::nullopt;
  std::optional<std::vector<RosterEntry>> roster = fb::read_roster(*stored->roster());
  if (!roster) return std::nullopt;

  RoomRecord room{.name = stored->room()->str(),
                  .id = RoomId{stored->room_id()},
                  .by_backend = stored->by_backend(),
                  .rematch = stored->rematch(),
                  .setup = {.id = MatchId{stored->match()},
                            .epoch = stored->epoch(),
                            .seed = stored->seed(),
                            .options = stored->options()->str(),
                            .roster = *std::move(roster),
                            .data_fingerprint = stored->data_fingerprint(),
                            .term = stored->term()},
                  .last_login = stored->last_login(),
                  .build = flatbuffers::GetString(stored->build())};
  for (const fb::SeatClaim* const claim : *stored->claims()) {
    room.claims.push_back({PlayerId{claim->player()}, {}, claim->login()});
    for (const std::uint8_t seat : *claim->seats()) room.claims.back().seats.push_back(Seat{seat});
  }
  for (const fb::Ban* const ban : *stored->bans()) room.bans.push_back(PlayerId{ban->player()});
  for (const fb::Participant* const one : *stored->participants()) {
    room.participants.push_back({PlayerId{one->player()}, Seat{one->seat()}, Tick{one->joined()}});
  }
  if (const Duration left{stored->hold_left()}; left > Duration{}) {
    room.hold = {Tick{stored->hold_tick()}, std::min(left, longest_hold)};
  }
  UnfinishedMatch match{std::move(room), stored->lost_ticks()};
  if (const Tick crashed_at{stored->crashed_at()}; is_plausible(crashed_at))
    match.crashed_at = crashed_at;
  return match;
}

}  // namespace backstep
