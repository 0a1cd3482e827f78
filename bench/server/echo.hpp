#pragma once

#include <cstddef>

#include <backstep/types.hpp>

namespace backstep::bench {

/// The least that a server could cost: the processor seconds in which a bare recvmmsg and sendmmsg
/// loop returns one datagram. Its clients use the bots' sockets and pacing, and each sends
/// `datagram_size` bytes 60 times a second. It reads as seldom as the server does by default.
double measure_echo(std::size_t clients, std::size_t datagram_size, Duration length);

}  // namespace backstep::bench
