#pragma once

#include <cstdint>
#include <memory>

#include "server/http/server/http_limits.hpp"
#include "server/http/server/http_message.hpp"

// HTTP as bytes, apart from sockets and clocks. Only http_codec.cpp includes Boost, which is slow
// to compile.

namespace backstep {

/// What the parsers of one server share.
struct RequestRules {
  HttpLimits limits;
  HttpGate gate;
  std::size_t large_bodies_bytes = 0;  ///< How much of the limit of that name is in use.
};

/// Reads a connection's requests, one at a time. It refuses one as soon as it passes a limit, and
/// asks the gate before it takes any of the body.
class RequestParser {
 public:
  enum class Stage : std::uint8_t { head, body, complete, refused };

  RequestParser(RequestRules& rules, Address peer);
  ~RequestParser();

  /// Bytes past the end of the request are kept for the first call after reset(), which may be
  /// given none.
  Stage feed(std::string_view bytes);
  /// Forgets the current request, and gives back its body's share of the memory.
  void reset();

  /// Only once, at the stage `complete`.
  HttpRequest take_request();
  /// Only at the stage `refused`.
  [[nodiscard]] const HttpResponse& refusal() const { return refusal_; }
  /// Whether the caller waits for "100 Continue" before it sends the body.
  [[nodiscard]] bool expects_continue() const;
  /// Whether another request may follow this one.
  [[nodiscard]] bool keeps_alive() const;
  [[nodiscard]] bool wants_response_body() const { return head_.method != "HEAD"; }

 private:
  struct Beast;

  void parse_head();
  void check_head_size(std::string_view text);
  void admit();
  void parse_body();
  void reserve_chunk(std::uint64_t size);
  void reserve_body(std::uint64_t more);
  [[nodiscard]] std::size_t share_of(std::size_t body_bytes) const;
  void refuse(HttpResponse response);

  RequestRules& rules_;
  std::unique_ptr<Beast> beast_;
  std::string input_;
  std::size_t parsed_ = 0;  ///< How much of `input_` Beast has taken.
  Stage stage_ = Stage::head;
  HttpHead head_;
  HttpResponse refusal_;
  std::size_t body_bytes_ = 0;
  std::size_t chunks_ = 0;
};

/// All that is sent before the response's body.
std::string response_head(const HttpResponse& response, bool keep_alive);

}  // namespace backstep
