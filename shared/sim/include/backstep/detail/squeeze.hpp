#pragma once

// Packs a small padded struct 16 bytes at a time. Copying its runs one by one takes about twice the
// stores, and stores are what a processor runs out of.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace backstep::detail {

/// Bytes that are the same in memory and in the packed form.
struct Run {
  std::size_t offset = 0;  ///< In memory.
  std::size_t packed_offset = 0;
  std::size_t length = 0;
};

#ifdef __GNUC__
using Block [[gnu::vector_size(16)]] = std::uint64_t;
inline void add_masked(Block& block, const Block& bytes, const Block& mask) {
  block |= bytes & mask;
}
#else
using Block = std::array<std::uint64_t, 2>;
inline void add_masked(Block& block, const Block& bytes, const Block& mask) {
  block = {block[0] | (bytes[0] & mask[0]), block[1] | (bytes[1] & mask[1])};
}
#endif

/// The bits that a run has in the eight packed bytes from `start`.
constexpr std::uint64_t mask_of(Run run, std::size_t start) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < 8; ++i) {
    if (start + i - run.packed_offset < run.length) mask |= std::uint64_t{0xff} << (8 * i);
  }
  return mask;
}

template <const auto& runs, std::size_t index, std::size_t start>
inline void add_run(const std::uint8_t* source, Block& block) {
  constexpr Run run = runs[index];
  constexpr std::uint64_t low_mask = mask_of(run, start);
  constexpr std::uint64_t high_mask = mask_of(run, start + 8);
  if constexpr (low_mask != 0 || high_mask != 0) {
    Block bytes;
    std::memcpy(&bytes, source + start + (run.offset - run.packed_offset), sizeof(Block));
    add_masked(block, bytes, Block{low_mask, high_mask});
  }
}

template <const auto& runs, std::size_t start, std::size_t... index>
inline void write_block(const std::uint8_t* source, std::uint8_t* out,
                        std::index_sequence<index...> /*runs*/) {
  Block block{};
  (add_run<runs, index, start>(source, block), ...);
  std::memcpy(out + start, &block, sizeof(Block));
}

/// Writes `size` packed bytes, at least a block of them. The runs must be in the order in which
/// they lie in memory: then no load leaves the struct. The last block overlaps the one before.
template <const auto& runs, std::size_t size>
inline void squeeze(const void* source, std::uint8_t* out) {
  [&]<std::size_t... block>(std::index_sequence<block...>) {
    (write_block<runs, (std::min)(block * sizeof(Block), size - sizeof(Block))>(
         static_cast<const std::uint8_t*>(source), out, std::make_index_sequence<runs.size()>{}),
     ...);
  }(std::make_index_sequence<(size + sizeof(Block) - 1) / sizeof(Block)>{});
}

}  // namespace backstep::detail
