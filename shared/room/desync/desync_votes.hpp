#pragma once

#include <memory>
#include <span>

#include "room/membership/member.hpp"

namespace backstep {

/// Tells the observer of a member's desyncs. One whose evidence is complete first waits a moment
/// for the votes of the others in `members`: whether they agree with the server or with this
/// client. If it is the `last` chance, as the member is leaving, it goes with what there is.
void report_desyncs(Member& member, std::span<const std::unique_ptr<Member>> members,
                    RoomObserver& observer, Instant now, bool last);

}  // namespace backstep
