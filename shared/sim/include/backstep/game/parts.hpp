#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include <backstep/fields.hpp>
#include <backstep/game.h>
#include <backstep/game/options.hpp>
#include <backstep/game_defaults.hpp>
#include <backstep/serialize.hpp>
#include <backstep/types.hpp>

namespace backstep {

/// A typed game's `static constexpr GameInfo info`.
struct GameInfo {
  const char* name = nullptr;
  std::uint32_t version = 1;  ///< Raise it whenever the same inputs would give another state.
  std::uint32_t tick_rate = 60;
  /// The clock starts when this many are ready.
  std::uint32_t min_players = game_defaults::min_players;
  std::uint32_t max_players = 2;

  /// In ticks. The delay adapts to each link between the two; equal bounds fix it.
  std::uint32_t min_input_delay = 1;
  std::uint32_t max_input_delay = 3;

  /// How many ticks the server waits for a late input before it fills it in: from 1 to a second's.
  std::uint32_t tolerance = game_defaults::tolerance;

  /// Predict nothing: the input delay covers the round trip, however long.
  bool lockstep = false;

  /// Let the step skip work when Frame::predicted(). Confirmed ticks are then always stepped again.
  bool light_prediction = false;

  /// A held match takes a tick whenever Frame::connected() changes for a seat.
  bool wake_on_presence = false;

  /// How long after its tick an input's presses still count: from 1 ms to a second.
  std::chrono::milliseconds late_input_limit{BACKSTEP_MAX_LATE_INPUT_MS};
};

/// Stands for an optional part that a game does without.
struct None {
  BACKSTEP_FIELDS();
};

/// The Input of a game that is played by commands alone. A seat's input is never less than a byte,
/// as its arrival is what tells the server that the seat has no more to say about a tick.
struct NoInput {
  std::uint8_t unused = 0;
  BACKSTEP_FIELDS(unused);
};

/// Someone who joins, or whom the roster expects.
struct Player {
  Seat seat;
  PlayerId id{};
  Bytes trusted;  ///< From the backend's roster. A client cannot forge it.
  Bytes profile;  ///< Whatever the client supplied; empty in a roster. Check it.
};

enum class LeaveReason : std::uint8_t {
  quit = BACKSTEP_LEAVE_QUIT,
  timed_out = BACKSTEP_LEAVE_TIMED_OUT,
  kicked = BACKSTEP_LEAVE_KICKED,
};

struct Leave {
  Seat seat;
  LeaveReason reason = LeaveReason::quit;
};

namespace detail {

// clang-format off
template <class G> struct Input { using Type = NoInput; };
template <class G> requires requires { typename G::Input; }
struct Input<G> { using Type = typename G::Input; };

template <class G> struct Data { using Type = None; };
template <class G> requires requires { typename G::Data; }
struct Data<G> { using Type = typename G::Data; };

template <class G> struct Cache { using Type = None; };
template <class G> requires requires { typename G::Cache; }
struct Cache<G> { using Type = typename G::Cache; };

template <class G> struct Command { using Type = None; };
template <class G> requires requires { typename G::Command; }
struct Command<G> { using Type = typename G::Command; };

template <class G> struct Event { using Type = None; };
template <class G> requires requires { typename G::Event; }
struct Event<G> { using Type = typename G::Event; };

template <class G> struct Result { using Type = None; };
template <class G> requires requires { typename G::Result; }
struct Result<G> { using Type = typename G::Result; };
// clang-format on

/// A small value's serialized form, on the stack.
template <class T>
class Packed {
 public:
  explicit Packed(const T& value) : size_(serialize(value, bytes_)) {}

  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] BackstepBytes c_bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<std::uint8_t, max_serialized_size<T>> bytes_;
  std::size_t size_;
};

template <class Input>
inline Input unpack_input(const std::uint8_t* bytes) {
  Input input{};
  if (!deserialize({bytes, max_serialized_size<Input>}, input)) input = {};
  return input;
}

/// A range of the Items that `fill(index, item)` makes for each index below a count, without those
/// for which it returns false. They are made in place, as a command may be kilobytes.
template <class Item, class Fill>
class Converted {
 public:
  class Iterator {
   public:
    explicit Iterator(const Converted& range) : range_(&range) { settle(); }

    const Item& operator*() const { return item_; }
    bool operator==(std::nullopt_t /*end*/) const { return index_ == range_->count_; }

    Iterator& operator++() {
      ++index_;
      settle();
      return *this;
    }

   private:
    void settle() {
      while (index_ < range_->count_ && !range_->fill_(index_, item_)) ++index_;
    }

    const Converted* range_;
    std::size_t index_ = 0;
    Item item_{};
  };

  Converted(std::size_t count, Fill fill) : count_(count), fill_(fill) {}

  [[nodiscard]] Iterator begin() const { return Iterator(*this); }
  [[nodiscard]] std::nullopt_t end() const { return std::nullopt; }

 private:
  std::size_t count_;
  Fill fill_;
};

template <class Item, class Fill>
Converted<Item, Fill> converted(std::size_t count, Fill fill) {
  return {count, fill};
}

inline auto players(const BackstepPlayer* first, std::size_t count) {
  return converted<Player>(count, [first](std::size_t index, Player& player) {
    const BackstepPlayer& given = first[index];
    player = {Seat{given.seat},
              PlayerId{given.id},
              {given.trusted.data, given.trusted.size},
              {given.profile.data, given.profile.size}};
    return true;
  });
}

}  // namespace detail

/// A game's Input, or NoInput.
template <class G>
using InputOf = typename detail::Input<G>::Type;

/// A game's other optional parts, or None.
template <class G>
using DataOf = typename detail::Data<G>::Type;
template <class G>
using CacheOf = typename detail::Cache<G>::Type;
template <class G>
using CommandOf = typename detail::Command<G>::Type;
template <class G>
using EventOf = typename detail::Event<G>::Type;
template <class G>
using ResultOf = typename detail::Result<G>::Type;

/// What `start` makes the first state from. Valid during that call.
class Setup {
 public:
  explicit Setup(const BackstepSetup& setup) : setup_(&setup) {}

  [[nodiscard]] std::uint64_t seed() const { return setup_->seed; }
  [[nodiscard]] Options options() const { return Options(setup_->options); }

  /// The Players whom the backend expects; none in a drop-in room. Each joins later, like anyone.
  [[nodiscard]] auto roster() const { return detail::players(setup_->roster, setup_->roster_size); }

 private:
  const BackstepSetup* setup_;
};

}  // namespace backstep
