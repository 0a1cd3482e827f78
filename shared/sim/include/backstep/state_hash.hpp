#pragma once

#include <cstdint>

#include <backstep/types.hpp>

namespace backstep {

/// The hash of a serialized state, of any length and alignment: 64-bit FNV-1a over 32-bit words in
/// 16 accumulators. It is the same on every machine. It detects accidents, and is not
/// cryptographic.
[[nodiscard]] std::uint64_t state_hash(Bytes state);

/// The running digest before any hash has been chained into it.
inline constexpr std::uint64_t initial_digest = 0xcbf29ce484222325;

/// The running digest after one more tick. It is a bijection in each argument, so equal states
/// never bring two different digests back together; and every bit of either argument reaches every
/// bit of the result, so the low bits alone make a fair, shorter digest.
[[nodiscard]] constexpr std::uint64_t chain_digest(std::uint64_t digest, std::uint64_t hash) {
  // The constants are those of SplitMix64.
  std::uint64_t mixed = (digest ^ hash) + 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

namespace detail {

/// state_hash() as a processor without vector instructions computes it.
[[nodiscard]] std::uint64_t portable_state_hash(Bytes state);

}  // namespace detail
}  // namespace backstep
