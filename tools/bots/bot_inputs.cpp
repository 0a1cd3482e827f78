#include "tools/bots/bot_inputs.hpp"

#include <algorithm>

namespace backstep {

void vary_input(InputStyle style, Random& random, MutableBytes input) {
  if (style == InputStyle::analog) {
    for (std::uint8_t& axis : input.first(std::min<std::size_t>(input.size(), 2))) {
      const int step = random.between(1, 8);
      axis = static_cast<std::uint8_t>(axis + step * random.sign());
    }
  } else if (random.below(10) == 0) {
    for (int changes = random.between(1, 2); changes > 0; --changes) {
      std::uint8_t& byte = input[random.below(input.size())];
      byte ^= static_cast<std::uint8_t>(random.between(1, 255));
    }
  }
}

}  // namespace backstep
