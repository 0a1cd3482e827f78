#include "base/compression/compression.hpp"

#include <new>

#include <zstd.h>

namespace backstep {

Buffer compress(Bytes bytes) {
  constexpr int level = 1;
  Buffer frame(ZSTD_compressBound(bytes.size()));
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // With enough room, nothing else can fail.
  frame.resize(size);
  return frame;
}

std::optional<Buffer> decompress(Bytes frame, std::size_t max_size) {
  // Its two error values are larger than any limit.
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_size) return std::nullopt;
  Buffer bytes(static_cast<std::size_t>(size));
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace backstep
