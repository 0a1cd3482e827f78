#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "base/token_bucket.hpp"
#include "protocol/messages.hpp"
#include "room/host/hosted_match.hpp"

namespace backstep {

class Member;

/// Passes a room's messages on. It keeps the latest in a log, and for each client how far it has
/// read, so one that reconnects misses nothing. Where it cannot tell what a client has had, it
/// sends too much: clients drop the repeats.
class MessageRelay {
 public:
  /// Each log drops its oldest messages once they cost more than this.
  static constexpr std::size_t max_log_cost = 1 << 20;

  /// `services` must outlive it.
  explicit MessageRelay(RoomServices& services);

  /// Call it when a connection is first placed in a match. A newcomer is told nothing from before
  /// its time; one who `was_here_before` this run of the room is told all that it has missed.
  void enrol(const Member& member, bool was_here_before, Instant now);
  /// Passes on what a member has posted, as far as its rate allows. Returns when more of it will
  /// be.
  Instant collect(Member& member, Instant now);
  /// Sends a member what is due. Returns when to do so again, unless a message comes first.
  Instant deliver(Member& member, Instant now);

  Expected<> take_from_backend(message::Mail mail, Instant now);

 private:
  struct Entry {
    Instant time;
    std::size_t cost = 0;
    std::vector<PlayerId> to;
    std::shared_ptr<const Buffer> delivery;
  };

  struct Log {
    std::deque<Entry> entries;
    std::uint64_t first = 0;  ///< How many have been dropped.
    std::size_t cost = 0;

    void append(Entry entry);
  };

  /// What delayed spectators say has a log of its own, which nobody else reads.
  enum LogIndex : std::uint8_t { live, delayed_spectators };
  /// How many of each log's messages have been passed.
  using Place = std::array<std::uint64_t, 2>;

  /// What is kept for a player or a spectator from one connection to the next.
  struct Mailbox {
    TokenBucket budget;
    std::uint64_t login = 0;
    Instant last_served;
    std::uint32_t last_taken = 0;
    Place sent{};
    Place arrived{};
  };

  Mailbox* find(const Member& member);
  [[nodiscard]] Duration delay_for(const Member& member) const;
  void append(LogIndex log, std::uint64_t source, RoomMessage sent, message::Mail mail,
              Instant now);
  Instant send_from(LogIndex index, Duration delay, Mailbox& mailbox, Member& member, Instant now);

  RoomServices* services_;
  std::unique_ptr<std::array<Log, 2>> logs_;  ///< Once there has been a message.
  std::map<std::pair<PlayerId, Audience>, Mailbox> mailboxes_;
  TokenBucket backend_budget_;
  std::uint64_t backend_source_ = 0;
  std::uint32_t backend_sequence_ = 0;
};

}  // namespace backstep
