#pragma once

#include <istream>
#include <string>
#include <string_view>

// What backstep-server needs, and CLI11 lacks, to read options as people write them.

namespace backstep {

/// Whether `written` is a slip of the hand away from `meant`, or two in a long word. A slip adds,
/// drops or changes a letter, or swaps two. Case does not count.
bool is_near_miss(std::string_view written, std::string_view meant);

/// The text of a TOML file without its byte order mark and comments, and with no line break after
/// the bracket that opens an array.
std::string plain_toml(std::istream& file);

}  // namespace backstep
