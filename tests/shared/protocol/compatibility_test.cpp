#include "protocol/compatibility.hpp"

#include <gtest/gtest.h>

namespace backstep::testing {
namespace {

TEST(AHelloOfAnotherProtocol, IsRefusedForThatBeforeItsGameIsLookedAt) {
  const GameIdentity server{.name = "pong"};
  EXPECT_FALSE(check_hello({.game = server}, server));
  for (const auto& [protocol, older] : {std::pair(protocol_version - 1, Mismatch::Side::client),
                                        std::pair(protocol_version + 1, Mismatch::Side::server)}) {
    const CloseReason refusal = check_hello({.protocol = protocol}, server).value();
    EXPECT_EQ(refusal.error.code, ErrorCode::incompatible);
    EXPECT_EQ(*refusal.mismatch,
              (Mismatch{Mismatch::Kind::protocol, older, protocol, protocol_version}));
  }
}

TEST(ADataMismatch, NamesTheFirstFewFilesThatBothSidesLookedFor) {
  const DataFiles client{{"own", 1}, {"same", 1}, {"a", 1}, {"b", {}}, {"c", 1}, {"d", 1}};
  const message::Welcome welcome{
      .options = "map=a",
      .data_fingerprint = 7,
      .data_files = {{"d", 2}, {"c", {}}, {"b", 2}, {"a", 2}, {"same", 1}, {"other", 1}}};
  EXPECT_FALSE(check_data({}, {std::uint64_t{7}, client}, welcome));
  const CloseReason refusal = check_data({}, {std::uint64_t{8}, client}, welcome).value();
  EXPECT_EQ(refusal.mismatch->file, "a");
  EXPECT_EQ(refusal.error.message,
            "the client and the server have different game data for the options 'map=a': the file "
            "'a' is not the same on both, and the file 'b' is missing on the client, and the file "
            "'c' is missing on the server (4 files differ in all); both need the files that the "
            "server had when the room opened");
}

TEST(AWelcomesDataFiles, CrossTheWireWithinTheirBounds) {
  message::Welcome welcome;
  welcome.data_files.assign(max_data_files, {std::string(DataFile::max_name_size, 'a'), 0});
  welcome.data_files[1].fingerprint.reset();
  welcome.data_files[2].fingerprint = UINT64_MAX;
  EXPECT_EQ(std::get<message::Welcome>(decode_message(encode(welcome)).value()).data_files,
            welcome.data_files);

  welcome.data_files.emplace_back();
  EXPECT_FALSE(decode_message(encode(welcome)));
  welcome.data_files = {{.name = std::string(DataFile::max_name_size + 1, 'a')}};
  EXPECT_FALSE(decode_message(encode(welcome)));
}

}  // namespace
}  // namespace backstep::testing
