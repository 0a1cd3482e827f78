#pragma once

// How the functions read their tables. The formats share them, and differ in the terms they use.

#include <cstdint>

#include <backstep/math/constants.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/tables.hpp>
#include <backstep/math/wide.hpp>

namespace backstep::detail {

/// The table row nearest to an argument from 0 to 1, and the argument's offset from it in rows.
struct TablePosition {
  std::uint64_t row;
  std::int64_t offset_q64;

  explicit constexpr TablePosition(std::uint64_t x_q63)
      : row((x_q63 + (std::uint64_t{1} << (62 - table_bits))) >> (63 - table_bits)),
        offset_q64(static_cast<std::int64_t>(x_q63 << (table_bits + 1))) {}
};

/// The polynomial with the first `terms` of `coefficients`.
template <int terms>
constexpr std::int64_t horner(const std::int64_t* coefficients, std::int64_t x_q64) {
  if constexpr (terms == 1) {
    return coefficients[0];
  } else {
    return coefficients[0] + wide::multiply_high(horner<terms - 1>(coefficients + 1, x_q64), x_q64);
  }
}

/// The terms that bring a smooth function's error below a third of an lsb: each gains nine bits.
template <FixedPoint Number>
inline constexpr int terms_for = Number::fraction_bits / 8;

/// A table's function, in Q3.61.
template <int terms, class Table>
constexpr std::int64_t interpolate(const Table& table, std::uint64_t x_q63) {
  const TablePosition position{x_q63};
  return horner<terms>(table[position.row], position.offset_q64);
}

/// The nearest number to ±`value` / 2^`point`, which must fit.
template <FixedPoint Number, int point = 61>
constexpr Number narrow(std::int64_t value, bool negate = false) {
  constexpr int dropped = point - Number::fraction_bits;
  const std::int64_t raw = (value + (std::int64_t{1} << (dropped - 1))) >> dropped;
  return Number::from_raw(static_cast<typename Number::RawType>(negate ? -raw : raw));
}

}  // namespace backstep::detail
