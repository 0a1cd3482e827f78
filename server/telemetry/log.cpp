#include "server/telemetry/log.hpp"

#include <cerrno>

#include <nlohmann/json.hpp>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using Json = nlohmann::ordered_json;
using Output = std::function<void(std::string_view)>;

constexpr const char* time_pattern = "%Y-%m-%dT%H:%M:%S.%eZ";

/// Not through stdio, whose lock a stuck write would hold when the process wants to exit.
void write_to_standard_output(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t wrote = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (wrote < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(wrote, 0));
  }
}

std::unique_ptr<spdlog::formatter> make_formatter(const std::string& pattern) {
  return std::make_unique<spdlog::pattern_formatter>(pattern, spdlog::pattern_time_type::utc, "");
}

std::string formatted(spdlog::formatter& formatter, const spdlog::details::log_msg& message) {
  spdlog::memory_buf_t text;
  formatter.format(message, text);
  return {text.data(), text.size()};
}

class OutputSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit OutputSink(Output output) : output_(std::move(output)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    output_(formatted(*formatter_, message));
  }
  void flush_() override {}

  Output output_;
};

Json json_of(const LogFields& fields, Json object = Json::object()) {
  const auto convert = []<class T>(const T& value) {
    if constexpr (std::same_as<T, std::vector<LogFields>>) {
      Json list = Json::array();
      for (const LogFields& item : value) list.push_back(json_of(item));
      return list;
    } else {
      return Json(value);
    }
  };
  for (const LogField& field : fields) {
    object[std::string(field.name)] = std::visit(convert, field.value);
  }
  return object;
}

/// One line of ASCII, whatever the texts hold.
std::string escaped(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

bool is_plain_word(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c < 0x7f && std::string_view(R"("\={})").find(c) == std::string_view::npos;
  });
}

/// `name=value name="two words" list=[{name=value} {name=value}]`
std::string printed(const Json& value) {
  if (value.is_string() && is_plain_word(value.get_ref<const std::string&>())) return value;
  if (!value.is_structured()) return escaped(value);
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += ' ';
    text += value.is_array() ? '{' + printed(item.value()) + '}'
                             : item.key() + '=' + printed(item.value());
  }
  return value.is_array() ? '[' + text + ']' : text;
}

}  // namespace

class EventLog::Printer {
 public:
  Printer(LogFormat format, Output output)
      : format_(format), logger_("backstep", std::make_shared<OutputSink>(std::move(output))) {
    logger_.set_formatter(
        make_formatter(format == LogFormat::json ? "%v" : std::string(time_pattern) + " %-7l %v"));
  }

  void print(spdlog::log_clock::time_point time, Severity severity, std::string_view event,
             const LogFields& fields) {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    const spdlog::details::log_msg stamp(time, {}, {}, levels[std::size_t(severity)], {});
    const std::string message = format_ == LogFormat::json
                                    ? json_line(stamp, event, fields)
                                    : std::string(event) + ' ' + printed(json_of(fields));
    logger_.log(time, {}, stamp.level, message);
  }

 private:
  std::string json_line(const spdlog::details::log_msg& stamp, std::string_view event,
                        const LogFields& fields) {
    return escaped(json_of(fields, {{"time", formatted(*time_formatter_, stamp)},
                                    {"level", formatted(*level_formatter_, stamp)},
                                    {"event", event}}));
  }

  LogFormat format_;
  spdlog::logger logger_;
  std::unique_ptr<spdlog::formatter> time_formatter_ = make_formatter(time_pattern);
  std::unique_ptr<spdlog::formatter> level_formatter_ = make_formatter("%l");
};

EventLog::EventLog(LogFormat format, Output output)
    : to_standard_output_(!output),
      printer_(std::make_shared<Printer>(format,
                                         output ? std::move(output) : write_to_standard_output)) {}

void EventLog::write(Severity severity, std::string_view event, LogFields fields) {
  const bool posted =
      thread_.post([printer = printer_, time = spdlog::log_clock::now(), severity, event,
                    fields = std::move(fields)] { printer->print(time, severity, event, fields); });
  if (!posted) ++dropped_;
}

void EventLog::write_limited(Severity severity, std::string_view event, LogFields fields) {
  {
    const std::lock_guard lock(limits_mutex_);
    RateLimit& limit = limits_[event];
    if (!limit.lines.take(steady_now())) {
      ++limit.suppressed;
      ++suppressed_;
      return;
    }
    if (limit.suppressed > 0) fields.emplace_back("suppressed", std::exchange(limit.suppressed, 0));
  }
  write(severity, event, std::move(fields));
}

void EventLog::finish() {
  thread_.finish(to_standard_output_ ? steady_now() + std::chrono::seconds{1} : never);
}

}  // namespace backstep
