#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <backstep/game.hpp>

namespace backstep {

/// Steps a typed game by hand, with no room or network, and with its state open to the test.
template <class G>
class Stage {
 public:
  using Input = typename G::Input;

  typename G::State state{};
  std::array<Input, G::info.max_players> inputs{};  ///< By seat. One-shots are cleared by a step.
  std::vector<EventOf<G>> events;                   ///< All so far.
  std::optional<ResultOf<G>> result;

  Expected<> start(std::uint64_t seed, const char* options = "") {
    const BackstepSetup setup{.seed = seed, .options = options};
    if constexpr (std::is_void_v<decltype(G::start(state, Setup(setup)))>) {
      G::start(state, Setup(setup));
      return Expected<>{};
    } else {
      return G::start(state, Setup(setup));
    }
  }

  /// Takes effect on the next step, and `profile` must last until then.
  void join(std::uint8_t seat, std::string_view profile = {}) {
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(profile.data());
    joins_.push_back({.seat = seat, .id = seat, .profile = {bytes, profile.size()}});
    flags_[seat] = BACKSTEP_SEAT_OCCUPIED;
    inputs[seat] = {};
  }

  void leave(std::uint8_t seat) {
    leaves_.push_back({.seat = seat});
    flags_[seat] = 0;
  }

  /// Lets the game's bot choose a seat's next input.
  void play_bot(std::uint8_t seat, std::uint64_t seed) {
    Buffer last = serialize(inputs[seat]);
    BackstepBot given{.seat = seat, .tick = tick_.number + 1, .seed = seed, .input = last.data()};
    Bot<G> bot(given, data_);
    inputs[seat] = G::bot(state, bot);
  }

  void step(int ticks = 1) {
    for (; ticks > 0; --ticks) step_once();
  }

  [[nodiscard]] Tick tick() const { return tick_; }

  template <class Event>
  [[nodiscard]] std::vector<Event> events_of() const {
    std::vector<Event> found;
    for (const auto& event : events) {
      if (const auto* one = std::get_if<Event>(&event)) found.push_back(*one);
    }
    return found;
  }

 private:
  static Stage& of(BackstepFrame* frame) { return *static_cast<Stage*>(frame->host); }

  template <class T>
  static T read(BackstepBytes bytes) {
    return *deserialize<T>({bytes.data, bytes.size});
  }

  void step_once() {
    const Buffer packed = serialize(inputs);
    BackstepFrame given{
        .tick = (++tick_).number,
        .seat_count = flags_.size(),
        .seat_flags = flags_.data(),
        .inputs = packed.data(),
        .leaves = leaves_.data(),
        .leave_count = leaves_.size(),
        .joins = joins_.data(),
        .join_count = joins_.size(),
        .emit =
            [](BackstepFrame* frame, const BackstepEvent* event) {
              of(frame).events.push_back(read<EventOf<G>>(event->payload));
            },
        .finish = [](BackstepFrame* frame,
                     BackstepBytes bytes) { of(frame).result = read<ResultOf<G>>(bytes); },
        .host = this};
    Frame<G> frame(given, data_, cache_);
    G::step(state, frame);
    leaves_.clear();
    joins_.clear();
    clear_one_shots(inputs);
  }

  Tick tick_;
  DataOf<G> data_{};
  CacheOf<G> cache_{};
  std::array<std::uint8_t, G::info.max_players> flags_{};
  std::vector<BackstepLeave> leaves_;
  std::vector<BackstepPlayer> joins_;
};

}  // namespace backstep
