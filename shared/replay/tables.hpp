#pragma once

#include <optional>

#include <backstep/match_end.hpp>

#include "replay/replay_header.hpp"

// The bodies of the records that are FlatBuffers tables. Those to decode are untrusted.

namespace backstep {

Buffer encode_header(const ReplayHeader& header);
std::optional<ReplayHeader> decode_header(Bytes body);

Buffer encode_end(const MatchEnd& end);
std::optional<MatchEnd> decode_end(Bytes body);

}  // namespace backstep
