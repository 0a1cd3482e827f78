#pragma once

#include <array>
#include <compare>
#include <map>
#include <ranges>
#include <set>

#include "server/platform/disk.hpp"

namespace backstep {

/// A small map that survives a power cut, and can be changed on a full disk. A commit is atomic,
/// and costs one sync however many keys it changes.
///
/// It is a log of changes in one of two files, whose space is reserved ahead. When that is used up,
/// or a write has failed, the whole map is written into the other, as a new generation. So the last
/// good commit is never written over. For one thread at a time.
class KeyValueLog {
 public:
  /// The numbers are stored, so they never change.
  enum class Space : std::uint8_t {
    unfinished_matches = 0,  ///< By match.
    unfiled_results = 1,     ///< By their place in the order of results.
    unposted_results = 2,    ///< The same.
    result_counters = 3,
  };

  struct Key {
    Space space{};
    std::uint64_t id = 0;

    auto operator<=>(const Key&) const = default;
  };

  /// Reads the files whose names begin with `stem`, if there are any. It needs no free space.
  /// What it has read stands once it has been committed again: until then, a power cut could bring
  /// back a later commit that had failed. `disk` must outlive the result.
  static Expected<KeyValueLog> open(Disk& disk, const Path& stem);

  /// The keys and values of one space, in order, with the changes that are yet to be committed.
  [[nodiscard]] auto entries(Space space) const {
    return std::ranges::subrange(entries_.lower_bound({space, 0}),
                                 entries_.upper_bound({space, UINT64_MAX}));
  }
  void put(Key key, Buffer value);
  void erase(Key key);

  /// Makes sure that the map could grow by `headroom` bytes on a full disk.
  DiskResult<> reserve(std::size_t headroom);
  /// After a failure the changes are kept: call it again.
  DiskResult<> commit();

 private:
  KeyValueLog(Disk& disk, const Path& stem);
  Expected<> load(std::size_t file);
  DiskResult<> secure_what_was_read();
  DiskResult<> write(std::size_t file, std::uint64_t offset, Bytes bytes);
  DiskResult<> begin_generation();

  Disk* disk_;
  std::array<Path, 2> files_;
  std::map<Key, Buffer> entries_;
  std::size_t size_ = 0;  ///< About what the entries take when written.
  std::set<Key> changed_;

  std::uint64_t capacity_ = 0;  ///< Of each file.
  std::size_t current_ = 1;     ///< The file with the last good commit.
  std::uint64_t generation_ = 0;
  /// Where the next commit goes. Nothing if the file may hold a broken one there.
  std::optional<std::uint64_t> end_;
};

}  // namespace backstep
