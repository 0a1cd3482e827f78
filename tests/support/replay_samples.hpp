#pragma once

#include <fstream>

#include "base/byte_io.hpp"
#include "base/compression/compression.hpp"
#include "replay/report.hpp"
#include "tests/support/tally.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::testing {

inline constexpr Tick last_tick{250};

template <class G = tally::Tally>
ScriptedMatch tally_match() {
  return {game_table<G>(), "", 1};
}

inline Buffer sample_replay() { return tally_match().record_all(last_tick); }

/// The hash of each tick of the sample, from a run that involves no replay.
inline std::vector<std::uint64_t> sample_hashes() {
  ScriptedMatch plain = tally_match();
  std::vector<std::uint64_t> hashes{plain.match().hash()};
  while (plain.match().tick() < last_tick) {
    plain.step();
    hashes.push_back(plain.match().hash());
  }
  return hashes;
}

inline Buffer copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

/// What the sample's server would report of a client with the skewed build.
inline DesyncReportFile sample_report() {
  ScriptedMatch server = tally_match();
  ScriptedMatch client = tally_match<tally::Skewed>();
  Desync desync{.match = server.header().setup,
                .player = PlayerId{7},
                .seat = Seat{0},
                .tick = tally::skewed_tick,
                .cause = DesyncCause::reproducible,
                .client_build = "odd\n\x1b]0;build\a",
                .votes = {3, 2, 1}};
  while (server.match().tick() < desync.tick) {
    desync.agreed_snapshot = copy_of(server.match().snapshot());
    desync.record = copy_of(server.step());
    client.step();
  }
  desync.server_snapshot = copy_of(server.match().snapshot());
  desync.client_upload = compress(client.match().state());
  desync.server_digest = server.digest();
  desync.client_digest = client.digest();
  return {server.header().game, server.header().room, server.header().unix_seconds, desync};
}

/// Returns the path.
inline std::string write_file(const std::string& path, Bytes bytes) {
  std::ofstream(path, std::ios::binary) << text_of(bytes);
  return path;
}

}  // namespace backstep::testing
