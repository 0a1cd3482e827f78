#include "base/byte_io.hpp"

#include <gtest/gtest.h>

namespace backstep::testing {
namespace {

/// 0x0102, the varint 300, "hi" and -2.
const Buffer sample{0x02, 0x01, 0xac, 0x02, 'h', 'i', 0xfe, 0xff, 0xff, 0xff};

TEST(ByteWriter, WritesLittleEndianValuesWithNothingBetweenThem) {
  Buffer buffer(sample.size() + 3);
  ByteWriter writer(buffer);
  writer.put(std::uint16_t{0x0102});
  writer.varint(300);
  const MutableBytes later = writer.skip(1);
  writer.bytes(bytes_of("i"));
  writer.put(std::int32_t{-2});
  later[0] = 'h';
  EXPECT_EQ(Buffer(writer.written().begin(), writer.written().end()), sample);
  EXPECT_EQ(writer.room(), 3U);
}

TEST(ByteReader, ReadsThemBack) {
  ByteReader reader(sample);
  EXPECT_EQ(reader.get<std::uint16_t>(), 0x0102);
  EXPECT_EQ(reader.varint(), 300U);
  EXPECT_EQ(text_of(reader.bytes(2)), "hi");
  EXPECT_EQ(reader.rest().size(), 4U);
  EXPECT_EQ(reader.get<std::int32_t>(), -2);
  EXPECT_TRUE(reader.ok() && reader.at_end());
}

TEST(ByteReader, FailsWhereverItsBytesAreCutShort) {
  for (std::size_t size = 0; size < sample.size(); ++size) {
    const Buffer cut(sample.data(), sample.data() + size);
    ByteReader reader(cut);
    reader.get<std::uint16_t>();
    reader.varint();
    reader.bytes(2);
    EXPECT_EQ(reader.get<std::int32_t>(), 0) << size;
    EXPECT_TRUE(!reader.ok() && reader.at_end()) << size;
  }
}

TEST(ByteReader, GivesNothingMoreOnceItHasBeenAskedForTooMuch) {
  for (const std::uint64_t size : {std::uint64_t{sample.size() + 1}, UINT64_MAX}) {
    ByteReader reader(sample);
    EXPECT_TRUE(reader.bytes(size).empty());
    EXPECT_EQ(reader.get<std::uint8_t>(), 0);
    EXPECT_FALSE(reader.ok());
  }
}

TEST(Varint, TakesAByteForEachSevenBitsAndReadsBack) {
  for (std::size_t bits = 1; bits <= 7 * max_varint_size; ++bits) {
    const std::uint64_t least = std::uint64_t{1} << (bits - 1);
    for (const std::uint64_t value : {least, 2 * least - 1}) {
      Buffer buffer(max_varint_size);
      ByteWriter writer(buffer);
      writer.varint(value);
      EXPECT_EQ(writer.size(), (bits + 6) / 7);
      ByteReader reader(writer.written());
      EXPECT_EQ(reader.varint(), value);
      EXPECT_TRUE(reader.ok() && reader.at_end());
    }
  }
}

TEST(Varint, IsRefusedIfItIsTooLong) {
  Buffer bytes(max_varint_size, 0x81);
  bytes.push_back(1);
  ByteReader reader(bytes);
  EXPECT_EQ(reader.varint(), 0U);
  EXPECT_FALSE(reader.ok());
}

}  // namespace
}  // namespace backstep::testing
