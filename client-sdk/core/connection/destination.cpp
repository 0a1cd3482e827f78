#include "client-sdk/core/connection/destination.hpp"

#include <backstep/game.h>

namespace backstep {
namespace {

Expected<Buffer> mint_development_token(const ClientOptions& options, const Address& server,
                                        Entropy& entropy) {
  const Ticket ticket{.room = options.room,
                      .seat_count = options.seats,
                      .role = options.spectate ? Ticket::Role::spectator : Ticket::Role::player,
                      .options = options.match_options};
  // Anyone can mint another, so an expiry would protect nothing and depend on two clocks.
  return mint_token({.protocol_id = options.protocol_id,
                     .player = options.player.value_or(entropy.draw<PlayerId>()),
                     .ticket = ticket,
                     .servers = {server},
                     .expires = INT64_MAX},
                    development_key, entropy);
}

}  // namespace

Expected<Destination> make_destination(const ClientOptions& options, std::vector<Address> resolved,
                                       Entropy& entropy) {
  if (options.play.profile.size() > BACKSTEP_MAX_PLAYER_DATA_SIZE) {
    return Error{
        ErrorCode::limit_exceeded,
        "a profile is limited to " + std::to_string(BACKSTEP_MAX_PLAYER_DATA_SIZE) + " bytes"};
  }
  if (options.token.empty() && resolved.empty()) {
    return Error{ErrorCode::invalid_argument,
                 "give the client a `server` or a `token`, or let it play `offline`"};
  }
  const Expected<Buffer> bytes = options.token.empty()
                                     ? mint_development_token(options, resolved.front(), entropy)
                                     : options.token;
  if (!bytes) return bytes.error();
  Expected<Token> token = parse_token(*bytes);
  if (!token) return token.error();
  if (!resolved.empty()) return Destination{*std::move(token), {std::move(resolved)}};
  std::vector<ServerAddresses> servers(1);
  for (const Address& address : token->servers) {
    if (servers.front().size() == token->first_server_addresses) servers.emplace_back();
    servers.back().push_back(address);
  }
  return Destination{*std::move(token), std::move(servers)};
}

}  // namespace backstep
