#pragma once

#include "server/http/server/http_message.hpp"
#include "server/runtime/settings.hpp"

namespace backstep {

/// Tells the backend from other callers: by its secret or, without a key, by being on loopback.
class AccessPolicy {
 public:
  explicit AccessPolicy(const Settings& settings);

  /// A 401 or a 403, unless the caller is the backend.
  [[nodiscard]] std::optional<HttpResponse> refusal_of(const HttpHead& request) const;

 private:
  std::optional<std::string> authorization_;  ///< The header's value, if there is a key.
};

}  // namespace backstep
