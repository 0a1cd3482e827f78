#include "tools/cli/build_search.hpp"

#include <map>

#include <backstep/loader.hpp>

#include "sim/loader/build_folders.hpp"
#include "text/values.hpp"

namespace backstep::cli {
namespace {

std::string describe(const GameIdentity& game) {
  return game.name + " version " + std::to_string(game.version) + " with build fingerprint " +
         hash_text(fingerprint(game));
}

/// Each error goes on from the build's name, as in "'v2' has ...".
Expected<Build> open_if_alike(const std::filesystem::path& folder, const ReplayHeader& header) {
  const auto unlike = [](const std::string& why) { return Error{ErrorCode::incompatible, why}; };
  Build build{.name = folder.filename(), .folder = folder, .module = folder / build_module_name};
  const Expected<BackstepGame> table = load_game(build.module);
  Expected<GameHandle> game = table ? LoadedGame::open(*table, build.folder) : table.error();
  if (!game) return unlike("does not load (" + game.error().message + ")");
  build.game = *std::move(game);

  const GameIdentity& identity = build.game->identity();
  if (describe_mismatch(identity, "the build", header.game, "the file")) {
    return unlike("is " + describe(identity));
  }
  const Expected<GameData> data = build.game->load_data(header.setup.options);
  if (!data) return unlike("cannot load its data (" + data.error().message + ")");
  if (data->fingerprint != header.setup.data_fingerprint) {
    return unlike("has data fingerprint " + hash_text(data->fingerprint));
  }
  return build;
}

Error none_fits(const std::string& games, const ReplayHeader& header,
                const std::map<std::string, std::string>& reasons) {
  std::string message = "no build in '" + games + "' recorded it. It needs " +
                        describe(header.game) + " and data fingerprint " +
                        hash_text(header.setup.data_fingerprint) + ".";
  for (const auto& [name, reason] : reasons) {
    message.append(" The build '").append(name).append("' ").append(reason).append(".");
  }
  if (reasons.empty()) {
    message += " The folder has no builds: each is a subfolder with a " +
               std::string(build_module_name) + ".";
  }
  return {ErrorCode::not_found, message};
}

}  // namespace

Expected<std::vector<Build>> find_builds(const std::string& games, const ReplayHeader& header,
                                         const DigestCheck& check, BuildsWanted wanted) {
  const auto folders = list_build_folders(games);
  if (!folders) return folders.error();
  std::map<std::string, std::string> reasons;
  std::vector<Build> alike;
  for (const std::filesystem::path& folder : *folders) {
    if (Expected<Build> build = open_if_alike(folder, header)) {
      alike.push_back(*std::move(build));
    } else {
      reasons[folder.filename()] = build.error().message;
    }
  }
  // If the only one computes something else, the command itself tells more about that.
  if (alike.size() == 1) return alike;

  std::vector<Build> agreeing;
  for (const Build& build : alike) {
    if (const Expected<> agrees = check(build.game); !agrees) {
      reasons[build.name] = "has both, but does not reproduce it (" + agrees.error().message + ")";
      continue;
    }
    agreeing.push_back(build);
    if (wanted == BuildsWanted::first) break;
  }
  if (agreeing.empty()) return none_fits(games, header, reasons);
  return agreeing;
}

}  // namespace backstep::cli
