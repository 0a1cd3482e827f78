#include "server/fleet/replication/replicator.hpp"

#include "server/fleet/fleet_results.hpp"
#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

/// Of a match that has ended, while the backend or the bucket is down.
constexpr Duration ended_replay_lifetime = std::chrono::minutes{10};

/// Beyond the orphan time. By then the match has been played elsewhere, or set aside.
constexpr Duration decline_lifetime = std::chrono::hours{1};

void log_declined(EventLog& log, const RoomRecord& room, const std::string& why) {
  LogFields line = fields_of(room);
  line.emplace_back("error", why);
  log.write(Severity::warning, "room_declined", std::move(line));
}

}  // namespace

// Finding

Replicator::Held* Replicator::held(MatchId match) {
  const auto found = matches_.find(match);
  return found != matches_.end() ? &found->second : nullptr;
}

const Replicator::Held* Replicator::find(MatchId match) const {
  const auto found = matches_.find(match);
  return found != matches_.end() ? &found->second : nullptr;
}

const Replicator::Held* Replicator::find(const OutcomeQuery& query) const {
  const auto [first, last] = by_name_.equal_range(query.room);
  for (const auto& [name, match] : std::ranges::subrange(first, last)) {
    const Held& held = matches_.at(match);
    const bool is_wanted =
        query.match.value_or(match) == match &&
        (query.room_id == RoomId{} || query.room_id == held.replica.room().record.id);
    if (is_wanted && held.stage <= Stage::filing) return &held;
  }
  return nullptr;
}

Replicator::Held& Replicator::add(StoredRoom room, const GameRef& game, Stage stage) {
  const MatchId match = room.match();
  by_name_.emplace(room.record.name, match);
  due_.insert(match);
  return matches_.emplace(match, Held{{*services_, std::move(room), game}, stage}).first->second;
}

void Replicator::forget(MatchId match) {
  const auto gone = matches_.extract(match);
  const auto [first, last] = by_name_.equal_range(gone.mapped().replica.room().record.name);
  by_name_.erase(std::ranges::find(first, last, match, &decltype(by_name_)::value_type::second));
}

// What rooms report

void Replicator::record(const std::string& room, const GameRef& game, RoomEvent event,
                        Stored stored) {
  using namespace room_event;
  Journal& journal = services_->journal;
  const auto if_playing = [this](MatchId match) {
    Held* const found = held(match);
    return found != nullptr && found->stage <= Stage::handed_over ? found : nullptr;
  };
  if (auto* const opened = std::get_if<MatchOpened>(&event))
    return open(game, std::move(*opened), std::move(stored));
  if (const auto* const ended = std::get_if<MatchEnded>(&event)) {
    if (Held* const found = if_playing(ended->match))
      end(*found, result_of(room, *ended), event, std::move(stored));
    return;
  }
  if (const auto* const aside = std::get_if<MatchSetAside>(&event)) {
    if (Held* const found = if_playing(aside->match)) set_aside(*found, *aside, std::move(stored));
    return;
  }
  if (const auto* const changed = std::get_if<RoomChanged>(&event)) {
    Held* const found = if_playing(changed->room.setup.id);
    if (found == nullptr) return;
    found->replica.update(changed->room);
  } else if (const auto* const recovered = std::get_if<MatchRecovered>(&event)) {
    if (Held* const found = held(recovered->setup.id)) {
      found->replica.set_memory(recovered->memory);
      found->is_last_resort = true;
    }
  } else if (const auto* const discarded = std::get_if<MatchDiscarded>(&event)) {
    if (Held* const found = if_playing(discarded->match)) discard(*found);
  }
  journal.record(room, game, std::move(event), std::move(stored));
}

void Replicator::open(const GameRef& game, room_event::MatchOpened opened, Stored stored) {
  const std::string name = opened.room.name;
  const MatchId match = opened.room.setup.id;
  add({opened.room, fingerprint(game->identity), opened.memory}, game, Stage::opening)
      .is_last_resort = true;
  const auto on_stored = [this, match, stored = std::move(stored)](const Expected<>& outcome) {
    Held* const found = held(match);
    if (found == nullptr) return;
    if (!outcome) {
      forget(match);
      return stored(outcome);
    }
    found->stage = Stage::playing;
    found->on_first_write = [stored] { stored({}); };
    due_.insert(match);
  };
  services_->journal.record(name, game, std::move(opened),
                            [post = services_->post, on_stored](const Expected<>& outcome) {
                              post([on_stored, outcome] { on_stored(outcome); });
                            });
}

void Replicator::discard(Held& held) {
  if (held.stage == Stage::opening) return forget(held.replica.room().match());
  held.stage = Stage::erasing;
  held.on_first_write = nullptr;
}

void Replicator::end(Held& held, MatchResult result, const RoomEvent& event, Stored stored) {
  const MatchId match = held.replica.room().match();
  result.replay_url = services_->folder.url_of(services_->folder.replay(match));
  held.stage = Stage::ending;
  held.replica.give_up_name();
  held.ending = {result_json(result, *held.replica.game()), event, std::move(stored)};
  due_.insert(match);
}

void Replicator::set_aside(Held& held, const room_event::MatchSetAside& aside, Stored stored) {
  const RoomRecord& room = held.replica.room().record;
  end(held, set_aside_result(room, aside.tick, aside.why.message), aside, std::move(stored));
  if (held.is_last_resort) return;
  held.ending->is_declined = true;
  declined_[aside.match] = services_->now() + services_->orphan_time + decline_lifetime;
  log_declined(services_->log, room, aside.why.message);
}

// Matches from elsewhere

void Replicator::recover(const RoomRecord& record, const GameRef& game, bool is_playable,
                         std::function<void()> resume) {
  Held& held = add({record, fingerprint(game->identity)}, game, Stage::confirming);
  held.replica.doubt();
  held.is_playable = is_playable;
  held.is_last_resort = !is_playable;
  held.on_first_write = std::move(resume);
}

void Replicator::import(StoredRoom room, const GameRef& game, std::string owner_text,
                        Expected<MatchImage> image, bool is_last_resort) {
  const RoomRecord record = room.record;
  Held& held = add(std::move(room), game, Stage::playing);
  held.is_last_resort = is_last_resort || !image;
  if (!image) {
    held.replica.inherit(std::move(owner_text), {}, 0);
    services_->journal.import({.room = record, .game = game}, {});
    return this->record(record.name, game,
                        room_event::MatchSetAside{record.setup.id, Tick{}, image.error()}, nullptr);
  }
  const Tick last_tick = image->checkpoint.last_tick();
  held.replica.inherit(std::move(owner_text), image->replay, image->stored_size);
  services_->journal.import({.room = record, .game = game}, std::move(image->replay));
  services_->journal.adopt(image->checkpoint, game->identity.tick_rate);
  if (const Expected<> resumed =
          services_->rooms.resume(game, std::move(image->checkpoint), held.replica.room().memory);
      !resumed)
    this->record(record.name, game,
                 room_event::MatchSetAside{record.setup.id, last_tick, resumed.error()}, nullptr);
}

void Replicator::import_ended(StoredRoom room, std::string owner_text, Buffer replay,
                              std::string result) {
  const auto game = std::make_shared<GameDescription>();
  Held& held = add(std::move(room), game, Stage::delivering);
  held.replica.inherit(std::move(owner_text), {}, 0);
  // It may be this folder's own, from an earlier run.
  if (services_->journal.store().results().room_of(held.replica.room().match())) return;
  services_->journal.import({.room = held.replica.room().record, .game = game}, std::move(replay));
  held.ending = {std::move(result)};
  file(held);
}

// Moving

void Replicator::pin_checkpoint(MatchId match, bool is_pinned) {
  if (Held* const found = held(match)) found->replica.pin_checkpoint(is_pinned);
}

Transaction Replicator::hand_over(MatchId match, ServerId server) {
  Held& held = matches_.at(match);
  Transaction transaction;
  transaction.allow_when_full(services_->keys.servers());
  held.replica.write(transaction);
  held.replica.doubt();
  held.stage = Stage::handed_over;
  held.replica.pass_to(transaction, server, held.replica.room().record.setup.term + 1);
  return transaction;
}

void Replicator::take_back(MatchId match) {
  Held* const found = held(match);
  if (found == nullptr || found->stage != Stage::handed_over) return;
  found->stage = Stage::playing;
  due_.insert(match);
}

void Replicator::release(MatchId match, bool keeps_replay) {
  Held* const found = held(match);
  if (found == nullptr || found->stage >= Stage::filing) return;
  found->stage = Stage::leaving;
  found->keeps_replay = keeps_replay;
  found->on_first_write = nullptr;
  services_->rooms.let_go(found->replica.room().record.id);
  due_.insert(match);
}

void Replicator::finish_leaving(Held& held) {
  const MatchId match = held.replica.room().match();
  if (services_->rooms.presence(held.replica.room().record.id) != LocalRooms::Presence::absent)
    return;
  held.stage = Stage::releasing;
  services_->journal.release(match, held.keeps_replay);
  services_->journal.when_stored(
      [this, match, post = services_->post](const Expected<>& /*outcome*/) {
        post([this, match] { forget(match); });
      });
}

// Keeping the store up to date

void Replicator::advance() {
  if (std::exchange(contacts_, registry_->contacts()) != contacts_) {
    for (auto& [match, held] : matches_) held.is_doubted = true;
    hurry();
  }
  if (const Instant now = services_->now(); now >= round_at_) {
    round_at_ = now + sync_interval;
    note_deliveries();
    std::erase_if(declined_, [now](const auto& entry) { return entry.second <= now; });
    for (const auto& [match, held] : matches_) due_.insert(due_.end(), match);
  }
  while (!due_.empty()) {
    if (Held* const found = held(due_.extract(due_.begin()).value())) attend(*found);
  }
}

void Replicator::attend(Held& held) {
  using enum Stage;
  if (held.stage == leaving) return finish_leaving(held);
  if (held.stage == playing) update_fallbacks(held);
  if (registry_->is_down()) return go_on_without_store(held);
  const bool has_work = held.stage == confirming || held.stage == playing || held.stage == ending ||
                        held.stage == erasing;
  if (!has_work || held.is_busy || registry_->contacts() == 0) return;

  if (std::exchange(held.is_doubted, false)) held.replica.doubt();
  if (held.replica.is_in_doubt()) return probe(held);
  if (held.stage == erasing) return erase(held);
  if (held.stage == ending && held.ending->is_declined)
    return held.replica.has_caught_up() ? disown(held) : write(held);
  // Until then, a server with a better claim may be about to tell a store that has forgotten it.
  if (held.stage == ending && registry_->is_settled()) return write_result(held);
  write(held);
}

void Replicator::update_fallbacks(Held& held) {
  if (std::exchange(held.fallbacks_version, registry_->version()) == registry_->version()) return;
  const StoredRoom& room = held.replica.room();
  services_->rooms.set_fallbacks(room.record.id,
                                 registry_->fallbacks_for(room.record.id, room.build));
}

void Replicator::go_on_without_store(Held& held) {
  // A new match can be nobody else's, unlike one from an earlier run.
  if (held.stage == Stage::playing && held.on_first_write)
    std::exchange(held.on_first_write, nullptr)();
}

void Replicator::submit(Held& held, Transaction transaction,
                        std::function<void(Held&, const std::vector<StoreReply>&)> done) {
  held.is_busy = true;
  const auto finish = [this, match = held.replica.room().match(),
                       done = std::move(done)](const StoreOutcome& outcome) {
    Held* const found = this->held(match);
    if (found == nullptr || !std::exchange(found->is_busy, false) || found->stage >= Stage::leaving)
      return;
    if (outcome) return done(*found, *outcome);
    found->replica.doubt();
    go_on_without_store(*found);
    if (outcome.error().code == ErrorCode::refused) due_.insert(match);
    if (outcome.error().code == ErrorCode::limit_exceeded) note_full_store(outcome.error());
  };
  services_->store.submit(std::move(transaction), finish);
}

void Replicator::note_full_store(const Error& error) {
  constexpr Duration interval = std::chrono::seconds{10};
  ++services_->metrics.refusals;
  full_until_ = services_->now() + 2 * sync_interval;
  if (services_->now() < log_fullness_at_) return;
  log_fullness_at_ = services_->now() + interval;
  services_->log.write(Severity::error, "store_full", {{"error", error.message}});
}

void Replicator::probe(Held& held) {
  submit(held, held.replica.probe(), [this](Held& probed, const std::vector<StoreReply>& replies) {
    const MatchId match = probed.replica.room().match();
    const bool had_whole_replay =
        probed.replica.has_whole_replay() || probed.stage == Stage::confirming;
    const auto [is_ours, has_copy, result] = probed.replica.read_probe(replies);
    if (!is_ours && probed.stage == Stage::erasing) return forget(match);
    if (is_ours && has_copy && result.empty() && !probed.is_playable &&
        probed.stage == Stage::confirming) {
      log_declined(services_->log, probed.replica.room().record,
                   "the server lacks its build, or its replay is damaged");
      release(match, true);
    } else if (is_ours && (result.empty() || probed.stage == Stage::erasing)) {
      due_.insert(match);
    } else if (is_ours && probed.stage == Stage::ending && result == probed.ending->result) {
      file(probed);  // Only the answer was lost.
    } else if (is_ours && probed.stage == Stage::confirming && parse_result(result)) {
      probed.ending = {result};
      file(probed);
    } else {
      ++services_->metrics.fenced;
      services_->log.write_limited(Severity::warning, "room_fenced",
                                   fields_of(probed.replica.room().record));
      release(match, !had_whole_replay);
    }
  });
}

void Replicator::write(Held& held) {
  Transaction transaction;
  if (held.stage == Stage::confirming || is_draining_)
    transaction.allow_when_full(services_->keys.servers());
  held.replica.write(transaction);
  if (transaction.commands.empty()) return;
  submit(held, std::move(transaction),
         [this](Held& written, const std::vector<StoreReply>& /*replies*/) {
           written.replica.on_written();
           if (written.stage == Stage::confirming) written.stage = Stage::playing;
           if (written.on_first_write) std::exchange(written.on_first_write, nullptr)();
           if (written.stage == Stage::ending && registry_->is_settled())
             due_.insert(written.replica.room().match());
         });
}

void Replicator::write_result(Held& held) {
  const StoreKeys& keys = services_->keys;
  const MatchId match = held.replica.room().match();
  Transaction transaction;
  transaction.allow_when_full(keys.results());
  held.replica.write(transaction);
  publish_result(transaction, *services_, match, held.ending->result);
  for (std::string key :
       {keys.replay(match), keys.checkpoint(match, false), keys.checkpoint(match, true)})
    transaction.renew(std::move(key), ended_replay_lifetime);
  submit(held, std::move(transaction),
         [this](Held& written, const std::vector<StoreReply>& /*replies*/) {
           written.replica.on_written();
           file(written);
         });
}

void Replicator::disown(Held& held) {
  // To the others, this is like the match of a server that has just vanished.
  const auto nobody = services_->entropy.draw<ServerId>();
  Transaction transaction;
  transaction.allow_when_full(services_->keys.servers());
  held.replica.write(transaction);
  held.replica.pass_to(transaction, nobody, held.replica.room().record.setup.term);
  transaction.add("SADD", services_->keys.servers(), id_text(nobody));
  submit(held, std::move(transaction),
         [this](Held& disowned, const std::vector<StoreReply>& /*replies*/) {
           release(disowned.replica.room().match(), !disowned.replica.has_whole_replay());
         });
}

// After the result

void Replicator::file(Held& held) {
  const MatchId match = held.replica.room().match();
  Ending ending = *std::exchange(held.ending, std::nullopt);
  held.stage = Stage::filing;
  const Stored filed = [this, match, post = services_->post,
                        stored = std::move(ending.stored)](const Expected<>& outcome) {
    if (stored) stored(outcome);
    post([this, match] { matches_.at(match).stage = Stage::delivering; });
  };
  Journal& journal = services_->journal;
  if (!ending.event) return journal.end_as(match, std::move(ending.result), filed);
  journal.record(held.replica.room().record.name, held.replica.game(), *std::move(ending.event),
                 filed);
}

void Replicator::note_deliveries() {
  const std::set<MatchId> unposted = services_->journal.store().results().unposted_matches();
  for (auto& [match, held] : matches_) {
    const bool uploads = bool(services_->awaits_upload);
    if (held.stage != Stage::delivering || (uploads && services_->awaits_upload(match))) continue;
    if (!unposted.contains(match)) {
      held.stage = Stage::erasing;
    } else if (uploads && !std::exchange(held.is_uploaded, true)) {
      // Or a server that posts the result in this one's place would upload its lesser copy too.
      services_->store.submit(held.replica.erase_replay());
    }
  }
}

void Replicator::erase(Held& held) {
  submit(held, held.replica.erase(),
         [this](Held& erased, const std::vector<StoreReply>& /*replies*/) {
           forget(erased.replica.room().match());
         });
}

void Replicator::add_metrics(FleetMetrics& metrics) const {
  for (const auto& [match, held] : matches_) {
    metrics.waiting_results += held.stage == Stage::ending ? 1 : 0;
    metrics.ended += held.stage >= Stage::filing && held.stage <= Stage::erasing ? 1 : 0;
  }
}

}  // namespace backstep
