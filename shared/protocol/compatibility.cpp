#include "protocol/compatibility.hpp"

#include <algorithm>

namespace backstep {
namespace {

using Kind = Mismatch::Kind;
using Side = Mismatch::Side;
using FileDifference = Mismatch::FileDifference;

/// A file may differ in a comment alone, so the message names more than the first.
constexpr std::size_t most_files_named = 3;

Mismatch between_versions(Kind kind, std::uint32_t client, std::uint32_t server) {
  Mismatch mismatch{.kind = kind, .client_version = client, .server_version = server};
  if (client != server) mismatch.older = client < server ? Side::client : Side::server;
  return mismatch;
}

CloseReason refuse(const Mismatch& mismatch, std::string message) {
  if (mismatch.older != Side::unknown) {
    message += " (the " + std::string(to_string(mismatch.older)) + " is older)";
  }
  return CloseReason::incompatible(mismatch, std::move(message));
}

struct DifferingFile {
  std::string name;
  FileDifference difference;
};

/// Only files that both sides looked for can be judged. With the same code and options, they look
/// for the same ones until one of those differs.
std::vector<DifferingFile> compare(std::span<const DataFile> client, const DataFiles& server) {
  std::vector<DifferingFile> differing;
  for (const DataFile& ours : client) {
    const auto theirs = std::ranges::find(server, ours.name, &DataFile::name);
    if (theirs == server.end() || theirs->fingerprint == ours.fingerprint) continue;
    FileDifference difference = FileDifference::changed;
    if (!ours.fingerprint) difference = FileDifference::missing_on_client;
    if (!theirs->fingerprint) difference = FileDifference::missing_on_server;
    differing.push_back({ours.name, difference});
  }
  return differing;
}

std::string describe(const DifferingFile& file) {
  const std::string named = "the file '" + file.name + "' ";
  if (file.difference == FileDifference::changed) return named + "is not the same on both";
  return named + "is missing on the " +
         (file.difference == FileDifference::missing_on_client ? "client" : "server");
}

std::string describe(const std::vector<DifferingFile>& files) {
  std::string text;
  for (std::size_t i = 0; i < std::min(files.size(), most_files_named); ++i) {
    text += (i == 0 ? ": " : ", and ") + describe(files[i]);
  }
  if (files.size() > most_files_named) {
    text += " (" + std::to_string(files.size()) + " files differ in all)";
  }
  return text;
}

}  // namespace

std::optional<CloseReason> check_hello(const message::Hello& hello, const GameIdentity& server) {
  if (hello.protocol != protocol_version) {
    return refuse(between_versions(Kind::protocol, hello.protocol, protocol_version),
                  "the server speaks version " + std::to_string(protocol_version) +
                      " of Backstep's protocol, but the client speaks version " +
                      std::to_string(hello.protocol) + "; build both with the same Backstep");
  }
  std::optional<std::string> difference =
      describe_mismatch(hello.game, "the client", server, "the server");
  if (!difference) return std::nullopt;
  if (hello.game.name != server.name) return refuse({.kind = Kind::game}, *std::move(difference));
  return refuse(between_versions(Kind::version, hello.game.version, server.version),
                *std::move(difference));
}

std::optional<CloseReason> check_data(const GameIdentity& game, const ClientData& client,
                                      const message::Welcome& welcome) {
  if (client.fingerprint && *client.fingerprint == welcome.data_fingerprint) return std::nullopt;
  const std::vector<DifferingFile> files = compare(client.files, welcome.data_files);
  if (!client.fingerprint && files.empty())
    return CloseReason::rejected(client.fingerprint.error());

  Mismatch mismatch = between_versions(Kind::data, game.version, game.version);
  if (!files.empty()) {
    mismatch.file = files.front().name;
    mismatch.file_difference = files.front().difference;
  }
  std::string message = "the client and the server have different game data for the options '" +
                        welcome.options + "'" + describe(files) +
                        "; both need the files that the server had when the room opened";
  if (!client.fingerprint)
    message += " (on the client, " + client.fingerprint.error().message + ")";
  return refuse(mismatch, std::move(message));
}

}  // namespace backstep
