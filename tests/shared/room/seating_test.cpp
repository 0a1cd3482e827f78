#include "room/membership/seating.hpp"

#include <algorithm>
#include <array>

#include <gtest/gtest.h>

#include <backstep/game.h>
#include <backstep/math/random.hpp>

namespace backstep::testing {
namespace {

using Seats = std::vector<Seat>;
using Roster = std::vector<RosterEntry>;

constexpr PlayerId ann{1};
constexpr PlayerId bob{2};
constexpr PlayerId cat{3};

Seats claim(Seating& seating, PlayerId player, const Ticket& ticket = {}) {
  const Expected<Seating::Holder*> holder = seating.claim(player, ticket);
  return holder ? (*holder)->seats : Seats{};
}

template <class T>
void expect_error(const Expected<T>& outcome, ErrorCode code, const std::string& words) {
  ASSERT_FALSE(outcome) << words;
  EXPECT_EQ(outcome.error().code, code) << words;
  EXPECT_NE(outcome.error().message.find(words), std::string::npos) << outcome.error().message;
}

TEST(Seating, GivesTheLowestFreeSeatsOrNoneAtAll) {
  Seating seating(4, {});
  EXPECT_EQ(claim(seating, ann, {.seat = Seat{1}}), Seats{Seat{1}});
  EXPECT_EQ(claim(seating, bob, {.seat_count = 2}), (Seats{{0}, {2}}));
  expect_error(seating.claim(cat, {.seat_count = 2}), ErrorCode::room_full, "4 players");
  EXPECT_EQ(seating.find(cat), nullptr);
  EXPECT_EQ(seating.taken(), 3U);
}

TEST(Seating, RefusesANamedSeatThatIsTakenOrDoesNotExist) {
  Seating seating(4, {});
  claim(seating, ann, {.seat = Seat{1}});
  expect_error(seating.claim(bob, {.seat = Seat{0}, .seat_count = 2}), ErrorCode::refused,
               "seat 1 is another player's");
  expect_error(seating.claim(bob, {.seat = Seat{3}, .seat_count = 2}), ErrorCode::refused,
               "no seat 4");
}

TEST(Seating, FollowsARosterWhateverTheTicketAsks) {
  Seating seating(4, {{ann, {3}, {30}}, {bob, {0}, {}}, {ann, {1}, {10}}});
  EXPECT_EQ(claim(seating, ann, {.seat = Seat{0}}), (Seats{{1}, {3}}));
  EXPECT_EQ(claim(seating, bob, {.seat_count = 2}), Seats{Seat{0}});
  expect_error(seating.claim(cat, {}), ErrorCode::refused, "roster");
  EXPECT_EQ(seating.trusted(Seat{3}), Buffer{30});
  EXPECT_EQ(seating.trusted(Seat{2}), Buffer{});
}

TEST(Seating, RefusesARosterThatCannotBeSeated) {
  Roster full(Ticket::max_seat_count);
  for (std::uint8_t i = 0; i < Ticket::max_seat_count; ++i) {
    full[i] = {ann, {i}, Buffer(BACKSTEP_MAX_PLAYER_DATA_SIZE)};
  }
  const auto check_with = [&](RosterEntry entry) {
    Roster roster = full;
    roster.push_back(std::move(entry));
    return Seating::check_roster(roster, 8);
  };
  EXPECT_TRUE(check_with({bob, {7}}));
  expect_error(check_with({bob, {8}}), ErrorCode::limit_exceeded, "no seat 8");
  expect_error(check_with({bob, {0}}), ErrorCode::invalid_argument, "seat 0 twice");
  expect_error(check_with({ann, {7}}), ErrorCode::limit_exceeded, "more seats");
  expect_error(check_with({bob, {7}, Buffer(BACKSTEP_MAX_PLAYER_DATA_SIZE + 1)}),
               ErrorCode::limit_exceeded, "trusted data of seat 7");
}

TEST(Seating, GathersAPlayersRestoredSeatsAndKeepsThemFromOthers) {
  Seating seating(4, {});
  seating.restore(ann, Seat{0});
  seating.restore(bob, Seat{1});
  EXPECT_EQ(seating.restore(ann, Seat{2}).seats, (Seats{{0}, {2}}));
  EXPECT_EQ(seating.holders().size(), 2U);
  EXPECT_EQ(claim(seating, cat), Seats{Seat{3}});
}

TEST(Seating, RemembersTheNewestBansUntilTheyAreLifted) {
  Seating seating(4, {});
  for (std::uint64_t id = 0; id <= 1024; ++id) seating.ban(PlayerId{id});
  EXPECT_FALSE(seating.is_banned(PlayerId{0}));
  EXPECT_TRUE(seating.is_banned(PlayerId{1}));
  EXPECT_TRUE(seating.is_banned(PlayerId{1024}));
  seating.lift_bans();
  EXPECT_FALSE(seating.is_banned(PlayerId{1024}));
}

TEST(Seating, NeverGivesASeatTwiceNorRefusesOneThatIsFree) {
  constexpr PlayerId nobody{};
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::array<PlayerId, 8> owners{};
    Seating seating(owners.size(), {});
    for (int step = 0; step < 300; ++step) {
      const auto player = static_cast<PlayerId>(1 + random.below(10));
      const auto free = static_cast<std::size_t>(std::ranges::count(owners, nobody));
      ASSERT_EQ(seating.taken(), owners.size() - free);
      ASSERT_EQ(seating.find(player) != nullptr, std::ranges::count(owners, player) > 0);
      if (seating.find(player) != nullptr) {
        seating.release(player);
        std::ranges::replace(owners, player, nobody);
        continue;
      }
      const Ticket ticket{.seat_count = static_cast<std::uint8_t>(1 + random.below(4))};
      const Expected<Seats> offered = seating.choose(player, ticket);
      const Seats given = claim(seating, player, ticket);
      ASSERT_EQ(given, offered ? *offered : Seats{});
      ASSERT_EQ(given.size(), ticket.seat_count <= free ? ticket.seat_count : 0U);
      for (const Seat seat : given) ASSERT_EQ(std::exchange(owners.at(seat.index), player), nobody);
    }
  }
}

}  // namespace
}  // namespace backstep::testing
