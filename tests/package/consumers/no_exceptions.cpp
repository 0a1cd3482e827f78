#include <chrono>
#include <thread>

#include "match.hpp"

int main() {
  return play_match([] { std::this_thread::sleep_for(std::chrono::milliseconds{10}); }) ? 0 : 1;
}
