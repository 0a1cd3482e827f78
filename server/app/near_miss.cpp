#include "server/app/near_miss.hpp"

#include <cctype>

namespace backstep {
namespace {

/// Two slips turn a shorter word into an unrelated one: GAME into HOME.
constexpr std::size_t long_word = 7;

bool same_letter(char a, char b) {
  return std::toupper(static_cast<unsigned char>(a)) == std::toupper(static_cast<unsigned char>(b));
}

bool is_within(std::string_view a, std::string_view b, std::size_t slips) {
  while (!a.empty() && !b.empty() && same_letter(a[0], b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return a.size() + b.size() <= slips;
  if (slips == 0) return false;
  const auto skipping = [&](std::size_t of_a, std::size_t of_b) {
    return is_within(a.substr(of_a), b.substr(of_b), slips - 1);
  };
  const bool swapped =
      a.size() > 1 && b.size() > 1 && same_letter(a[0], b[1]) && same_letter(a[1], b[0]);
  return skipping(1, 0) || skipping(0, 1) || skipping(1, 1) || (swapped && skipping(2, 2));
}

}  // namespace

bool is_near_miss(std::string_view written, std::string_view meant) {
  return is_within(written, meant, meant.size() >= long_word ? 2 : 1);
}

}  // namespace backstep
