#pragma once

#include <map>

#include "server/runtime/worker/vitals.hpp"

namespace backstep {

/// Finds the rooms that hang or are slow by sampling a worker's vitals, which costs the worker
/// nothing. It counts looks rather than time, so a pause of the whole machine blames nobody.
class Watchdog {
 public:
  /// How often to look.
  static constexpr Duration interval = std::chrono::milliseconds{20};

  struct Finding {
    enum class Kind : std::uint8_t {
      well,
      slow,    ///< `room` takes so much of the worker's time that any neighbours suffer.
      hung,    ///< The call of `thread` is taken never to return.
      silent,  ///< The worker does nothing, and not for being in the game's code.
    };

    Kind kind = Kind::well;
    RoomId room{};
    std::size_t thread = 0;
  };

  /// `is_shared` says whether the worker has more than one room.
  Finding look(const Vitals& vitals, bool is_shared);

  /// For how long the thread that plays the ticks has got nowhere.
  [[nodiscard]] Duration stall() const {
    return std::min(idle_looks_, threads_[0].looks) * interval;
  }
  /// The room that has lately spent the most time in the game's code; zero if none has been seen
  /// to.
  [[nodiscard]] RoomId busiest_room() const;

 private:
  struct Thread {
    std::uint32_t count = 0;
    std::int64_t looks = 0;  ///< Since that changed.
  };

  bool is_slow(RoomId room);

  std::uint64_t looks_ = 0;
  std::uint64_t turns_ = 0;
  std::int64_t idle_looks_ = 0;  ///< Since that changed.
  std::array<Thread, Vitals::max_threads> threads_;
  std::array<RoomId, 25> recent_{};  ///< Whose call the ticks' thread was in, at the last looks.
  std::map<RoomId, std::uint32_t> samples_;
};

}  // namespace backstep
