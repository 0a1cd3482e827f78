#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <backstep/error.hpp>

#include "transport/address.hpp"

namespace backstep {

/// The addresses that an option stands for, in any form that a hosting provider hands them out:
/// "192.0.2.1:7777", "[::1]:7777" or "host:7777", or without the port if there is a `usual_port`.
/// There is at least one, and those of IPv4 come first. A name is looked up, which may take
/// seconds.
Expected<ServerAddresses> find_addresses(const std::string& text, std::string_view option,
                                         std::optional<std::uint16_t> usual_port = {});

}  // namespace backstep
