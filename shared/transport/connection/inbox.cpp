#include "transport/connection/inbox.hpp"

#include <utility>

namespace backstep::transport {
namespace {

/// With this much unread, new fragments are ignored, and so come again later.
constexpr std::size_t max_unread = std::size_t{1} << 20;

}  // namespace

Expected<> Inbox::accept(std::uint64_t number, Bytes bytes, bool is_last) {
  if (number < missing_ || early_.contains(number)) return {};
  if (number - missing_ >= fragment_window(lane_)) return violation("a fragment beyond its window");
  if (limit_ == 0 || bytes.size() > limit_) return over_limit();
  if (unread_charge_ >= max_unread) return {};

  if (number > missing_) {
    early_.emplace(number, Fragment{{bytes.begin(), bytes.end()}, is_last});
    return {};
  }
  auto appended = append(bytes, is_last);
  while (appended && !early_.empty() && early_.begin()->first == missing_) {
    const auto next = early_.extract(early_.begin());
    appended = append(next.mapped().bytes, next.mapped().is_last);
  }
  return appended;
}

Expected<> Inbox::append(Bytes bytes, bool is_last) {
  if (partial_.size() + bytes.size() > limit_) return over_limit();
  partial_.insert(partial_.end(), bytes.begin(), bytes.end());
  ++missing_;
  if (is_last) {
    unread_charge_ += partial_.size() + message_overhead;
    unread_.push_back(std::exchange(partial_, {}));
  }
  return {};
}

Error Inbox::over_limit() const {
  return {ErrorCode::limit_exceeded, std::string{lane_ == Lane::control ? "A control" : "A bulk"} +
                                         " message was larger than its receiver's limit of " +
                                         std::to_string(limit_) + " bytes."};
}

void Inbox::write_ack(ByteWriter& writer) const {
  const std::size_t size = early_.empty() ? 0 : (early_.rbegin()->first - missing_) / 8 + 1;
  writer.varint(missing_);
  writer.varint(size);
  const MutableBytes bitmap = writer.skip(size);
  std::ranges::fill(bitmap, 0);
  for (const auto& [number, fragment] : early_) {
    bitmap[(number - missing_) / 8] |= static_cast<std::uint8_t>(1 << (number - missing_) % 8);
  }
}

Buffer Inbox::take_message() {
  Buffer message = std::move(unread_.front());
  unread_.pop_front();
  unread_charge_ -= message.size() + message_overhead;
  return message;
}

}  // namespace backstep::transport
