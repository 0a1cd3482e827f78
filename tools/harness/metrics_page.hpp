#pragma once

#include <stdexcept>
#include <string>

namespace backstep::testing {

/// A value on a server's page of metrics. `name` is without "backstep_", and with any labels.
inline double metric_on(const std::string& page, const std::string& name) {
  const std::string label = "\nbackstep_" + name + ' ';
  const std::size_t at = page.find(label);
  if (at == std::string::npos) throw std::runtime_error("there is no metric " + name);
  return std::stod(page.substr(at + label.size()));
}

}  // namespace backstep::testing
