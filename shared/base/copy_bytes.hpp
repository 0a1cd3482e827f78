#pragma once

#include <algorithm>
#include <cassert>

#include <backstep/types.hpp>

namespace backstep {

/// Copies to the start of `to`. In place of std::ranges::copy, which in g++ 12's library moves one
/// byte at a time whenever its source is const.
inline void copy_bytes(Bytes from, MutableBytes to) {
  assert(from.size() <= to.size());
  std::copy_n(from.data(), from.size(), to.data());
}

}  // namespace backstep
