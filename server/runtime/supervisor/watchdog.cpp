#include "server/runtime/supervisor/watchdog.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// A call that holds up other rooms has this long, so that they play again within a second and a
/// half.
constexpr Duration max_shared_call = 500ms;
constexpr Duration max_call = 5s;
/// A room gives up on its data and its first state a little later by itself, and names no call.
constexpr Duration max_loading_call = 60s;
/// Outside the game's code, a worker may be waiting for a page or for the processor.
constexpr Duration max_shared_silence = 1s;

/// Of the recent looks: a third of half a second.
constexpr std::ptrdiff_t slow_looks = 8;

constexpr std::uint64_t sample_half_life = 10s / Watchdog::interval;

Duration time_allowed(GameCall call, bool holds_up_others) {
  using enum GameCall;
  if (holds_up_others) return max_shared_call;
  return call == load_data || call == free_data || call == create || call == start
             ? max_loading_call
             : max_call;
}

}  // namespace

Watchdog::Finding Watchdog::look(const Vitals& vitals, bool is_shared) {
  using enum Finding::Kind;
  if (++looks_ % sample_half_life == 0) {
    for (auto& [room, count] : samples_) count /= 2;
    std::erase_if(samples_, [](const auto& entry) { return entry.second == 0; });
  }
  const std::uint64_t turns = vitals.turns;
  idle_looks_ = std::exchange(turns_, turns) == turns ? idle_looks_ + 1 : 0;

  RoomId on_the_tick{};
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    const CallNote& note = vitals.threads[i];
    const std::uint32_t count = note.count;
    threads_[i] = {count, count == threads_[i].count ? threads_[i].looks + 1 : 0};
    if (count % 2 == 0) continue;
    const RoomId room = note.room;
    if (threads_[i].looks * interval >= time_allowed(note.call, i == 0 && is_shared))
      return {hung, room, i};
    ++samples_[room];
    if (i == 0) on_the_tick = room;
  }
  if (is_slow(on_the_tick)) return {slow, on_the_tick};
  Duration silence_allowed = is_shared ? max_shared_silence : max_call;
  if (turns == 0) silence_allowed = max_loading_call;  // It is loading the game's module.
  return {on_the_tick == RoomId{} && stall() >= silence_allowed ? silent : well};
}

bool Watchdog::is_slow(RoomId room) {
  recent_[looks_ % recent_.size()] = room;
  if (room == RoomId{} || std::ranges::count(recent_, room) < slow_looks) return false;
  recent_ = {};
  return true;
}

RoomId Watchdog::busiest_room() const {
  const auto most =
      std::ranges::max_element(samples_, {}, [](const auto& entry) { return entry.second; });
  return most != samples_.end() ? most->first : RoomId{};
}

}  // namespace backstep
