#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/serialize.hpp>

namespace backstep::golden {

/// What a run computed, as a digest for each object and one for each tick. Each object's digest
/// covers all of its ticks, and is what finds a difference. Each tick's covers all the objects up
/// to then, and only has to say when the difference began, so 16 bits of it are kept.
class Trace {
 public:
  /// Every round must note the same objects in the same order.
  template <class T>
  void note(std::string_view group, std::string_view name, const T& value) {
    std::array<std::uint8_t, max_serialized_size<T>> bytes;
    note_bytes(group, name, {bytes.data(), serialize(value, bytes)});
  }
  void note_bytes(std::string_view group, std::string_view name, Bytes value);

  /// Ends a round of notes. Ticks count from 0.
  void end_tick();

  /// False if the file cannot be written.
  [[nodiscard]] bool save(const std::string& path) const;
  /// Nothing if the file is missing or damaged.
  static std::optional<Trace> load(const std::string& path);

  /// Lines that say where this differs from `pinned`; empty if it does not.
  [[nodiscard]] std::string differences_from(const Trace& pinned) const;

 private:
  struct Object {
    std::string name;
    std::uint64_t digest = 0;

    bool operator==(const Object&) const = default;
  };

  std::vector<Object> objects_;
  std::vector<std::uint16_t> ticks_;
  std::size_t next_object_ = 0;
  std::uint64_t running_ = 0;
};

}  // namespace backstep::golden
