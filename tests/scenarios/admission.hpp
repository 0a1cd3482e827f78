#pragma once

#include <string>

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"

namespace backstep::testing {

inline ClientSpec as_player(std::uint64_t id) { return {.options = {.player = PlayerId{id}}}; }

/// Runs until the client has failed, and checks how.
inline void expect_refusal(Scene& scene, const SimulatedClient& client, ErrorCode code,
                           const std::string& words) {
  ASSERT_TRUE(scene.run_until([&] { return client.core().error() != nullptr; }, 3s));
  EXPECT_EQ(client.core().status(), ClientStatus::closed);
  EXPECT_EQ(client.core().error()->code, code);
  EXPECT_NE(client.core().error()->message.find(words), std::string::npos)
      << client.core().error()->message;
}

}  // namespace backstep::testing
