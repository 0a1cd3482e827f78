#include "sim/match/timeline.hpp"

#include <algorithm>
#include <cstring>

#include <backstep/state_hash.hpp>

#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

/// Starts a snapshot. For `seats` seats follow the flags, the inputs, the players, and the counts
/// of commands, each as one array; then the state.
struct Header {
  std::int64_t tick;
  std::uint64_t digest;
  std::uint8_t seats;
  std::uint8_t input_size;
  std::uint8_t held;
  std::uint8_t joins_closed;
  std::uint8_t finished;
  std::uint8_t reserved[3];
};
static_assert(sizeof(Header) == 24);

constexpr std::size_t timeline_size(std::size_t seats, std::size_t input_size) {
  return sizeof(Header) + seats * (1 + input_size + sizeof(PlayerId) + sizeof(std::uint32_t));
}

std::optional<Header> read_header(Bytes snapshot) {
  Header header{};
  if (snapshot.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, snapshot.data(), sizeof header);
  if (!is_plausible(Tick{header.tick})) return std::nullopt;
  if (snapshot.size() < timeline_size(header.seats, header.input_size)) return std::nullopt;
  return header;
}

/// Only an occupied seat has any other flag.
bool are_seat_flags(std::uint8_t flags) {
  return flags == 0 ||
         (flags & ~(BACKSTEP_SEAT_MISSING | BACKSTEP_SEAT_DISCONNECTED)) == BACKSTEP_SEAT_OCCUPIED;
}

}  // namespace

Timeline::Timeline(const BackstepGame& game)
    : game_(&game), inputs_(game), players_(game.max_players), commands_(game.max_players) {}

void Timeline::reset(Tick tick) {
  *this = Timeline(*game_);
  tick_ = tick;
  digest_ = initial_digest;
}

bool Timeline::open(Bytes record) {
  if (!read_record(*game_, record, inputs_, messages_)) return false;
  ++tick_;
  for (const BackstepPlayer& join : messages_.joins) players_[join.seat] = PlayerId{join.id};
  for (const BackstepCommand& command : messages_.commands) {
    if (command.seat != BACKSTEP_SERVER_SEAT) ++commands_[command.seat];
  }
  return true;
}

void Timeline::close(MatchFlags asked, std::uint64_t state_hash) {
  asked.joins_closed |= flags_.joins_closed;
  flags_ = asked;
  digest_ = chain_digest(digest_, state_hash);
}

std::size_t Timeline::saved_size() const {
  return timeline_size(inputs_.seat_count(), game_->input_size);
}

std::size_t Timeline::max_saved_size() const {
  return timeline_size(game_->max_players, game_->input_size);
}

void Timeline::save(MutableBytes out) const {
  const std::size_t seats = inputs_.seat_count();
  const Header header{.tick = tick_.number,
                      .digest = digest_,
                      .seats = static_cast<std::uint8_t>(seats),
                      .input_size = static_cast<std::uint8_t>(game_->input_size),
                      .held = flags_.held,
                      .joins_closed = flags_.joins_closed,
                      .finished = flags_.finished};
  std::uint8_t* next = out.data();
  const auto put = [&next](const void* data, std::size_t size) {
    std::memcpy(next, data, size);
    next += size;
  };
  put(&header, sizeof header);
  if (seats == 0) return;
  put(inputs_.all_flags().data(), seats);
  put(inputs_.all_inputs().data(), inputs_.all_inputs().size());
  put(players_.data(), seats * sizeof players_[0]);
  put(commands_.data(), seats * sizeof commands_[0]);
}

std::optional<Bytes> Timeline::load(Bytes snapshot) {
  const std::optional<Header> header = read_header(snapshot);
  if (!header || header->seats > game_->max_players || header->input_size != game_->input_size) {
    return std::nullopt;
  }
  Bytes rest = snapshot.subspan(sizeof(Header));
  const auto take = [&](std::size_t size_per_seat) {
    const Bytes taken = rest.first(size_per_seat * header->seats);
    rest = rest.subspan(taken.size());
    return taken;
  };
  const auto take_array = [&](auto& array) {
    std::ranges::fill(array, std::ranges::range_value_t<decltype(array)>{});
    const Bytes bytes = take(sizeof array[0]);
    std::memcpy(array.data(), bytes.data(), bytes.size());
  };
  const Bytes seat_flags = take(1);
  if (!std::ranges::all_of(seat_flags, are_seat_flags)) return std::nullopt;
  tick_ = {header->tick};
  digest_ = header->digest;
  flags_ = {header->held != 0, header->joins_closed != 0, header->finished != 0};
  inputs_.assign(seat_flags, take(game_->input_size));
  take_array(players_);
  take_array(commands_);
  messages_.clear();
  return rest;
}

std::optional<SnapshotView> view_snapshot(Bytes snapshot) {
  const std::optional<Header> header = read_header(snapshot);
  if (!header) return std::nullopt;
  return SnapshotView{{header->tick},
                      header->digest,
                      snapshot.subspan(timeline_size(header->seats, header->input_size))};
}

}  // namespace backstep
