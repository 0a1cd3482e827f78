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

constexpr std::size_t accumulator_count = 16;
constexpr std::size_t word_size = 4;
constexpr std::size_t stripe_size = accumulator_count * word_size;

using Accumulators = std::array<std::uint64_t, accumulator_count>;

constexpr std::uint64_t absorb(std::uint64_t hash, std::uint32_t word) {
  return (hash ^ word) * fnv_prime;
}

/// Takes a wide value as two words. Taken whole, a difference in one accumulator could cancel the
/// same difference in the next.
constexpr std::uint64_t absorb_halves(std::uint64_t hash, std::uint64_t value) {
  return absorb(absorb(hash, static_cast<std::uint32_t>(value)),
                static_cast<std::uint32_t>(value >> 32));
}

std::uint32_t load_word(const std::uint8_t* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, word_size);
  return word;
}

/// Advances some neighbouring accumulators, few enough to stay in registers, through whole stripes.
template <std::size_t... member>
void absorb_group(Bytes stripes, Accumulators& accumulators, std::size_t first,
                  std::index_sequence<member...>) {
  std::array hashes{accumulators[first + member]...};
  for (std::size_t at = first * word_size; at < stripes.size(); at += stripe_size) {
    const std::uint8_t* words = stripes.data() + at;
    ((hashes[member] = absorb(hashes[member], load_word(words + member * word_size))), ...);
  }
  ((accumulators[first + member] = hashes[member]), ...);
}

Accumulators hash_stripes_portably(Bytes stripes) {
  constexpr std::size_t group_size = 8;
  constexpr std::size_t cached_size = 8192;  // The second pass finds these bytes in the cache.
  Accumulators accumulators;
  accumulators.fill(fnv_basis);
  while (!stripes.empty()) {
    const Bytes block = stripes.first(std::min(cached_size, stripes.size()));
    for (std::size_t first = 0; first < accumulator_count; first += group_size) {
      absorb_group(block, accumulators, first, std::make_index_sequence<group_size>{});
    }
    stripes = stripes.subspan(block.size());
  }
  return accumulators;
}

#ifdef BACKSTEP_HASH_AVX2

// AVX2 has no 64-bit multiply, but the prime is 2^40 + 0x1b3. So an accumulator's low half only
// ever needs one widening multiply by 0x1b3, and its high half, which no word touches, is a
// polynomial in 0x1b3 of what those products carry and of the low half, shifted. Both are summed
// apart, and joined once.

constexpr std::uint32_t low_prime = 0x1b3;
constexpr std::uint32_t low_prime_inverse = 0xaff6957b;
static_assert(low_prime * low_prime_inverse == 1);

/// Every other one of eight neighbouring accumulators.
struct FourAccumulators {
  __m256i product;  ///< Its low halves are the accumulators'.
  __m256i sums;     ///< Of the products' low and high halves, each by Horner's rule.

  /// Only the low half of each 64 bits of `words` counts.
  [[gnu::target("avx2"), gnu::always_inline]] void absorb(__m256i words) {
    const __m256i factor = _mm256_set1_epi32(low_prime);
    product = _mm256_mul_epu32(_mm256_xor_si256(product, words), factor);
    sums = _mm256_add_epi32(_mm256_mullo_epi32(sums, factor), product);
  }

  [[nodiscard, gnu::target("avx2"), gnu::always_inline]] __m256i joined() const {
    const __m256i unmultiplied = _mm256_mul_epu32(sums, _mm256_set1_epi64x(low_prime_inverse));
    const __m256i high = _mm256_add_epi32(sums, _mm256_slli_epi64(unmultiplied, 40));
    return _mm256_blend_epi32(product, high, 0b10101010);
  }
};

struct EightAccumulators {
  FourAccumulators even;
  FourAccumulators odd;

  [[gnu::target("avx2"), gnu::always_inline]] void absorb(const std::uint8_t* bytes) {
    const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
    even.absorb(words);
    odd.absorb(_mm256_srli_epi64(words, 32));
  }

  [[gnu::target("avx2"), gnu::always_inline]] void store(std::uint64_t* accumulators) const {
    const __m256i values_0145 = _mm256_unpacklo_epi64(even.joined(), odd.joined());
    const __m256i values_2367 = _mm256_unpackhi_epi64(even.joined(), odd.joined());
    auto* out = reinterpret_cast<__m256i*>(accumulators);
    _mm256_storeu_si256(out, _mm256_permute2x128_si256(values_0145, values_2367, 0x20));
    _mm256_storeu_si256(out + 1, _mm256_permute2x128_si256(values_0145, values_2367, 0x31));
  }
};

[[gnu::target("avx2")]] Accumulators hash_stripes_with_avx2(Bytes stripes) {
  const FourAccumulators fresh{
      _mm256_set1_epi64x(static_cast<std::int64_t>(fnv_basis)),
      _mm256_set1_epi64x(static_cast<std::int64_t>(fnv_basis >> 32 << 32))};
  EightAccumulators first{fresh, fresh};
  EightAccumulators second = first;
  const std::uint8_t* const end = stripes.data() + stripes.size();
#pragma GCC unroll 4
  for (const std::uint8_t* stripe = stripes.data(); stripe != end; stripe += stripe_size) {
    first.absorb(stripe);
    second.absorb(stripe + stripe_size / 2);
  }
  Accumulators accumulators;
  first.store(accumulators.data());
  second.store(accumulators.data() + accumulator_count / 2);
  return accumulators;
}

#endif

std::uint64_t hash_with(Accumulators (*hash_stripes)(Bytes), Bytes state) {
  const Bytes rest = state.last(state.size() % stripe_size);
  Accumulators accumulators = hash_stripes(state.first(state.size() - rest.size()));
  if (!rest.empty()) {
    std::array<std::uint32_t, accumulator_count> words{};
    std::memcpy(words.data(), rest.data(), rest.size());
    for (std::size_t i = 0; i * word_size < rest.size(); ++i) {
      accumulators[i] = absorb(accumulators[i], words[i]);
    }
  }
  std::uint64_t hash = fnv_basis;
  for (const std::uint64_t accumulator : accumulators) hash = absorb_halves(hash, accumulator);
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
