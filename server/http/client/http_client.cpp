#include "server/http/client/http_client.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include <curl/curl.h>

namespace backstep {
namespace {

template <class T, auto Free>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;
using HeaderList = Owned<curl_slist, curl_slist_free_all>;

/// libcurl wakes sooner whenever it has something to do.
constexpr int poll_milliseconds = 1000;

/// libcurl returns null only when it is out of memory.
template <class T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

CURLM* new_multi_handle() {
  [[maybe_unused]] static const CURLcode initialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  return allocated(curl_multi_init());
}

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = CURLU_DEFAULT_PORT) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const Owned<char, curl_free> owner(text);
  return text != nullptr ? text : "";
}

/// "scheme://host:port", which is all of a URL that is safe to show.
Expected<std::string> origin_of(const std::string& text) {
  const auto invalid = [](const std::string& why) {
    return Error{ErrorCode::invalid_argument, "expected an http:// or https:// URL: " + why};
  };
  if (text.find('\0') != std::string::npos) return invalid("it holds a NUL");
  const Owned<CURLU, curl_url_cleanup> url(allocated(curl_url()));
  const CURLUcode parsed = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0);
  if (parsed != CURLUE_OK) return invalid(curl_url_strerror(parsed));
  const std::string scheme = part_of(url.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return invalid("it has another scheme");
  return scheme + "://" + part_of(url.get(), CURLUPART_HOST) + ':' +
         part_of(url.get(), CURLUPART_PORT);
}

Expected<HeaderList> header_list(const HttpClient::Request& request) {
  // Or else libcurl would wait a second, before a large body, for a word that few servers send. S3
  // does send it, and libcurl 7.88 would sign the header that it leaves out.
  HeaderList list(
      allocated(curl_slist_append(nullptr, request.signer ? "Accept: */*" : "Expect:")));
  for (const auto& [name, value] : request.headers) {
    std::string line = name;
    line += value.empty() ? ";" : ": " + value;  // To libcurl, "Name:" means to send none.
    if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      return Error{ErrorCode::invalid_argument, "a header cannot hold a line break or a NUL"};
    }
    allocated(curl_slist_append(list.get(), line.c_str()));
  }
  return list;
}

const char* variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we set none.
  return value != nullptr && *value != '\0' ? value : nullptr;
}

/// The `curl` program reads these variables, but its library does not.
void choose_authorities(CURL* call) {
  const char* file = variable("CURL_CA_BUNDLE");
  if (file == nullptr) file = variable("SSL_CERT_FILE");
  const char* const folder = variable("SSL_CERT_DIR");
  if (file != nullptr) curl_easy_setopt(call, CURLOPT_CAINFO, file);
  if (folder != nullptr) curl_easy_setopt(call, CURLOPT_CAPATH, folder);
}

std::size_t read_upload(char* bytes, std::size_t /*one*/, std::size_t size, void* upload) {
  std::istream& stream = *static_cast<std::istream*>(upload);
  stream.read(bytes, static_cast<std::streamsize>(size));
  return stream.bad() ? CURL_READFUNC_ABORT : static_cast<std::size_t>(stream.gcount());
}

/// libcurl starts again when a kept connection turns out to be dead.
int seek_upload(void* upload, curl_off_t offset, int /*always from the start*/) {
  std::istream& stream = *static_cast<std::istream*>(upload);
  stream.clear();
  return stream.seekg(offset) ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

void describe_upload(CURL* call, std::istream& upload) {
  upload.clear();
  curl_easy_setopt(call, CURLOPT_UPLOAD, 1L);
  curl_easy_setopt(call, CURLOPT_INFILESIZE_LARGE,
                   curl_off_t{upload.seekg(0, std::ios::end).tellg()});
  upload.seekg(0);
  curl_easy_setopt(call, CURLOPT_READFUNCTION, read_upload);
  curl_easy_setopt(call, CURLOPT_READDATA, &upload);
  curl_easy_setopt(call, CURLOPT_SEEKFUNCTION, seek_upload);
  curl_easy_setopt(call, CURLOPT_SEEKDATA, &upload);
}

void describe_request(CURL* call, const HttpClient::Request& request, const HeaderList& headers) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(request.timeout);
  // To libcurl, 0 means for ever.
  curl_easy_setopt(call, CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(timeout.count())));
  curl_easy_setopt(call, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(call, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(call, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(call, CURLOPT_NOBODY, 1L);
  if (const std::optional<HttpClient::S3Credentials>& signer = request.signer) {
    curl_easy_setopt(call, CURLOPT_AWS_SIGV4, ("aws:amz:" + signer->region + ":s3").c_str());
    curl_easy_setopt(call, CURLOPT_USERNAME, signer->key_id.c_str());
    curl_easy_setopt(call, CURLOPT_PASSWORD, signer->secret.c_str());
  }
  if (request.upload != nullptr) {
    describe_upload(call, *request.upload);
  } else if (request.method == "POST" || !request.body.empty()) {
    curl_easy_setopt(call, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(call, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body.size()));
  }
}

/// Keeps the start of a response's body.
struct Download {
  std::size_t max_bytes = 0;
  HttpClient::Response response;

  /// Taking less than it is given makes libcurl end the call.
  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t size, void* download) {
    auto& [max_bytes, response] = *static_cast<Download*>(download);
    const std::size_t taken = std::min(size, max_bytes - response.body.size());
    response.body.append(bytes, taken);
    response.truncated = taken < size;
    return taken;
  }
};

}  // namespace

/// A "multi" handle holds the connections, and unlike a plain call it can be woken.
class HttpClient::Session {
 public:
  explicit Session(Options options) : options_(options), multi_(new_multi_handle()) {}

  Expected<Response> send(const Request& request) {
    const Expected<std::string> origin = origin_of(request.url);
    if (!origin) return origin.error();
    const Expected<HeaderList> headers = header_list(request);
    if (!headers) return headers.error();

    Download download{options_.max_body_bytes};
    const Owned<CURL, curl_easy_cleanup> call(allocated(curl_easy_init()));
    configure(call.get(), download);
    describe_request(call.get(), request, *headers);
    const std::optional<CURLcode> outcome = perform(call.get());
    if (!outcome) return Error{ErrorCode::closed, "the call to " + *origin + " was cancelled"};
    if (*outcome != CURLE_OK && !download.response.truncated) {
      // Only the code's fixed text: libcurl's fuller messages can quote the URL.
      return Error{
          *outcome == CURLE_OPERATION_TIMEDOUT ? ErrorCode::timed_out : ErrorCode::unreachable,
          "no answer from " + *origin + ": " + curl_easy_strerror(*outcome)};
    }
    long status = 0;
    curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
    download.response.status = static_cast<int>(status);
    return std::move(download.response);
  }

  void cancel() {
    cancelled_ = true;
    curl_multi_wakeup(multi_.get());
  }

 private:
  void configure(CURL* call, Download& download) const {
    curl_easy_setopt(call, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(call, CURLOPT_NOSIGNAL, 1L);
    // Or else a call that is cancelled, or out of time, would still wait for its DNS lookup.
    curl_easy_setopt(call, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(call, CURLOPT_USERAGENT, "backstep");
    curl_easy_setopt(call, CURLOPT_WRITEFUNCTION, &Download::take);
    curl_easy_setopt(call, CURLOPT_WRITEDATA, &download);
    if (options_.bypass_proxies) curl_easy_setopt(call, CURLOPT_PROXY, "");
    choose_authorities(call);
  }

  /// Nothing if it was cancelled.
  std::optional<CURLcode> perform(CURL* call) {
    if (curl_multi_add_handle(multi_.get(), call) != CURLM_OK) return CURLE_FAILED_INIT;
    std::optional<CURLcode> outcome;
    while (!outcome && !cancelled_) outcome = advance();
    curl_multi_remove_handle(multi_.get(), call);
    return outcome;
  }

  /// Does what can be done, and then waits for more. Nothing until the call has ended.
  std::optional<CURLcode> advance() {
    int count = 0;
    if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
    if (const CURLMsg* const done = curl_multi_info_read(multi_.get(), &count)) {
      return done->data.result;
    }
    if (curl_multi_poll(multi_.get(), nullptr, 0, poll_milliseconds, nullptr) != CURLM_OK) {
      return CURLE_FAILED_INIT;
    }
    return std::nullopt;
  }

  Options options_;
  Owned<CURLM, curl_multi_cleanup> multi_;
  std::atomic<bool> cancelled_ = false;
};

Expected<> HttpClient::check_url(const std::string& url) {
  const Expected<std::string> origin = origin_of(url);
  if (!origin) return origin.error();
  return {};
}

Expected<HttpClient::SplitUrl> HttpClient::split_credentials(const std::string& url) {
  if (auto checked = check_url(url); !checked) return checked.error();
  const Owned<CURLU, curl_url_cleanup> parsed(allocated(curl_url()));
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  SplitUrl split{.user = part_of(parsed.get(), CURLUPART_USER, CURLU_URLDECODE),
                 .password = part_of(parsed.get(), CURLUPART_PASSWORD, CURLU_URLDECODE)};
  curl_url_set(parsed.get(), CURLUPART_USER, nullptr, 0);
  curl_url_set(parsed.get(), CURLUPART_PASSWORD, nullptr, 0);
  split.url = part_of(parsed.get(), CURLUPART_URL, 0);
  return split;
}

HttpClient::HttpClient(Options options) : session_(std::make_unique<Session>(options)) {}
HttpClient::~HttpClient() = default;

Expected<HttpClient::Response> HttpClient::send(const Request& request) {
  return session_->send(request);
}

void HttpClient::cancel() { session_->cancel(); }

}  // namespace backstep
