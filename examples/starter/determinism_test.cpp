#include <iostream>

#include <backstep/testing.hpp>

#include "pong.hpp"

int main() {
  const auto report = backstep::check<Pong>({.seed = 7});
  if (report && !report->finding) return 0;
  std::cerr << (report ? to_string(*report->finding) : report.error().message) << '\n';
  return 1;
}
