#pragma once

#include <http_parser.h>

#include "server/http/server/http_limits.hpp"
#include "server/http/server/http_message.hpp"

namespace backstep {

/// What the screens of one server share.
struct ScreenRules {
  HttpLimits limits;
  HttpGate gate;
  std::size_t large_bodies_bytes = 0;  ///< How much of the limit of that name is in use.
};

/// Checks a connection's requests, one at a time, before RESTinio sees their bytes.
///
/// RESTinio shows a request only once it has buffered all of the body, ignores `Expect`, and hangs
/// up without a word at its limits. So this reads ahead of it. It uses the same parser, so the two
/// cannot disagree on where a request ends.
class RequestScreen {
 public:
  enum class Stage : std::uint8_t { head, body, complete, refused };

  RequestScreen(ScreenRules& rules, Address peer);
  RequestScreen(const RequestScreen&) = delete;
  RequestScreen& operator=(const RequestScreen&) = delete;

  /// Returns how many of the bytes belong to the current request. There must be some.
  std::size_t feed(std::string_view bytes);
  /// Forgets the current request, and gives back its body's share of the memory.
  void reset();

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] const HttpHead& head() const { return head_; }
  /// Whether the caller waits for "100 Continue" before it sends the body.
  [[nodiscard]] bool expects_continue() const;
  /// Only at the stage `refused`.
  [[nodiscard]] const HttpResponse& refusal() const { return refusal_; }

 private:
  template <auto Member, class... Text>
  static int forward(http_parser* parser, Text... text);

  // A text may arrive in several pieces.
  void on_url(const char* text, std::size_t size);
  void on_header_name(const char* text, std::size_t size);
  void on_header_value(const char* text, std::size_t size);
  void on_head_complete();
  void on_chunk();
  void on_complete();

  void count_header_bytes(std::size_t size);
  void reserve_body(std::uint64_t more);
  [[nodiscard]] std::size_t share_of(std::size_t body_bytes) const;
  void refuse(HttpResponse response);

  ScreenRules& rules_;
  http_parser parser_{};
  Stage stage_ = Stage::head;
  HttpHead head_;
  HttpResponse refusal_;
  bool in_header_name_ = false;
  std::size_t header_bytes_ = 0;
  std::size_t body_bytes_ = 0;
  std::size_t chunks_ = 0;
};

}  // namespace backstep
