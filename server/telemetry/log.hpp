#pragma once

#include <atomic>
#include <concepts>
#include <map>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include <backstep/server/options.hpp>

#include "base/token_bucket.hpp"
#include "server/platform/job_thread.hpp"

namespace backstep {

enum class Severity : std::uint8_t { info, warning, error };

struct LogField;
using LogFields = std::vector<LogField>;

/// One named value of a line. Texts may be anyone's, and hold any bytes.
struct LogField {
  using Value =
      std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, std::vector<LogFields>>;

  template <std::convertible_to<Value> Any>
    requires(!std::unsigned_integral<Any> || std::same_as<Any, bool>)
  LogField(std::string_view its_name, Any its_value)
      : name(its_name), value(std::move(its_value)) {}
  template <std::unsigned_integral Count>
    requires(!std::same_as<Count, bool>)
  LogField(std::string_view its_name, Count count) : name(its_name), value(std::int64_t(count)) {}

  std::string_view name;  ///< A literal.
  Value value;
};

/// The server's log. Lines are formatted and written on a thread of their own; if that falls too
/// far behind, they are dropped and counted. Any thread may write. Event names are literals.
class EventLog {
 public:
  EventLog(LogFormat format, std::function<void(std::string_view)> output);
  ~EventLog() { finish(); }

  void write(Severity severity, std::string_view event, LogFields fields);
  /// For an event that others can cause at will. Past a burst, only some are written, and those say
  /// how many were `suppressed` before them.
  void write_limited(Severity severity, std::string_view event, LogFields fields);

  /// Writes what is waiting, unless nobody reads standard output.
  void finish();

  [[nodiscard]] std::uint64_t lines_dropped() const { return dropped_; }
  [[nodiscard]] std::uint64_t lines_suppressed() const { return suppressed_; }

 private:
  class Printer;

  struct RateLimit {
    TokenBucket lines{std::chrono::milliseconds{200}, 200};
    std::uint64_t suppressed = 0;
  };

  bool to_standard_output_;
  std::shared_ptr<Printer> printer_;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::atomic<std::uint64_t> suppressed_ = 0;
  std::mutex limits_mutex_;
  std::map<std::string_view, RateLimit> limits_;
  JobThread thread_{"backstep-log", 16384};
};

}  // namespace backstep
