#pragma once

#include <memory>

#include <CLI/App.hpp>

namespace backstep {

/// Reads an app's config file as TOML, whose keys are the app's flags: `min-players`, or
/// `min_players`. A key whose environment variable is set is passed over.
///
/// A refusal names the file, the line and the key, but quotes nothing else: the file that was given
/// may be a secret one.
std::shared_ptr<CLI::Config> toml_config_reader(const CLI::App& app);

}  // namespace backstep
