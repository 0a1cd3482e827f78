#pragma once

#include <cstdint>
#include <string>

#include <backstep/error.hpp>

namespace backstep {

/// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
struct StoreUrl {
  std::string host;
  std::uint16_t port = 6379;
  std::string user;
  std::string password;
  std::string database;

  /// An error quotes no part of the text.
  static Expected<StoreUrl> parse(const std::string& text);
};

}  // namespace backstep
