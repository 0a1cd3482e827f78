#include "server/runtime/supervisor/fault.hpp"

#include <utility>

namespace backstep {
namespace {

/// A kill that comes this often in a call of one tick is the game's own, or one that it provokes.
constexpr int kills_to_blame = 3;

}  // namespace

std::string Fault::describe(Tick tick) const {
  const std::string subject = call.call == GameCall::none
                                  ? "the game's worker"
                                  : "the game's " + std::string(to_string(call.call));
  const std::string when = " at tick " + std::to_string(tick.number);
  switch (cause) {
    case Cause::threw:
      return message;
    case Cause::hung:
      return subject + " did not return" + when;
    case Cause::out_of_memory:
      return subject + " ran out of memory" + when + "; see --memory-limit";
    case Cause::crashed:
    case Cause::killed:
      break;
  }
  return subject + " ended with " + signal + when;
}

FaultRecord::Verdict FaultRecord::judge(Fault::Cause cause, Tick tick) {
  if (cause == Fault::Cause::killed) {
    kills_ = std::exchange(killed_at_, tick) == tick ? kills_ + 1 : 1;
    if (kills_ < kills_to_blame) return Verdict::blameless;
  }
  return std::exchange(is_on_probation_, true) ? Verdict::guilty : Verdict::isolate;
}

}  // namespace backstep
