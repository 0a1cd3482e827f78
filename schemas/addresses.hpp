#pragma once

#include "schemas/convert.hpp"
#include "transport/address.hpp"

// As convert.hpp, for those who have the transport.

namespace backstep::fb {

inline auto write_server(Builder& builder, const backstep::ServerAddresses& server) {
  std::vector<std::string> texts;
  for (const Address& address : server) {
    if (texts.size() < max_server_addresses) texts.push_back(to_string(address));
  }
  return CreateServerAddresses(builder, builder.CreateVectorOfStrings(texts));
}

/// From a verified buffer. Nothing if it has no address, too many, or one that is malformed.
inline std::optional<backstep::ServerAddresses> read_server(const ServerAddresses& stored) {
  backstep::ServerAddresses server;
  for (const flatbuffers::String* const text : *stored.addresses()) {
    const std::optional<Address> address = Address::parse(text->string_view());
    if (!address || server.size() == max_server_addresses) return std::nullopt;
    server.push_back(*address);
  }
  if (server.empty()) return std::nullopt;
  return server;
}

}  // namespace backstep::fb
