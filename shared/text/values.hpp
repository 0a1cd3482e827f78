#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "transport/address.hpp"

// How the server and the tools write and read values in logs, JSON, options and file names.

namespace backstep {

/// 16 lower-case hex digits: the form of hashes, digests and match ids.
std::string hash_text(std::uint64_t value);
/// Decimal: the form of player ids.
std::string player_text(PlayerId player);
/// Nothing unless all of the text is one number.
std::optional<std::uint64_t> parse_number(std::string_view text, int base);

/// Untrusted text as the inside of a JSON string, in printable ASCII.
std::string printable(std::string_view text);

std::string base64_text(Bytes bytes);
std::optional<Buffer> parse_base64(std::string_view text);

/// `what` names the address in the error.
Expected<Address> parse_address(const std::string& text, std::string_view what);

}  // namespace backstep
