#include "server/fleet/referrals.hpp"

#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Any more dial again.
constexpr std::size_t max_waiting = 16384;
/// By then a client has begun another handshake, or gone elsewhere.
constexpr Duration search_patience = 4s;
constexpr Duration search_interval = 100ms;
/// A client whose own link has failed reaches its room again in this time, if that is still open.
constexpr Duration head_start = 700ms;

/// A token names its room, and leads to no other whatever match its holder claims to be in.
bool is_about(const OutcomeQuery& query, const RoomRecord& room) {
  return room.name == query.room && (query.room_id == RoomId{} || query.room_id == room.id);
}

bool wants_any_room(const OutcomeQuery& query) { return query.room_id == RoomId{} && !query.match; }

}  // namespace

void Referrals::refer(const Admission& admission) {
  if (waiting_ >= max_waiting) return;
  const OutcomeQuery query = Listener::query_of(admission);
  const auto [entry, is_new] =
      searches_.try_emplace({query.room, query.room_id, query.match}, Search{query});
  Search& search = entry->second;
  search.give_up_at = services_->now() + search_patience;
  if (search.clients.insert_or_assign(admission.player, admission).second) {
    ++waiting_;
    search.last_newcomer_at = services_->now();
  }
  if (is_new) look_again(entry->first, {});
}

void Referrals::look_again(const Key& key, Duration wait) {
  retries_.emplace(services_->now() + wait, key);
}

void Referrals::advance() {
  std::vector<Key> due;
  for (const Instant now = services_->now(); deadline() <= now;)
    due.push_back(std::move(retries_.extract(retries_.begin()).mapped()));
  for (const Key& key : due) look(key);
}

void Referrals::look(const Key& key) {
  const Search& search = searches_.at(key);
  if (services_->now() >= search.give_up_at) return finish(key, nullptr);
  if (registry_->is_down() || replicator_->find(search.query) != nullptr)
    return settle_here(key, false);
  locate(*services_, search.query,
         [this, key](const Expected<Whereabouts>& found) { on_located(key, found); });
}

void Referrals::on_located(const Key& key, const Expected<Whereabouts>& found) {
  const OutcomeQuery& query = searches_.at(key).query;
  if (!found) return settle_here(key, found.error().code == ErrorCode::not_found);
  if (found->is_unfinished()) {
    return is_about(query, found->room->record) ? follow_unfinished(key, *found)
                                                : settle_here(key, true);
  }
  const Expected<MatchResult> result = parse_result(found->result);
  if (wants_any_room(query) || !result || result->room != query.room) return settle_here(key, true);
  const Duration waited = services_->now() - searches_.at(key).last_newcomer_at;
  const bool ended_here = services_->journal.store().results().room_of(found->match).has_value();
  if (query.match && !ended_here && waited < head_start)
    return look_again(key, head_start - waited);
  const message::Outcome outcome{found->match, result->end};
  finish(key, [&outcome](Listener& listener, const Admission& client, Instant now) {
    listener.tell_outcome(client, now, outcome);
  });
}

void Referrals::follow_unfinished(const Key& key, const Whereabouts& found) {
  const StoredRoom& room = *found.room;
  const auto send_to = [&](const ServerAddresses& server) {
    finish(key, [&](Listener& listener, const Admission& client, Instant now) {
      listener.redirect(client, room.record.id, server, now);
    });
  };
  if (found.has_lively_owner() && found.lease->addresses.front() != services_->addresses.front())
    return send_to(found.lease->addresses);
  if (!takeovers_->is_orphan(found))
    return look_again(key, found.lease ? std::min<Duration>(found.lease_left + 1ms, sync_interval)
                                       : search_interval);

  const auto done = [this, key, match = found.match] {
    look_again(key, replicator_->find(match) != nullptr ? Duration{} : search_interval);
  };
  if (takeovers_->take(found, false, done)) return;
  const std::vector<ServerAddresses> others = registry_->fallbacks_for(room.record.id, room.build);
  if (others.empty()) return look_again(key, sync_interval);
  send_to(others[services_->entropy.draw<std::size_t>() % others.size()]);
}

void Referrals::settle_here(const Key& key, bool is_unknown_elsewhere) {
  using enum Replicator::Stage;
  const OutcomeQuery& query = searches_.at(key).query;
  const Replicator::Held* const held = replicator_->find(query);
  // Until its result is being filed, a match may turn out to be another server's.
  if (held != nullptr && held->stage < ending) {
    const bool has_room =
        services_->rooms.listener().has_room_for(searches_.at(key).clients.begin()->second);
    return has_room ? finish(key, &Listener::admit_here) : look_again(key, search_interval);
  }
  if (wants_any_room(query)) return finish(key, &Listener::admit_here);
  if (held != nullptr && held->stage == ending) return look_again(key, search_interval);

  const ResultStore& results = services_->journal.store().results();
  const bool is_known_here =
      held != nullptr || (query.match ? results.room_of(*query.match).has_value()
                                      : results.last_match_of(query.room_id).has_value());
  if (!is_known_here && !(is_unknown_elsewhere && registry_->is_settled()))
    return look_again(key, sync_interval);
  finish(key, [](Listener& listener, const Admission& client, Instant now) {
    listener.tell_outcome(client, now);
  });
}

void Referrals::finish(const Key& key,
                       const std::function<void(Listener&, const Admission&, Instant)>& serve) {
  const auto search = searches_.extract(key);
  waiting_ -= search.mapped().clients.size();
  if (!serve) return;
  for (const auto& [player, client] : search.mapped().clients)
    serve(services_->rooms.listener(), client, services_->now());
}

}  // namespace backstep
