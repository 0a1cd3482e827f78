#include "server/storage/journal/ring_entry.hpp"

#include "base/byte_io.hpp"
#include "schemas/journal_generated.h"

namespace backstep {

bool push_entry(RingBuffer buffer, const RingEntry& entry) {
  const fb::RingEntryHead head(std::uint64_t(entry.match), entry.tick.number, entry.digest,
                               entry.hash, static_cast<std::uint32_t>(entry.bytes.size()),
                               fb::RingEntryKind{std::uint8_t(entry.kind)});
  return buffer.push({std::bit_cast<std::array<std::uint8_t, sizeof head>>(head), entry.bytes});
}

bool read_entries(Bytes bytes, const std::function<void(const RingEntry&)>& take) {
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto head = reader.get<fb::RingEntryHead>();
    const Bytes body = reader.bytes(head.size());
    if (!reader.ok() || head.kind() > fb::RingEntryKind::MAX) return false;
    take({MatchId{head.match()}, RingEntry::Kind{std::uint8_t(head.kind())}, Tick{head.tick()},
          head.digest(), body, head.hash()});
  }
  return true;
}

}  // namespace backstep
