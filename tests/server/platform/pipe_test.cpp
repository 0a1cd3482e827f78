#include "server/platform/pipe.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

namespace backstep {
namespace {

TEST(MessagePipe, CarriesMessagesOfAnySizeInOrderWithoutBlocking) {
  auto [one, other] = *MessagePipe::make_ends();
  MessagePipe sender(std::move(one));
  MessagePipe receiver(std::move(other));
  const std::vector<Buffer> messages{{1}, {}, Buffer(20 << 20, 2), {3, 4}};
  for (const Buffer& message : messages) sender.send(message);
  EXPECT_GT(sender.unsent_bytes(), 0);

  std::vector<Buffer> received;
  while (received.size() < messages.size()) {
    sender.flush();
    if (std::optional<Buffer> message = receiver.receive()) received.push_back(*std::move(message));
    ASSERT_FALSE(receiver.is_closed());
  }
  EXPECT_TRUE(received == messages);
  EXPECT_EQ(sender.unsent_bytes(), 0);
}

TEST(MessagePipe, DeliversWhatWasSentBeforeTheOtherEndWent) {
  auto [one, other] = *MessagePipe::make_ends();
  MessagePipe receiver(std::move(other));
  receiver.send({9});  // Which is never read.
  MessagePipe(std::move(one)).send({1, 2});
  EXPECT_EQ(receiver.receive(), (Buffer{1, 2}));
  EXPECT_FALSE(receiver.receive());
  EXPECT_TRUE(receiver.is_closed());
}

TEST(MessagePipe, IsBrokenByALengthPastTheLimit) {
  auto [one, other] = *MessagePipe::make_ends();
  MessagePipe receiver(std::move(other));
  ASSERT_EQ(::write(one.get(), "text", 4), 4);
  EXPECT_FALSE(receiver.receive());
  EXPECT_TRUE(receiver.is_closed());
}

}  // namespace
}  // namespace backstep
