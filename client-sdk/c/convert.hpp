#pragma once

#include <backstep/client.h>
#include <backstep/client/session.hpp>

// Between the structs of the C interface and those of the C++ one.

namespace backstep::c {

Expected<Bytes> bytes_from(const std::uint8_t* data, std::size_t size);
Expected<ClientOptions> options_from(const BackstepClientOptions* tagged);
Expected<Impairment> impairment_from(const BackstepImpairment* tagged);

BackstepClientView view_of(const Session& session);
BackstepClientStats to_struct(const ClientStats& stats);
BackstepEventNews to_struct(const RawEvent& event);
BackstepReceipt to_struct(const Receipt& receipt);
BackstepMember to_struct(const RoomMember& member);
BackstepMessage to_struct(const RoomMessage& message);
BackstepPastTick to_struct(const RawPastTick& past);
BackstepRevision to_struct(const RawRevision& revision);
BackstepMatchEnd to_struct(const MatchEnd& end);
BackstepMismatch to_struct(const Mismatch& mismatch);
BackstepPlayback to_struct(const Playback& playback);

}  // namespace backstep::c
