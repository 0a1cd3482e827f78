#include "sim/match/input_delta.hpp"

namespace backstep {
namespace {

constexpr std::size_t group_bytes = 8;
constexpr int max_step = 8;

int group_width(std::size_t size, std::size_t start) {
  return static_cast<int>(std::min(group_bytes, size - start));
}

void write_change(BitWriter& out, std::uint8_t from, std::uint8_t to) {
  const int step = static_cast<std::uint8_t>(to - from + 128) - 128;
  const bool small = step >= -max_step && step <= max_step;
  out.write_flag(small);
  if (small) {
    out.write(step > 0 ? step - 1 : step, 4);
  } else {
    out.write(to, 8);
  }
}

std::uint8_t read_change(BitReader& in, std::uint8_t from) {
  if (!in.read_flag()) return static_cast<std::uint8_t>(in.read(8));
  const auto code = static_cast<int>(in.read(4));
  return static_cast<std::uint8_t>(from + (code < max_step ? code + 1 : code - 2 * max_step));
}

}  // namespace

void write_input_delta(BitWriter& out, Bytes base, Bytes input) {
  for (std::size_t start = 0; start < input.size(); start += group_bytes) {
    const int width = group_width(input.size(), start);
    unsigned mask = 0;
    for (int i = 0; i < width; ++i) mask |= (base[start + i] != input[start + i] ? 1U : 0U) << i;
    if (input.size() > group_bytes) {
      out.write_flag(mask != 0);
      if (mask == 0) continue;
    }
    out.write(mask, width);
    for (; mask != 0; mask &= mask - 1) {
      const std::size_t at = start + std::countr_zero(mask);
      write_change(out, base[at], input[at]);
    }
  }
}

void read_input_delta(BitReader& in, MutableBytes input) {
  for (std::size_t start = 0; start < input.size(); start += group_bytes) {
    if (input.size() > group_bytes && !in.read_flag()) continue;
    for (unsigned mask = in.read(group_width(input.size(), start)); mask != 0; mask &= mask - 1) {
      std::uint8_t& byte = input[start + std::countr_zero(mask)];
      byte = read_change(in, byte);
    }
  }
}

}  // namespace backstep
