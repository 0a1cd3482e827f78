#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <backstep/state_hash.hpp>

#if defined(__x86_64__) && defined(__GNUC__)
#define BACKSTEP_HASH_AVX2
#include <immintrin.h>
#endif

namespace backstep {
namespace {

constexpr std::uint64_t fnv_basis = 0xcbf29ce484222325;
constexpr std::uint64_t fnv_prime = 0x100000001b3;

constexpr std::size_t lane_count = 16;
constexpr std::size_t word_size = 4;
constexpr std::size_t stripe_size = lane_count * word_size;

using Lanes = std::array<std::uint64_t, lane_count>;

constexpr std::uint64_t absorb(std::uint64_t hash, std::uint32_t word) {
  return (hash ^ word) * fnv_prime;
}

/// Takes a wide value as two words. Taken whole, a difference in one lane could cancel the same
/// difference in the next.
constexpr std::uint64_t absorb_halves(std::uint64_t hash, std::uint64_t value) {
  return absorb(absorb(hash, static_cast<std::uint32_t>(value)),
                static_cast<std::uint32_t>(value >> 32));
}

std::uint32_t load_word(const std::uint8_t* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, word_size);
  return word;
}

/// Advances some neighbouring lanes, few enough to stay in registers, through whole stripes.
template <std::size_t... lane>
void absorb_lanes(Bytes stripes, Lanes& lanes, std::size_t first, std::index_sequence<lane...>) {
  std::array hashes{lanes[first + lane]...};
  for (std::size_t at = first * word_size; at < stripes.size(); at += stripe_size) {
    const std::uint8_t* words = stripes.data() + at;
    ((hashes[lane] = absorb(hashes[lane], load_word(words + lane * word_size))), ...);
  }
  ((lanes[first + lane] = hashes[lane]), ...);
}

Lanes hash_stripes_portably(Bytes stripes) {
  constexpr std::size_t lanes_at_once = 8;
  constexpr std::size_t cached_size = 8192;  // The second pass finds these bytes in the cache.
  Lanes lanes;
  lanes.fill(fnv_basis);
  while (!stripes.empty()) {
    const Bytes block = stripes.first(std::min(cached_size, stripes.size()));
    for (std::size_t first = 0; first < lane_count; first += lanes_at_once) {
      absorb_lanes(block, lanes, first, std::make_index_sequence<lanes_at_once>{});
    }
    stripes = stripes.subspan(block.size());
  }
  return lanes;
}

#ifdef BACKSTEP_HASH_AVX2

/// Advances eight lanes, held as their low and high halves because AVX2 has no 64-bit multiply.
/// The prime is 2^40 + 0x1b3, so a half is only ever multiplied by 0x1b3 or shifted.
[[gnu::target("avx2"), gnu::always_inline]] inline void absorb_eight(__m256i& low, __m256i& high,
                                                                     const std::uint8_t* words) {
  const __m256i factor = _mm256_set1_epi32(0x1b3);
  const __m256i mixed =
      _mm256_xor_si256(low, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words)));
  const __m256i even = _mm256_mul_epu32(mixed, factor);
  const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(mixed, 32), factor);
  const __m256i carries = _mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0b10101010);
  low = _mm256_mullo_epi32(mixed, factor);
  high = _mm256_add_epi32(_mm256_mullo_epi32(high, factor),
                          _mm256_add_epi32(carries, _mm256_slli_epi32(mixed, 8)));
}

[[gnu::target("avx2"), gnu::always_inline]] inline void store_eight(const __m256i& low,
                                                                    const __m256i& high,
                                                                    std::uint64_t* lanes) {
  const __m256i lanes_0145 = _mm256_unpacklo_epi32(low, high);
  const __m256i lanes_2367 = _mm256_unpackhi_epi32(low, high);
  auto* out = reinterpret_cast<__m256i*>(lanes);
  _mm256_storeu_si256(out, _mm256_permute2x128_si256(lanes_0145, lanes_2367, 0x20));
  _mm256_storeu_si256(out + 1, _mm256_permute2x128_si256(lanes_0145, lanes_2367, 0x31));
}

[[gnu::target("avx2")]] Lanes hash_stripes_with_avx2(Bytes stripes) {
  __m256i first_low = _mm256_set1_epi32(static_cast<int>(fnv_basis));
  __m256i first_high = _mm256_set1_epi32(static_cast<int>(fnv_basis >> 32));
  __m256i second_low = first_low;
  __m256i second_high = first_high;
  const std::uint8_t* const end = stripes.data() + stripes.size();
  for (const std::uint8_t* stripe = stripes.data(); stripe != end; stripe += stripe_size) {
    absorb_eight(first_low, first_high, stripe);
    absorb_eight(second_low, second_high, stripe + stripe_size / 2);
  }
  Lanes lanes;
  store_eight(first_low, first_high, lanes.data());
  store_eight(second_low, second_high, lanes.data() + lane_count / 2);
  return lanes;
}

#endif

std::uint64_t hash_with(Lanes (*hash_stripes)(Bytes), Bytes state) {
  const Bytes rest = state.last(state.size() % stripe_size);
  Lanes lanes = hash_stripes(state.first(state.size() - rest.size()));
  if (!rest.empty()) {
    std::array<std::uint32_t, lane_count> words{};
    std::memcpy(words.data(), rest.data(), rest.size());
    for (std::size_t lane = 0; lane * word_size < rest.size(); ++lane) {
      lanes[lane] = absorb(lanes[lane], words[lane]);
    }
  }
  std::uint64_t hash = fnv_basis;
  for (const std::uint64_t lane : lanes) hash = absorb_halves(hash, lane);
  return absorb_halves(hash, state.size());
}

}  // namespace

std::uint64_t detail::portable_state_hash(Bytes state) {
  return hash_with(hash_stripes_portably, state);
}

std::uint64_t state_hash(Bytes state) {
#ifdef BACKSTEP_HASH_AVX2
  if (__builtin_cpu_supports("avx2")) return hash_with(hash_stripes_with_avx2, state);
#endif
  return detail::portable_state_hash(state);
}

}  // namespace backstep
