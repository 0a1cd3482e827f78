#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <backstep/error.hpp>
#include <backstep/game.h>

namespace backstep {

/// A view of a match's options: "map=canyon, seconds=90". Spaces around keys and values are
/// ignored, and of two equal keys the last counts.
class Options {
 public:
  explicit Options(std::string_view text) : text_(text) {}

  /// A key that stands alone has an empty value.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

  /// `fallback` if the key is absent; an error that names it unless it is from `least` to `most`.
  [[nodiscard]] Expected<std::int64_t> integer(std::string_view key, std::int64_t fallback,
                                               std::int64_t least, std::int64_t most) const;

 private:
  std::string_view text_;
};

/// What a game's `Data::load` has to go on.
class DataSource {
 public:
  static constexpr std::size_t max_file_size = std::size_t{256} << 20;

  /// `watcher`, unless it is null, hears of each file that is asked for.
  DataSource(Options options, std::string_view folder, BackstepDataWatcher* watcher = nullptr)
      : options_(options), folder_(folder), watcher_(watcher) {}

  [[nodiscard]] const Options& options() const { return options_; }

  /// The bytes of a file under the data folder. A name that would leave the folder is refused, so
  /// it may come straight from the options.
  [[nodiscard]] Expected<std::string> read(std::string_view name) const;

 private:
  Options options_;
  std::string_view folder_;
  BackstepDataWatcher* watcher_;
};

}  // namespace backstep
