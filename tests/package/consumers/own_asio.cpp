// Uses the classes that Backstep does, from another version of Asio.

#include <iostream>

#include <asio/io_context.hpp>
#include <asio/ip/udp.hpp>
#include <asio/steady_timer.hpp>
#include <asio/version.hpp>

#include "match.hpp"

int main() try {
  asio::io_context context;
  const asio::ip::udp::socket socket(context, {asio::ip::address_v4::loopback(), 0});
  const bool agreed = play_match([&] {
    asio::steady_timer timer(context, std::chrono::milliseconds{10});
    timer.async_wait([](std::error_code) {});
    context.restart();
    context.run();
  });
  std::cout << ASIO_VERSION << '\n';
  return agreed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
