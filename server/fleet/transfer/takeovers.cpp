#include "server/fleet/transfer/takeovers.hpp"

#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

// Each claim holds a replay in memory.
constexpr std::size_t max_claims = 1024;
constexpr std::size_t max_claimed_bytes = 256 << 20;

}  // namespace

bool Takeovers::is_orphan(const Whereabouts& found) const {
  const bool is_in_hand = claims_.contains(found.match) || arrivals_->contains(found.match) ||
                          replicator_->find(found.match) != nullptr;
  // This server may have missed the answer to its own claim, or a handover.
  const bool is_unowned = !found.lease || found.owner.server == services_->self;
  return found.room && !is_in_hand && is_unowned && registry_->is_settled();
}

Expected<> Takeovers::take(const Whereabouts& found, bool at_any_cost, std::function<void()> done) {
  LocalRooms::Load promised;
  std::size_t claimed_bytes = 0;
  for (const auto& [match, claim] : claims_) {
    claimed_bytes += claim.found.replay_size;
    promised.rooms += claim.game ? 1 : 0;
    promised.memory += claim.game ? claim.found.room->memory : 0;
  }
  if (claims_.size() >= max_claims || claimed_bytes >= max_claimed_bytes)
    return Error{ErrorCode::room_full, "too many rooms are on their way to the server"};
  if (replicator_->has_declined(found.match) && !at_any_cost)
    return Error{ErrorCode::incompatible, "the server could not play the match"};

  Claim claimed{.found = found, .is_last_resort = at_any_cost, .done = std::move(done)};
  if (found.is_unfinished()) {
    const Expected<GameRef> game = services_->rooms.check_room(*found.room, promised);
    if (!game && !at_any_cost) return game.error();
    claimed.game = game ? *game : nullptr;
  } else if (const Expected<MatchResult> result = parse_result(found.result); !result) {
    return result.error();
  } else if (!services_->rooms.listing().is_open) {
    return Error{ErrorCode::refused, "the server takes no more matches"};
  }
  const MatchId match = found.match;
  claims_[match] = std::move(claimed);
  download_replay(*services_, found, [this, match](Expected<ReplayStart> replay) {
    if (!replay) return finish(match);
    claims_.at(match).replay = *std::move(replay);
    claim(match);
  });
  return {};
}

void Takeovers::claim(MatchId match) {
  const StoreKeys& keys = services_->keys;
  const Whereabouts& found = claims_.at(match).found;
  StoredRoom room = *found.room;
  MatchSetup& setup = room.record.setup;
  setup.term = found.owner.term + 1;
  if (found.is_unfinished()) setup.begin_epoch();
  std::string owner_text =
      encode(MatchOwner{services_->self, setup.term, services_->entropy.draw<std::uint64_t>()});

  Transaction claiming;
  claiming.expect(keys.owner(match), found.owner_text);
  claiming.expect(keys.record(match), found.room_text);
  claiming.expect(keys.result(match), found.result);
  if (found.owner.server != services_->self) claiming.expect(keys.lease(found.owner.server), "");
  read_checkpoints(claiming, keys, match);
  claiming.allow_when_full(keys.owner(match));
  claiming.add("SREM", keys.matches(found.owner.server), id_text(match));
  claiming.add("SADD", keys.matches(services_->self), id_text(match));
  claiming.renew(keys.matches(services_->self));
  claiming.set(keys.owner(match), owner_text);
  claiming.set(keys.record(match), encode(room));
  claiming.set(keys.taken(match), std::to_string(setup.term), taken_lifetime);
  services_->store.submit(
      std::move(claiming), [this, match, room = std::move(room),
                            owner_text = std::move(owner_text)](const StoreOutcome& replies) {
        if (replies) import(claims_.at(match), room, owner_text, std::span(*replies).first(2));
        finish(match);
      });
}

void Takeovers::import(Claim& claim, StoredRoom room, std::string owner_text,
                       std::span<const StoreReply> checkpoints) {
  Expected<MatchImage> image =
      MatchImage::assemble(room.record, std::move(claim.replay), checkpoints);
  if (!claim.found.is_unfinished()) {
    return replicator_->import_ended(std::move(room), std::move(owner_text),
                                     image ? std::move(image->replay) : Buffer{},
                                     std::move(claim.found.result));
  }
  ++services_->metrics.taken_over;
  LogFields line = fields_of(room.record);
  line.emplace_back("epoch", room.record.setup.epoch);
  if (image) line.emplace_back("tick", image->checkpoint.last_tick().number);
  services_->log.write(Severity::warning, "room_taken_over", std::move(line));

  // A game that no build has is refused when it is resumed.
  const GameRef game = claim.game ? claim.game
                                  : std::make_shared<GameDescription>(
                                        GameDescription{image ? image->game : GameIdentity{}});
  replicator_->import(std::move(room), game, std::move(owner_text), std::move(image),
                      claim.is_last_resort);
}

void Takeovers::finish(MatchId match) { claims_.extract(match).mapped().done(); }

}  // namespace backstep
