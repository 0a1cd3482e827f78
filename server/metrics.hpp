#pragma once

#include <span>
#include <string>

#include "server/journal.hpp"
#include "server/measures.hpp"

namespace backstep {

/// The server's totals in Prometheus's text format. No label holds a user's text.
std::string metrics_text(std::span<const WorkerMeasures> workers, const Journal::Health& journal,
                         const EventLog& log);

}  // namespace backstep
