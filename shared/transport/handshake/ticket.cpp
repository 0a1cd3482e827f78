#include "transport/handshake/ticket.hpp"

#include "base/byte_io.hpp"
#include "base/utf8.hpp"

namespace backstep {
namespace {

/// The user data, byte for byte. Zero is every field's default, and texts are padded with zeros.
struct Layout {
  std::uint8_t role;
  std::uint8_t seat_plus_one;
  std::uint8_t extra_seats;
  std::array<std::uint8_t, room_id_size> room_id;
  std::array<std::uint8_t, Ticket::max_room_size> room;
  std::array<std::uint8_t, Ticket::max_options_size> options;
};

Expected<> check_text(const std::string& name, std::string_view text, std::size_t max_size) {
  if (text.size() > max_size) {
    return Error{ErrorCode::limit_exceeded, "A token has space for " + std::to_string(max_size) +
                                                " bytes of " + name + ", not " +
                                                std::to_string(text.size()) + "."};
  }
  if (utf8_prefix(text) != text) {
    return Error{ErrorCode::invalid_argument, "A token's " + name + " must be UTF-8 without NUL."};
  }
  return {};
}

Expected<> check(const Ticket& ticket) {
  const auto invalid = [](const char* message) {
    return Error{ErrorCode::invalid_argument, message};
  };
  if (ticket.role > Ticket::Role::spectator)
    return invalid("A token is for a player or a spectator.");
  if (ticket.seat_count < 1 || ticket.seat_count > Ticket::max_seat_count) {
    return invalid("A token holds from 1 to 4 seats.");
  }
  if (ticket.seat && ticket.seat->index + ticket.seat_count > 255) {
    return invalid("A token's seats must lie between 0 and 254.");
  }
  if (auto room = check_text("room name", ticket.room, Ticket::max_room_size); !room) return room;
  return check_text("match options", ticket.options, Ticket::max_options_size);
}

std::string unpadded(Bytes field) {
  const std::string_view text = text_of(field);
  return std::string{text.substr(0, text.find_last_not_of('\0') + 1)};
}

}  // namespace

RoomId draw_room_id(Entropy& entropy) {
  constexpr std::uint64_t largest = (std::uint64_t{1} << 8 * room_id_size) - 1;
  return RoomId{entropy.draw<std::uint64_t>() % largest + 1};
}

Expected<UserData> encode_ticket(const Ticket& ticket) {
  if (const auto checked = check(ticket); !checked) return checked.error();
  Layout layout{
      .role = static_cast<std::uint8_t>(ticket.role),
      .seat_plus_one = static_cast<std::uint8_t>(ticket.seat ? ticket.seat->index + 1 : 0),
      .extra_seats = static_cast<std::uint8_t>(ticket.seat_count - 1)};
  std::memcpy(layout.room_id.data(), &ticket.room_id, room_id_size);
  ByteWriter{layout.room}.bytes(bytes_of(ticket.room));
  ByteWriter{layout.options}.bytes(bytes_of(ticket.options));
  return std::bit_cast<UserData>(layout);
}

Expected<Ticket> decode_ticket(const UserData& user_data) {
  const auto layout = std::bit_cast<Layout>(user_data);
  Ticket ticket{.room = unpadded(layout.room),
                .seat_count = static_cast<std::uint8_t>(layout.extra_seats + 1),
                .role = Ticket::Role{layout.role},
                .options = unpadded(layout.options)};
  std::memcpy(&ticket.room_id, layout.room_id.data(), room_id_size);
  if (layout.seat_plus_one != 0)
    ticket.seat = Seat{static_cast<std::uint8_t>(layout.seat_plus_one - 1)};
  if (const auto checked = check(ticket); !checked) return checked.error();
  return ticket;
}

}  // namespace backstep
