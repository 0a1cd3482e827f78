#include "server/fleet/agones/agones_policy.hpp"

#include <algorithm>

namespace backstep {

AgonesPolicy::Advice AgonesPolicy::advise(const Listing& listing, const Load& load, Instant now) {
  // Being Allocated is what keeps Agones from deleting a server that has matches or results.
  const bool is_needed = load.rooms > 0 || load.owes_files;
  const bool is_kept =
      listing.state == State::allocated || (listing.state == State::ready && listing.is_retiring);
  if (!is_kept || is_needed || listing.counter.count > 0) needed_at_ = now;
  if (listing.has_capacity) open_at_ = now;
  const bool is_idle = now - needed_at_ >= idle_time;

  Advice advice{.capacity = new_capacity(listing.counter,
                                         !is_idle && !listing.is_retiring && !load.refuses_rooms)};
  if (!advice.capacity) advice.count_change = count_change(listing.counter, load.rooms, now);
  if (listing.state == State::ready && is_needed) advice.become = State::allocated;
  // The last allocation has had its time to become a room.
  if (is_idle && now - open_at_ >= promise_time) {
    advice.become = listing.is_retiring ? State::shutdown : State::ready;
    open_at_ = now;
  }
  return advice;
}

std::int64_t AgonesPolicy::count_change(Counter counter, std::int64_t rooms, Instant now) {
  const std::int64_t excess = counter.count - std::min(rooms, counter.capacity);
  promised_ = std::min(promised_, excess);
  if (promised_ > 0 && now - promised_since_ < promise_time) return 0;
  const std::int64_t change = -promised_;
  promised_ = excess + change;
  promised_since_ = now;
  return change;
}

std::optional<std::int64_t> AgonesPolicy::new_capacity(Counter counter, bool wants_allocations) {
  if (counter.capacity > 0) {
    withheld_capacity_ = wants_allocations ? 0 : counter.capacity;
    return wants_allocations ? std::nullopt : std::optional<std::int64_t>(0);
  }
  return wants_allocations && withheld_capacity_ > 0 ? std::optional(withheld_capacity_)
                                                     : std::nullopt;
}

}  // namespace backstep
