#pragma once

#include <optional>

#include <backstep/types.hpp>

namespace backstep {

/// One zstd frame, made for speed.
Buffer compress(Bytes bytes);

/// Nothing if the untrusted frame is damaged, or would give more than `max_size` bytes.
std::optional<Buffer> decompress(Bytes frame, std::size_t max_size);

}  // namespace backstep
