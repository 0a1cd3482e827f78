#include "room/room.hpp"

#include <algorithm>

#include "sim/tick_record.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Long enough for a report to arrive over the worst link.
constexpr Duration history_span = 4s;

/// A server that is further behind its clock than this lets the time go rather than race after it.
constexpr Duration max_backlog = 1s;

/// Between these, the socket is read again.
constexpr int max_ticks_at_once = 8;

/// How long a room that is stopped goes on telling its clients how the match ended.
constexpr Duration farewell_time = 1s;

/// How long the first player back in a resumed match waits for the rest.
constexpr Duration resume_patience = 1s;

}  // namespace

Room::Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Forget forget,
           MatchPlan plan, Origin origin, Instant now)
    : services_(&services),
      observer_(std::move(observer)),
      forget_(std::move(forget)),
      plan_(std::move(plan)),
      expected_until_(origin == Origin::backend ? now + services.settings.seat_grace : now),
      awaits_result_(origin == Origin::backend),
      seating_(services.game->table().max_players, plan_.roster) {
  load_data();
}

Room::Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Forget forget,
           ResumedMatch resumed, Instant now)
    : Room(services, std::move(observer), std::move(forget),
           {.options = resumed.setup.options, .roster = resumed.setup.roster}, Origin::backend,
           now) {
  resumed_ = std::move(resumed);
}

void Room::load_data() {
  data_.emplace(services_->loading, [game = services_->game, options = plan_.options] {
    return game->load_data(options);
  });
}

void Room::receive(Member& member, const Address& from, MutableBytes datagram, Instant now) {
  const Member::News news = member.receive(from, datagram, now);
  if (news >= Member::News::review) review_at_ = now;
  if (news >= Member::News::serve) serve_at_ = std::min(serve_at_, member.serve(now));
}

Instant Room::deadline() const {
  return std::min({review_at_, serve_at_, match_ ? match_->seal_time() : never});
}

void Room::advance(Instant now) {
  bool changed = false;
  for (int i = 0; i < max_ticks_at_once && match_ && !closed_ && match_->seal_time() <= now; ++i) {
    seal(now);
    changed = true;
  }
  if (now >= review_at_) {
    review_at_ = review(now);
    changed = true;
  }
  if (changed || now >= serve_at_) serve_all(now);
}

void Room::open_match(Instant now) {
  const bool is_rematch = match_ != nullptr;
  MatchSetup setup;
  Expected<Match> made = make_match(setup);
  if (!made) {
    observer_->on_event(room_event::RoomFailed{made.error()});
    return close_all(
        {made.error().code, "the server could not start the match: " + made.error().message}, now);
  }
  match_ =
      std::make_shared<HostedMatch>(*services_, *observer_, std::move(setup), *std::move(made));
  seating_.lift_bans();
  if (is_rematch && !plan_.roster.empty()) expected_until_ = now + services_->settings.seat_grace;

  const Timeline& timeline = match_->match().timeline();
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    if (!timeline.inputs().occupied(seat_at(i))) continue;
    Seating::Holder& holder = seating_.restore(timeline.player(seat_at(i)), seat_at(i));
    holder.forfeit_at = expected_until_;
    holder.match = match_;
  }
}

Expected<Match> Room::make_match(MatchSetup& setup) {
  const Expected<GameData>& data = *data_->result();
  if (!data) return data.error();
  const HistoryBudget budget{static_cast<std::size_t>(services_->game->ticks_in(history_span)),
                             services_->settings.history_bytes};
  Expected<Match> match = Match::create(services_->game, *data, plan_.options, budget);
  if (!match) return match;

  Expected<> begun;
  if (resumed_) {
    setup = resumed_->setup;
    if (setup.data_fingerprint != data->fingerprint) {
      return Error{ErrorCode::incompatible, "the game's data has changed since the match began"};
    }
    begun = match->restore(std::exchange(resumed_->snapshot, {}));
  } else {
    Entropy& entropy = *services_->entropy;
    setup = {
        .id = entropy.draw<MatchId>(),
        .seed = std::exchange(plan_.seed, std::nullopt).value_or(entropy.draw<std::uint64_t>()),
        .options = plan_.options,
        .roster = plan_.roster,
        .data_fingerprint = data->fingerprint};
    const Buffer saved = std::exchange(plan_.saved_snapshot, {});
    begun = saved.empty() ? match->start(setup) : match->start_from(saved);
  }
  if (!begun) return begun.error();
  return match;
}

Instant Room::start_if_ready(Instant now) {
  if (match_->started() || match_->end() || (draining_ && !resumed_)) return never;
  std::size_t ready = 0;
  for (const auto& member : members_) {
    if (member->match() == match_.get() && member->ready()) ready += member->seats().size();
  }
  std::size_t needed =
      services_->settings.min_players.value_or(services_->game->table().min_players);
  std::size_t expected = plan_.roster.size();
  if (resumed_) {
    needed = 1;
    expected = 0;
    for (const Seating::Holder& holder : seating_.holders()) expected += holder.seats.size();
    if (ready > 0) expected_until_ = std::min(expected_until_, now + resume_patience);
  }
  if (expected > 0) needed = std::min(needed, expected);
  if (ready < expected && now < expected_until_) return expected_until_;
  if (ready < std::max<std::size_t>(needed, 1)) {
    // Nobody but those on a roster could come, and they have had their time.
    if (!plan_.roster.empty()) match_->finish(EndReason::abandoned);
    return never;
  }

  match_->start(now + lead_in(), resumed_.has_value());
  resumed_.reset();
  expected_until_ = now;
  return never;
}

Duration Room::lead_in() const {
  // The schedule has to reach the slowest player, and their first input to come back.
  Duration slowest{};
  for (const auto& member : members_) {
    if (!member->seats().empty()) slowest = std::max(slowest, member->connection().round_trip());
  }
  return std::min<Duration>(slowest * 3 / 2 + 100ms, 1s);
}

void Room::seal(Instant now) {
  Sealer& sealer = match_->sealer();
  if (sealer.running() && now - sealer.last_chance() > max_backlog)
    return sealer.run(now + lead_in());

  if (!members_.empty()) members_.front()->prefetch();
  const Timeline& timeline = match_->match().timeline();
  const bool joins_were_closed = timeline.flags().joins_closed;
  match_->seal(now);
  if (match_->end()) {
    review_at_ = now;
    return;
  }
  if (!sealer.running() && !timeline.flags().held) sealer.run(now + lead_in());
  if (!timeline.messages().leaves.empty()) review_at_ = now;
  if (timeline.flags().joins_closed && !joins_were_closed) turn_away_latecomers(now);

  const auto& kicks = match_->match().instance().requests().kicks;
  if (kicks.none()) return;
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    if (kicks[i] && timeline.inputs().occupied(seat_at(i))) {
      static_cast<void>(kick(timeline.player(seat_at(i)), now));
    }
  }
}

void Room::serve_all(Instant now) {
  serve_at_ = never;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (i + 1 < members_.size()) members_[i + 1]->prefetch();
    Member& member = *members_[i];
    hear_witnesses(member, now, false);
    serve_at_ = std::min(serve_at_, member.serve(now));
    if (member.connection().closed()) review_at_ = now;
  }
}

void Room::hear_witnesses(Member& member, Instant now, bool last) {
  DesyncWatch& watch = member.desyncs();
  const auto seat = [&] {
    return member.seats().empty() ? std::nullopt : std::optional(member.seats().front());
  };
  if (const std::uint64_t count = watch.take_repeats(now, last); count > 0) {
    observer_->on_event(room_event::DesyncsRepeated{member.player(), seat(), count});
  }
  const Desync* const evidence = watch.evidence(last ? never : now);
  if (evidence == nullptr) return;

  Witnesses witnesses;
  for (const auto& other : members_) {
    if (other.get() == &member || other->match() != member.match() || !other->ready()) continue;
    using enum DesyncWatch::Verdict;
    const DesyncWatch::Verdict verdict = other->desyncs().verdict_on(*evidence);
    if (verdict == pending && !last && now < watch.hearing_ends()) return;
    witnesses.with_server += verdict == with_server ? 1 : 0;
    witnesses.with_client += verdict == with_client ? 1 : 0;
    witnesses.with_neither += verdict == with_neither ? 1 : 0;
  }
  Desync desync = watch.close_case();
  desync.player = member.player();
  desync.seat = seat();
  desync.client_build = member.hello()->game.build;
  desync.witnesses = witnesses;
  observer_->on_event(std::move(desync));
}

Expected<> Room::send_command(Bytes payload) {
  if (auto fits = check_command_size(payload); !fits) return fits;
  if (!match_ || match_->end()) return Error{ErrorCode::refused, "the room has no match under way"};
  if (match_->sealer().offer_server_command({payload.begin(), payload.end()})) return {};
  return Error{ErrorCode::limit_exceeded,
               "too many of the server's commands are waiting for a tick"};
}

void Room::stop(Instant now) {
  if (match_ && !match_->end() && (match_->started() || awaits_result_)) {
    match_->finish(EndReason::stopped);
  }
  draining_ = true;
  review_at_ = now;
  close_at_ = std::min(close_at_, now + (in_play() ? farewell_time : Duration{}));
}

void Room::suspend(Instant now) {
  if (match_ && !match_->end() && (match_->started() || resumed_)) {
    return close_all({ErrorCode::timed_out, "the server has stopped, and may come back"}, now);
  }
  stop(now);
  close_all(room_closed(), now);
}

void Room::close_all(const Error& reason, Instant now) {
  closed_ = true;
  review_at_ = now;
  for (const auto& member : members_) member->close(reason, now);
}

bool Room::in_play() const {
  return std::ranges::any_of(members_, [](const auto& member) {
    const HostedMatch* const match = member->match();
    if (match == nullptr || !match->started()) return false;
    return match->end() ? !member->has_heard_the_end() : !member->seats().empty();
  });
}

}  // namespace backstep
