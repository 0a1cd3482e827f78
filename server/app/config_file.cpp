#include "server/app/config_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include <CLI/CLI.hpp>

// toml++ 3.3 asserts, or assumes, things that a malformed file breaks. It goes on to refuse them.
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_HEADER_ONLY 1
#include <toml++/toml.h>

#include "text/values.hpp"

namespace backstep {
namespace {

/// Makes lines that end in a bare CR, which TOML does not allow, end in LF.
std::string read_text(std::istream& file) {
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

/// Puts quotes around a line's value, if that is a bare word. Lines count from 1.
bool quote_bare_word(std::string& text, std::size_t line_number) {
  std::size_t start = 0;
  for (std::size_t line = 1; line < line_number; ++line) start = text.find('\n', start) + 1;
  const std::string_view line =
      std::string_view(text).substr(start, text.find('\n', start) - start);

  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return false;
  const std::size_t first = line.find_first_not_of(" \t", equals + 1);
  const std::size_t end = std::min(line.find_first_of(" \t\r#=\"'[{", first), line.size());
  if (first >= end) return false;
  text.insert(start + end, "'").insert(start + first, "'");
  return true;
}

/// A string, a number or a boolean, as it would follow a flag.
std::optional<std::string> flag_text(const toml::node& value) {
  if (const auto* const text = value.as_string()) return text->get();
  if (const auto* const integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* const truth = value.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* const number = value.as_floating_point()) {
    std::array<char, 32> digits{};
    return std::string(digits.data(),
                       std::to_chars(digits.begin(), digits.end(), number->get()).ptr);
  }
  return std::nullopt;
}

bool is_set_in_environment(const CLI::Option& option) {
  const char* const variable = secure_getenv(option.get_envname().c_str());
  return variable != nullptr && *variable != '\0';
}

class TomlConfig final : public CLI::ConfigBase {
 public:
  explicit TomlConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    std::vector<CLI::ConfigItem> settings;
    std::set<const CLI::Option*> given;
    for (const auto& [key, value] : parse(read_text(file))) {
      const CLI::Option& option = option_named(key);
      if (!given.insert(&option).second) refuse(key, "is given twice");
      CLI::ConfigItem setting{.name = option.get_lnames().front(), .inputs = inputs_of(key, value)};
      if (setting.inputs.empty() && option.get_items_expected_max() > 1) continue;
      // CLI11 would let the file beat the environment.
      if (!is_set_in_environment(option)) settings.push_back(std::move(setting));
    }
    return settings;
  }

 private:
  /// Flags take values that TOML has no word for, such as 64MiB or a protocol id of all 64 bits.
  /// Those need no quotes.
  [[nodiscard]] toml::table parse(std::string text) const {
    while (true) {
      try {
        return toml::parse(text);
      } catch (const toml::parse_error& error) {
        if (quote_bare_word(text, error.source().begin.line)) continue;
        // The error's own description quotes the file.
        refuse(error.source(),
               "this is not valid TOML. Save it as UTF-8, give each option once, as name = "
               "\"value\", and put text that has a backslash in single quotes.");
      }
    }
  }

  [[nodiscard]] const CLI::Option& option_named(const toml::key& key) const {
    std::string flag = "--" + std::string(key.str());
    std::ranges::replace(flag, '_', '-');
    const CLI::Option* const option = app_.get_option_no_throw(flag);
    if (option == nullptr) refuse(key, "is no option");
    return *option;
  }

  [[nodiscard]] std::vector<std::string> inputs_of(const toml::key& key,
                                                   const toml::node& value) const {
    std::vector<std::string> inputs;
    const auto add = [&](const toml::node& item) {
      const std::optional<std::string> text = flag_text(item);
      if (!text) refuse(key, "must be a string, a number, true or false, or a list of those");
      inputs.push_back(*text);
    };
    if (const toml::array* const list = value.as_array()) {
      for (const toml::node& item : *list) add(item);
    } else {
      add(value);
    }
    return inputs;
  }

  [[noreturn]] void refuse(const toml::key& key, const std::string& problem) const {
    refuse(key.source(), '"' + printable(key.str()) + "\" " + problem);
  }

  [[noreturn]] void refuse(const toml::source_region& place, const std::string& problem) const {
    const auto path = app_.get_config_ptr()->as<std::string>();
    throw CLI::ConfigError(path + ", line " + std::to_string(place.begin.line) + ": " + problem);
  }

  const CLI::App& app_;
};

}  // namespace

std::shared_ptr<CLI::Config> toml_config_reader(const CLI::App& app) {
  return std::make_shared<TomlConfig>(app);
}

}  // namespace backstep
