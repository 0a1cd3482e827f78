#include "room/desync/desync_votes.hpp"

namespace backstep {

void report_desyncs(Member& member, std::span<const std::unique_ptr<Member>> members,
                    RoomObserver& observer, Instant now, bool last) {
  DesyncDetector& detector = member.desyncs();
  const auto seat = [&] {
    return member.seats().empty() ? std::nullopt : std::optional(member.seats().front());
  };
  if (const std::uint64_t count = detector.take_repeats(now, last); count > 0) {
    observer.on_event(room_event::DesyncsRepeated{member.player(), seat(), count});
  }
  const Desync* const evidence = detector.evidence(last ? never : now);
  if (evidence == nullptr) return;

  Votes votes;
  for (const auto& other : members) {
    if (other.get() == &member || other->match() != member.match() || !other->ready()) continue;
    using enum DesyncDetector::Vote;
    const DesyncDetector::Vote vote = other->desyncs().vote_on(*evidence);
    if (vote == pending && !last && now < detector.voting_ends()) return;
    votes.with_server += vote == with_server ? 1 : 0;
    votes.with_client += vote == with_client ? 1 : 0;
    votes.with_neither += vote == with_neither ? 1 : 0;
  }
  Desync desync = detector.take_evidence();
  desync.player = member.player();
  desync.seat = seat();
  desync.client_build = member.hello()->game.build;
  desync.votes = votes;
  observer.on_event(std::move(desync));
}

}  // namespace backstep
