#pragma once

#include <memory>
#include <string>

#include <backstep/error.hpp>
#include <backstep/game.h>
#include <backstep/game_defaults.hpp>

#include "sim/game/data_cache.hpp"
#include "sim/game/game_identity.hpp"
#include "sim/state/schema.hpp"

namespace backstep {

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

  /// The data for `options`, as its files are now. It is shared with whoever holds the same data,
  /// and an edit never changes what was returned before. This may be slow, but holds up no load for
  /// other options. If it fails, `files_of_failure` gets the files that the game had looked for.
  [[nodiscard]] Expected<GameData> load_data(const std::string& options,
                                             DataFiles* files_of_failure = nullptr) const {
    return data_->load(options, files_of_failure);
  }
  /// What load_data() last gave for `options`, if that has this fingerprint and someone still holds
  /// it. It touches no file, but waits for a load of the same options.
  [[nodiscard]] std::optional<GameData> find_data(const std::string& options,
                                                  std::uint64_t fingerprint) const {
    return data_->find(options, fingerprint);
  }
  /// The data with this fingerprint, for a match that goes on: from whoever holds it, from the
  /// files as they are now, or from one of the folders in `copies`. Failing that, as load_data().
  [[nodiscard]] Expected<GameData> reload_data(const std::string& options,
                                               std::uint64_t fingerprint,
                                               std::span<const std::string> copies) const {
    return data_->reload(options, fingerprint, copies);
  }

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
  /// Whether two inputs have a press in common, which merging them would count only once.
  [[nodiscard]] bool share_a_press(Bytes one, Bytes other) const {
    for (std::size_t i = 0; table_.press_bits != nullptr && i < table_.input_size; ++i) {
      if ((one[i] & other[i] & table_.press_bits[i]) != 0) return true;
    }
    return false;
  }
  [[nodiscard]] Duration late_input_limit() const {
    return std::chrono::milliseconds{table_.late_input_ms};
  }

 private:
  BackstepGame table_{};
  GameIdentity identity_;
  std::vector<Schema> schemas_;
  std::unique_ptr<DataCache> data_;
};

using GameHandle = std::shared_ptr<const LoadedGame>;

}  // namespace backstep
