#pragma once

#include <cstdint>
#include <cstdlib>
#include <ranges>
#include <string>

namespace backstep::testing {

/// The seeds of a randomized test: the `usual` few, or BACKSTEP_SEEDS from BACKSTEP_FIRST_SEED on.
inline auto seeds(std::uint64_t usual) {
  const auto setting = [](const char* name, std::uint64_t otherwise) -> std::uint64_t {
    const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
    return text != nullptr ? std::stoull(text) : otherwise;
  };
  const std::uint64_t first = setting("BACKSTEP_FIRST_SEED", 0);
  return std::views::iota(first, first + setting("BACKSTEP_SEEDS", usual));
}

}  // namespace backstep::testing
