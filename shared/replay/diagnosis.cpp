#include "replay/diagnosis.hpp"

#include <algorithm>
#include <set>

#include <backstep/state_hash.hpp>

#include "base/byte_io.hpp"
#include "base/compression/compression.hpp"

namespace backstep {
namespace {

/// How many of the differing fields go into a signature.
constexpr std::size_t signature_fields = 16;

/// `players[3].position.x` becomes `players[].position.x`.
std::string without_indices(std::string_view path) {
  std::string general;
  bool in_index = false;
  for (const char c : path) {
    if (c == ']') in_index = false;
    if (!in_index) general += c;
    if (c == '[') in_index = true;
  }
  return general;
}

std::uint64_t sign(const GameIdentity& game, const Desync& desync, const StateDiff& diff) {
  std::set<std::string> paths;
  for (std::size_t i = 0; i < std::min(diff.fields.size(), signature_fields); ++i) {
    paths.insert(without_indices(diff.fields[i].path));
  }
  std::uint64_t signature = chain_digest(initial_digest, game.version);
  const auto add = [&](std::string_view text) {
    signature = chain_digest(signature, state_hash(bytes_of(text)));
  };
  add(game.name);
  add(game.build);
  add(desync.client_build);
  add(to_string(desync.cause));
  std::ranges::for_each(paths, add);
  return signature;
}

Diagnosis compare(const Schema& schema, const Desync& desync, std::size_t max_fields) {
  if (desync.client_upload.empty()) return {Finding::no_client_state};
  const std::optional<Buffer> client = decompress(desync.client_upload, BACKSTEP_MAX_STATE_SIZE);
  if (!client) return {Finding::bad_client_state};
  const std::optional<SnapshotView> server = view_snapshot(desync.server_snapshot);
  if (!server) return {Finding::no_server_state};
  StateDiff diff = diff_states(schema, server->state, *client, max_fields);
  return {diff.total == 0 ? Finding::states_equal : Finding::fields_differ, std::move(diff)};
}

}  // namespace

Diagnosis diagnose(const GameIdentity& game, const Schema& schema, const Desync& desync,
                   std::size_t max_fields) {
  Diagnosis diagnosis = compare(schema, desync, std::max(max_fields, signature_fields));
  diagnosis.signature = sign(game, desync, diagnosis.diff);
  diagnosis.diff.fields.resize(std::min(diagnosis.diff.fields.size(), max_fields));
  return diagnosis;
}

Expected<> complete_from_replay(Desync& desync, ReplayPlayer& player) {
  if (player.file().header().setup.id != desync.match.id) {
    return Error{ErrorCode::invalid_argument, "the replay is of another match than the report"};
  }
  const Error absent{ErrorCode::invalid_argument, "the replay does not hold tick " +
                                                      std::to_string(desync.tick.number) +
                                                      " as the report saw it"};
  if (auto sought = player.seek(desync.tick - 1); !sought) return sought;
  if (player.tick() != desync.tick - 1 || player.at_end() || player.at_gap()) return absent;
  const Bytes agreed = player.match().snapshot();  // It outlasts the next tick.
  if (auto advanced = player.advance(); !advanced) return advanced;
  if (player.match().timeline().digest() != desync.server_digest) return absent;
  const Expected<StoredTick> stored = player.file().read_tick(desync.tick);
  if (!stored) return stored.error();
  desync.record.assign(stored->record.begin(), stored->record.end());
  desync.agreed_snapshot.assign(agreed.begin(), agreed.end());
  desync.server_snapshot.assign(player.match().snapshot().begin(), player.match().snapshot().end());
  return {};
}

Expected<Rerun> rerun(Match& match, const Desync& desync) {
  if (desync.agreed_snapshot.empty()) {
    return Error{ErrorCode::invalid_argument,
                 "the report has no state to run the tick from; the match's replay has"};
  }
  if (const Expected<> done = match.restore(desync.agreed_snapshot); !done) return done.error();
  if (const Expected<> done = match.advance(desync.record); !done) return done.error();
  const std::uint64_t digest = match.timeline().digest();
  return Rerun{.agrees_with_server = digest == desync.server_digest,
               .agrees_with_client = digest == desync.client_digest,
               .state = {match.state().begin(), match.state().end()}};
}

}  // namespace backstep
