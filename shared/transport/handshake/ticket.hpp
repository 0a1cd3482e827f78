#pragma once

#include <array>
#include <optional>
#include <string>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "transport/entropy.hpp"

namespace backstep {

/// The bytes of a connect token that the standard leaves to the application.
using UserData = std::array<std::uint8_t, 256>;

/// Tells one opening of a room from another of the same name. It is random, and has 40 bits. Zero
/// is no room's.
enum class RoomId : std::uint64_t {};

inline constexpr std::size_t room_id_size = 5;

RoomId draw_room_id(Entropy& entropy);

/// Where a token's holder may go, and as what. All-zero user data is the default Ticket.
struct Ticket {
  enum class Role : std::uint8_t { player = 0, spectator = 1 };

  static constexpr std::size_t max_room_size = 64;
  static constexpr std::size_t max_options_size = 184;
  static constexpr std::uint8_t max_seat_count = 4;

  std::string room;             ///< UTF-8 without NUL. Empty for the default room.
  std::optional<Seat> seat;     ///< The first of the seats, or any that are free.
  std::uint8_t seat_count = 1;  ///< How many seats share the connection.
  Role role = Role::player;
  std::string options;  ///< UTF-8 without NUL. The first token to name a room gives its options.
  /// Unless it is zero, the token is good for that opening alone, and opens no room.
  RoomId room_id{};

  bool operator==(const Ticket&) const = default;
};

/// Both refuse a ticket that breaks the rules above, and say which.
Expected<UserData> encode_ticket(const Ticket& ticket);
Expected<Ticket> decode_ticket(const UserData& user_data);

}  // namespace backstep
