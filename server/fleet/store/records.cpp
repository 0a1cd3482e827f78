#include "server/fleet/store/records.hpp"

#include <algorithm>

#include "base/byte_io.hpp"
#include "base/overloaded.hpp"
#include "schemas/addresses.hpp"
#include "schemas/fleet_generated.h"
#include "server/storage/unfinished_match.hpp"

namespace backstep {
namespace {

/// Of the wait for a tick that a Handover may ask for.
constexpr Duration longest_wait = std::chrono::seconds{2};

template <class Table>
std::string finish_as_text(fb::Builder& out, flatbuffers::Offset<Table> root) {
  return std::string(text_of(fb::finish(out, root)));
}

/// Calls `read` with the root, if the bytes are sound.
template <class Table, class Read>
std::invoke_result_t<Read, const Table&> read_root(const std::string& bytes, Read read) {
  const Buffer aligned(bytes.begin(), bytes.end());
  const Table* const root = fb::verified<Table>(aligned);
  if (root == nullptr) return std::nullopt;
  return read(*root);
}

flatbuffers::Offset<flatbuffers::String> write_address(fb::Builder& out,
                                                       const std::optional<Address>& address) {
  return out.CreateString(address ? to_string(*address) : "");
}

std::optional<Address> read_address(const flatbuffers::String* stored) {
  return Address::parse(flatbuffers::GetString(stored));
}

auto write_body(fb::Builder& out, const letter::Offer& offer) {
  return fb::CreateOfferLetter(out, std::uint64_t(offer.match));
}

auto write_body(fb::Builder& out, const letter::Withdrawal& withdrawal) {
  return fb::CreateWithdrawalLetter(out, std::uint64_t(withdrawal.match));
}

auto write_body(fb::Builder& out, const letter::Handover& handover) {
  const auto& [next_tick_in, commands] = handover.baton;
  std::vector<flatbuffers::Offset<fb::Blob>> payloads;
  payloads.reserve(commands.payloads.size());
  for (const Buffer& payload : commands.payloads)
    payloads.push_back(fb::CreateBlob(out, fb::write_bytes(out, payload)));
  return fb::CreateHandoverLetter(out, std::uint64_t(handover.match), handover.last_tick.number,
                                  next_tick_in.value_or(Duration{-1}).count(), commands.tick.number,
                                  out.CreateVector(payloads));
}

auto write_body(fb::Builder& out, const letter::Action& asked) {
  using namespace room_action;
  using enum fb::ActionKind;
  const auto match = std::uint64_t(asked.match);
  return std::visit(
      Overloaded{[&](const Command& it) {
                   return fb::CreateActionLetter(out, match, command,
                                                 fb::write_bytes(out, it.payload));
                 },
                 [&](const Kick& it) {
                   return fb::CreateActionLetter(out, match, kick, {}, std::uint64_t(it.player));
                 },
                 [&](const Send& it) {
                   const auto payload = fb::write_bytes(out, it.payload);
                   return fb::CreateActionLetter(out, match, send, payload, 0,
                                                 fb::write_players(out, it.to));
                 },
                 [&](const Stop& /*it*/) { return fb::CreateActionLetter(out, match, stop); }},
      asked.action);
}

auto write_body(fb::Builder& out, const letter::Move& move) {
  return fb::CreateMoveLetter(out, std::uint64_t(move.match), write_address(out, move.to));
}

auto write_body(fb::Builder& out, const letter::Answer& answer) {
  flatbuffers::Offset<fb::Failure> failure;
  if (const std::optional<Error>& error = answer.error)
    failure = fb::CreateFailure(out, std::uint8_t(error->code), out.CreateString(error->message));
  return fb::CreateAnswerLetter(out, failure, answer.has_gap, write_address(out, answer.moved_to));
}

letter::Handover read_handover(const fb::HandoverLetter& stored) {
  letter::Handover handover{MatchId{stored.match()}, Tick{stored.last_tick()}};
  auto& [next_tick_in, commands] = handover.baton;
  if (stored.next_tick_in() >= 0)
    next_tick_in = std::min(Duration{stored.next_tick_in()}, longest_wait);
  commands.tick = Tick{stored.commands_tick()};
  for (const fb::Blob* const blob : *stored.commands())
    commands.payloads.push_back(fb::read_bytes(blob->bytes()));
  return handover;
}

std::optional<Letter::Body> read_action(const fb::ActionLetter& stored) {
  const MatchId match{stored.match()};
  switch (stored.kind()) {
    case fb::ActionKind::command:
      return letter::Action{match, room_action::Command{fb::read_bytes(stored.payload())}};
    case fb::ActionKind::kick:
      return letter::Action{match, room_action::Kick{PlayerId{stored.player()}}};
    case fb::ActionKind::send:
      return letter::Action{match, room_action::Send{fb::read_longs<PlayerId>(stored.to()),
                                                     fb::read_bytes(stored.payload())}};
    case fb::ActionKind::stop:
      return letter::Action{match, room_action::Stop{}};
  }
  return std::nullopt;
}

std::optional<Letter::Body> read_body(const fb::Letter& stored) {
  if (const auto* const offer = stored.body_as_OfferLetter())
    return letter::Offer{MatchId{offer->match()}};
  if (const auto* const withdrawal = stored.body_as_WithdrawalLetter())
    return letter::Withdrawal{MatchId{withdrawal->match()}};
  if (const auto* const handover = stored.body_as_HandoverLetter()) return read_handover(*handover);
  if (const auto* const action = stored.body_as_ActionLetter()) return read_action(*action);
  if (const auto* const move = stored.body_as_MoveLetter())
    return letter::Move{MatchId{move->match()}, read_address(move->to())};
  const auto* const answer = stored.body_as_AnswerLetter();
  if (answer == nullptr) return std::nullopt;
  letter::Answer read{.has_gap = answer->has_gap(), .moved_to = read_address(answer->moved_to())};
  if (const fb::Failure* const failure = answer->failure())
    read.error = {ErrorCode{failure->code()}, failure->message()->str()};
  return read;
}

}  // namespace

bool ServerListing::takes(std::uint64_t build) const {
  return is_open && std::ranges::count(builds, build) > 0;
}

std::string encode(const ServerListing& listing) {
  fb::Builder out;
  const auto server = fb::write_server(out, listing.addresses);
  return finish_as_text(out, fb::CreateServerListing(out, server, out.CreateVector(listing.builds),
                                                     listing.rooms, listing.is_open));
}

std::optional<ServerListing> ServerListing::decode(const std::string& bytes) {
  return read_root<fb::ServerListing>(
      bytes, [](const fb::ServerListing& stored) -> std::optional<ServerListing> {
        std::optional<ServerAddresses> addresses = fb::read_server(*stored.server());
        if (!addresses) return std::nullopt;
        ServerListing listing{*std::move(addresses), {}, stored.rooms(), stored.is_open()};
        // The verifier checks the alignment of a vector's length, but not that of wider elements.
        ByteReader builds(
            {stored.builds()->Data(), stored.builds()->size() * sizeof(std::uint64_t)});
        while (!builds.at_end()) listing.builds.push_back(builds.get<std::uint64_t>());
        return listing;
      });
}

std::string encode(const MatchOwner& owner) {
  fb::Builder out;
  return finish_as_text(
      out, fb::CreateMatchOwner(out, std::uint64_t(owner.server), owner.term, owner.session));
}

std::optional<MatchOwner> MatchOwner::decode(const std::string& bytes) {
  return read_root<fb::MatchOwner>(bytes, [](const fb::MatchOwner& stored) {
    return std::optional(MatchOwner{ServerId{stored.server()}, stored.term(), stored.session()});
  });
}

std::string encode(const StoredRoom& room) {
  fb::Builder out;
  const auto record = fb::write_bytes(out, encode(UnfinishedMatch{room.record}));
  return finish_as_text(out, fb::CreateStoredRoom(out, record, room.build, room.memory));
}

std::optional<StoredRoom> StoredRoom::decode(const std::string& bytes) {
  return read_root<fb::StoredRoom>(
      bytes, [](const fb::StoredRoom& stored) -> std::optional<StoredRoom> {
        std::optional<UnfinishedMatch> match =
            decode_unfinished_match(fb::read_bytes(stored.record()));
        if (!match) return std::nullopt;
        return StoredRoom{std::move(match->room), stored.build(), stored.memory()};
      });
}

std::string encode(const Letter& letter) {
  fb::Builder out;
  const auto wrap = [&]<class Table>(flatbuffers::Offset<Table> body) {
    return finish_as_text(out,
                          fb::CreateLetter(out, std::uint64_t(letter.from), letter.number,
                                           fb::LetterBodyTraits<Table>::enum_value, body.Union()));
  };
  return std::visit([&](const auto& body) { return wrap(write_body(out, body)); }, letter.body);
}

std::optional<Letter> Letter::decode(const std::string& bytes) {
  return read_root<fb::Letter>(bytes, [](const fb::Letter& stored) -> std::optional<Letter> {
    std::optional<Body> body = read_body(stored);
    if (!body) return std::nullopt;
    return Letter{ServerId{stored.from()}, stored.number(), *std::move(body)};
  });
}

}  // namespace backstep
