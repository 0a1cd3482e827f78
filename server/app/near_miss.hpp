#pragma once

#include <string_view>

namespace backstep {

/// Whether `written` is a slip of the hand away from `meant`, or two in a long word. A slip adds,
/// drops or changes a letter, or swaps two. Case does not count.
bool is_near_miss(std::string_view written, std::string_view meant);

}  // namespace backstep
