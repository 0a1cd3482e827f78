#pragma once

#include <map>
#include <set>

#include "server/storage/data_folder.hpp"

namespace backstep {

/// Changes whenever a file in or below `path` does.
Expected<std::uint64_t> stamp_build(const Path& path);

/// The copies of builds in a data folder, by revision: "NAME/STAMP". Matches are played from these,
/// so that they outlast whatever is done to the originals.
class BuildCopies {
 public:
  /// `folder` must outlive it.
  explicit BuildCopies(const DataFolder& folder) : folder_(&folder) {}

  static std::string revision_of(const std::string& name, std::uint64_t stamp) {
    return name + '/' + hash_text(stamp);
  }

  /// Copies a build's folder, or its module alone, unless that has been done. The copy is a folder
  /// either way, and is whole or absent even after a power cut.
  [[nodiscard]] Expected<Path> keep(const Path& original, const std::string& name,
                                    std::uint64_t stamp) const;
  /// `revision` may be any text.
  [[nodiscard]] std::optional<Path> find(const std::string& revision) const;
  /// Newest first.
  [[nodiscard]] std::vector<std::string> revisions_of(const std::string& name) const;
  void remove_all_but(const std::set<std::string>& revisions) const;

 private:
  [[nodiscard]] std::map<std::string, Path> list() const;

  const DataFolder* folder_;
};

}  // namespace backstep
