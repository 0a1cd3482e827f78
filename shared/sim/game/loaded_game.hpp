#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <backstep/error.hpp>
#include <backstep/game.h>
#include <backstep/game_defaults.hpp>

#include "sim/game/game_identity.hpp"
#include "sim/state/schema.hpp"

namespace backstep {

/// A game's read-only data for one set of match options. Empty for a game that has none.
struct GameData {
  std::shared_ptr<void> data;
  std::uint64_t fingerprint = 0;
};

/// A game table that has been checked against the limits. Any thread may use it.
class LoadedGame {
 public:
  /// Copies the table; what it points to must outlive the result. `data_folder` is where the game's
  /// data files lie.
  static Expected<std::shared_ptr<const LoadedGame>> open(
      const BackstepGame& given, std::string data_folder = game_defaults::data_folder);

  [[nodiscard]] const BackstepGame& table() const { return table_; }
  [[nodiscard]] const GameIdentity& identity() const { return identity_; }
  [[nodiscard]] const Schema& schema(Part part) const { return schemas_[std::size_t(part)]; }
  [[nodiscard]] bool has(std::uint32_t flag) const { return (table_.flags & flag) != 0; }

  /// How long a number of ticks lasts, without accumulated rounding.
  [[nodiscard]] Duration duration_of(std::int64_t ticks) const {
    constexpr Duration second = std::chrono::seconds{1};
    return ticks / table_.tick_rate * second + ticks % table_.tick_rate * second / table_.tick_rate;
  }
  /// How many ticks fit into a duration, rounded toward zero.
  [[nodiscard]] std::int64_t ticks_in(Duration duration) const {
    return duration.count() * table_.tick_rate / 1'000'000'000;
  }

  /// Reads the data for `options`, or shares it with whoever still holds it. This may be slow, but
  /// holds up no load for other options.
  [[nodiscard]] Expected<GameData> load_data(const std::string& options) const;

  /// Makes untrusted bytes into an input that the step can trust.
  void check_input(MutableBytes input) const {
    if (table_.check_input != nullptr) table_.check_input(input.data());
  }
  void predict_input(MutableBytes input) const {
    if (table_.predict_input != nullptr) table_.predict_input(input.data());
  }
  void merge_input(Bytes earlier, MutableBytes input) const {
    if (table_.merge_input != nullptr) table_.merge_input(earlier.data(), input.data());
  }

 private:
  struct SharedData {
    std::mutex loading;
    std::weak_ptr<void> data;
    std::uint64_t fingerprint = 0;
  };

  [[nodiscard]] std::shared_ptr<SharedData> shared_data_for(const std::string& options) const;

  BackstepGame table_{};
  std::string data_folder_;
  GameIdentity identity_;
  std::vector<Schema> schemas_;
  mutable std::mutex data_mutex_;
  mutable std::map<std::string, std::shared_ptr<SharedData>> data_by_options_;
};

using GameHandle = std::shared_ptr<const LoadedGame>;

}  // namespace backstep
