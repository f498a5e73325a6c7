#include "controller/connection.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#if __has_include(<curl/curl.h>)
#include <curl/curl.h>
#endif

#include <array>
#include <exception>

#include "core/text.hpp"
#include "formats/clusters/inventories/fields.hpp"

namespace podfit::detail::controller {

std::string Response::cause() const {
  constexpr std::size_t kLongest = 400;
  std::string message = body;
  try {
    message = formats::text_field(formats::JsonDocument(body, "answer").root(), "message");
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a proxy answers in plain text
  }
  return fmt::format("{} (HTTP {})", printable(trimmed(message).substr(0, kLongest)), status);
}

void Response::require_ok(std::string_view action) const {
  constexpr long kUnauthorized = 401;
  if (is_ok()) return;
  const std::string message = fmt::format("cannot {}: {}", action, cause());
  if (status == kUnauthorized) throw TrustError(message);
  throw ApiError(message);
}

std::string url_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_plain = scan::is_alphanumeric(letter) || letter == '-' || letter == '.';
    escaped += is_plain ? std::string(1, letter)
                        : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return escaped;
}

struct Connection::Transfer {
  std::string method;
  std::string path;
  std::string body;
  Seconds limit;
  std::function<void(std::string_view)> take_line;

  Connection* connection = nullptr;
  Response response;
  std::exception_ptr failure;  // which must not pass through libcurl
};

Response Connection::send(const std::string& method, const std::string& path,
                          const std::string& body, Seconds limit) {
  Transfer transfer{method, path, body, limit};
  return perform(transfer);
}

Response Connection::stream(const std::string& path, Seconds limit,
                            const std::function<void(std::string_view)>& take) {
  Transfer transfer{"GET", path, "", limit, take};
  return perform(transfer);
}

#if LIBCURL_VERSION_NUM >= 0x074d00  // 7.77 takes certificates from memory.

namespace {

class Curl {
 public:
  Curl() { find<decltype(curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT); }

 private:
  template <typename Function>
  Function* find(const char* name) const {
    void* address = library_ == nullptr ? nullptr : ::dlsym(library_, name);
    if (address == nullptr)
      throw Error(
          "the controller needs libcurl.so.4, which cannot be loaded; on Debian, install libcurl4");
    return reinterpret_cast<Function*>(address);
  }

  void* library_ = ::dlopen("libcurl.so.4", RTLD_NOW);

 public:
  decltype(curl_easy_init)* open = find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(curl_easy_cleanup)* close = find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(curl_easy_setopt)* set = find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(curl_easy_getinfo)* get = find<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  decltype(curl_easy_perform)* perform = find<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(curl_easy_strerror)* explain = find<decltype(curl_easy_strerror)>("curl_easy_strerror");
};

const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

void set_option(CURL* handle, CURLoption option, auto value) {
  if (const CURLcode code = curl().set(handle, option, value); code != CURLE_OK)
    throw Error(fmt::format("libcurl refuses its option {}: {}", static_cast<int>(option),
                            curl().explain(code)));
}

void set_pem(CURL* handle, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) set_option(handle, option, &blob);
}

bool is_about_trust(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_SSL_CERTPROBLEM || code == CURLE_URL_MALFORMAT ||
         code == CURLE_BAD_FUNCTION_ARGUMENT;
}

}  // namespace

Connection::Connection(const Credentials& credentials, std::function<bool()> is_wanted)
    : credentials_(&credentials),
      is_wanted_(std::move(is_wanted)),
      handle_(curl().open(), curl().close) {
  CURL* handle = handle_.get();
  set_option(handle, CURLOPT_NOSIGNAL, 1L);
  set_option(handle, CURLOPT_USERAGENT, "podfit");
  set_option(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set_option(handle, CURLOPT_CONNECTTIMEOUT, 10L);
  // A quiet watch learns in this way that its server has gone.
  set_option(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  set_option(handle, CURLOPT_TCP_KEEPIDLE, 10L);
  set_option(handle, CURLOPT_TCP_KEEPINTVL, 2L);
  if (!credentials.authority.empty()) set_option(handle, CURLOPT_CAPATH, nullptr);
  set_pem(handle, CURLOPT_CAINFO_BLOB, credentials.authority);
  set_pem(handle, CURLOPT_SSLCERT_BLOB, credentials.certificate);
  set_pem(handle, CURLOPT_SSLKEY_BLOB, credentials.key);

  const curl_write_callback receive = [](char* data, std::size_t, std::size_t bytes,
                                         void* context) -> std::size_t {
    auto& transfer = *static_cast<Transfer*>(context);
    try {
      std::string& text = transfer.response.body.append(data, bytes);
      curl().get(transfer.connection->handle_.get(), CURLINFO_RESPONSE_CODE,
                 &transfer.response.status);
      if (!transfer.take_line || !transfer.response.is_ok()) return bytes;
      std::string_view lines(text.data(), text.rfind('\n') + 1);
      const std::size_t length = lines.size();
      while (!lines.empty()) transfer.take_line(scan::take_item(lines, '\n'));
      text.erase(0, length);
      return bytes;
    } catch (...) {
      transfer.failure = std::current_exception();
      return 0;
    }
  };
  const curl_xferinfo_callback check = [](void* context, curl_off_t, curl_off_t, curl_off_t,
                                          curl_off_t) {
    return static_cast<Transfer*>(context)->connection->is_wanted_() ? 0 : 1;
  };
  set_option(handle, CURLOPT_WRITEFUNCTION, receive);
  set_option(handle, CURLOPT_XFERINFOFUNCTION, check);
}

Response Connection::perform(Transfer& transfer) {
  if (!is_wanted_()) throw ApiError("a request was given up");
  transfer.connection = this;
  // libcurl leaves out a header that has no value.
  const std::string token = credentials_->current_token();
  std::string authorization = token.empty() ? "Authorization:" : "Authorization: Bearer " + token;
  std::string type = fmt::format("Content-Type: application/{}json",
                                 transfer.method == "PATCH" ? "merge-patch+" : "");
  curl_slist last{authorization.data(), nullptr};
  curl_slist headers{type.data(), &last};
  std::array<char, CURL_ERROR_SIZE> reason{};

  CURL* handle = handle_.get();
  set_option(handle, CURLOPT_URL, (credentials_->server + transfer.path).c_str());
  set_option(handle, CURLOPT_POSTFIELDS, transfer.body.c_str());
  if (transfer.body.empty()) set_option(handle, CURLOPT_HTTPGET, 1L);
  set_option(handle, CURLOPT_CUSTOMREQUEST, transfer.method.c_str());
  set_option(handle, CURLOPT_HTTPHEADER, &headers);
  set_option(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(transfer.limit.count() * 1000) + 1);
  set_option(handle, CURLOPT_WRITEDATA, &transfer);
  set_option(handle, CURLOPT_XFERINFODATA, &transfer);
  set_option(handle, CURLOPT_NOPROGRESS, 0L);
  set_option(handle, CURLOPT_ERRORBUFFER, reason.data());
  const CURLcode code = curl().perform(handle);
  // The handle outlives what these refer to.
  set_option(handle, CURLOPT_NOPROGRESS, 1L);
  set_option(handle, CURLOPT_ERRORBUFFER, nullptr);

  if (transfer.failure) std::rethrow_exception(transfer.failure);
  const std::string server = printable(credentials_->server);
  if (is_about_trust(code))
    throw TrustError(
        fmt::format("no verified TLS connection to {}: {}", server, printable(reason.data())));
  if (code != CURLE_OK)
    throw ApiError(fmt::format("cannot reach the API server {}: {}", server, curl().explain(code)));
  curl().get(handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  return std::move(transfer.response);
}

#else

Connection::Connection(const Credentials& credentials, std::function<bool()> is_wanted)
    : credentials_(&credentials), is_wanted_(std::move(is_wanted)) {
  throw Error(
      "this podfit has no controller, since it was built without the headers of libcurl 7.77 or "
      "later; on Debian, install libcurl4-openssl-dev and build again");
}

Response Connection::perform(Transfer& transfer) {
  return transfer.response;
}

#endif

}  // namespace podfit::detail::controller
