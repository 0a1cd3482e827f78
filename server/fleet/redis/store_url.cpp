#include "server/fleet/redis/store_url.hpp"

#include <memory>

#include <curl/curl.h>

#include "text/values.hpp"

namespace backstep {
namespace {

/// Empty if the URL has none.
std::string url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_URLDECODE) != CURLUE_OK) return "";
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

}  // namespace

Expected<StoreUrl> StoreUrl::parse(const std::string& text) {
  const Error malformed{
      ErrorCode::invalid_argument,
      "--store must be redis://HOST:PORT, or redis://USER:PASSWORD@HOST:PORT/DATABASE "
      "with any of / ? # @ % in the password written as %2F and so on"};
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  CURLU* const url = parsed.get();
  if (curl_url_set(url, CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
    return malformed;
  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  if (scheme == "rediss" || scheme == "valkeys")
    return Error{ErrorCode::invalid_argument,
                 "--store does not speak TLS: give the redis:// address of a proxy that does"};
  if ((scheme != "redis" && scheme != "valkey") || text.find_first_of("?#") != std::string::npos)
    return malformed;

  // That would decode to a password that libcurl refuses to give.
  if (text.find("%00") != std::string::npos) return malformed;

  StoreUrl store{.host = url_part(url, CURLUPART_HOST),
                 .user = url_part(url, CURLUPART_USER),
                 .password = url_part(url, CURLUPART_PASSWORD),
                 .database = url_part(url, CURLUPART_PATH).erase(0, 1)};
  if (store.host.starts_with('[')) store.host = store.host.substr(1, store.host.size() - 2);
  if (const auto port = parse_number(url_part(url, CURLUPART_PORT), 10))
    store.port = static_cast<std::uint16_t>(*port);
  // As redis-cli reads it, a lone name is a password.
  if (store.password.empty()) std::swap(store.user, store.password);
  const bool has_database = store.database.empty() || parse_number(store.database, 10);
  if (store.host.empty() || store.port == 0 || !has_database) return malformed;
  return store;
}

}  // namespace backstep
