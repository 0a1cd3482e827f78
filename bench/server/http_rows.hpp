#pragma once

#include <backstep/server.hpp>

namespace backstep::bench {

/// Prints how long a backend waits for each request, beside the same call from C++.
void print_http_rows(Server& server);

}  // namespace backstep::bench
