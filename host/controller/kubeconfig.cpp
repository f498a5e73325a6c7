#include "controller/kubeconfig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "core/text.hpp"
#include "formats/clusters/inventories/fields.hpp"
#include "formats/clusters/yaml.hpp"
#include "formats/text_file.hpp"

namespace podfit::detail::controller {
namespace {

namespace fs = std::filesystem;

std::string from_base64(const formats::JsonValue& value) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  for (const char letter : value.string()) {
    if (letter == '=' || letter == ' ' || scan::is_line_end(letter)) continue;
    const std::size_t digit = kDigits.find(letter);
    if (digit == std::string_view::npos) value.fail("is not base64");
    bits = bits << 6 | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

/// A cluster, a user or a context.
struct ConfigEntry {
  formats::JsonValue value;
  fs::path folder;  // from which its files are found

  [[nodiscard]] std::string text(std::string_view key) const {
    return std::string(formats::text_field(value, key));
  }

  [[nodiscard]] std::string pem(const std::string& key) const {
    if (!text(key + "-data").empty()) return from_base64(value.at(key + "-data"));
    if (text(key).empty()) return "";
    // The error about a missing file would print a private key as its name.
    if (text(key).find("-----BEGIN") != std::string::npos)
      value.at(key).fail(fmt::format("must name a file; {}-data takes PEM text, in base64", key));
    return value.at(key).with_context([&] { return formats::read_text(folder / text(key)); });
  }

  void refuse(std::initializer_list<std::string_view> keys, std::string_view advice) const {
    for (const std::string_view key : keys) {
      const auto found = value.find(key);
      if (found && !(found->is_string() && found->string().empty()))
        found->fail(fmt::format("is not supported; {}", advice));
    }
  }
};

class ConfigFiles {
 public:
  explicit ConfigFiles(const std::vector<fs::path>& paths) : paths_(paths) {
    for (const fs::path& path : paths) {
      const std::string name = printable(path.string());
      documents_.emplace_back(formats::yaml_as_json({name, formats::read_text(path)}), name);
    }
  }

  [[nodiscard]] std::string current_context() const {
    for (const formats::JsonDocument& document : documents_) {
      if (const auto name = formats::text_field(document.root(), "current-context"); !name.empty())
        return std::string(name);
    }
    documents_.front().root().fail("has no current-context");
  }

  [[nodiscard]] ConfigEntry entry(const std::string& kind, std::string_view name) const {
    for (std::size_t file = 0; file < paths_.size(); ++file) {
      for (const auto& each : formats::list_field(documents_[file].root(), kind + "s")) {
        if (formats::text_field(each, "name") == name)
          return {each.at(kind), paths_[file].parent_path()};
      }
    }
    documents_.front().root().fail(fmt::format("has no {} named {}", kind, quote(name)));
  }

 private:
  std::vector<fs::path> paths_;
  std::deque<formats::JsonDocument> documents_;
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread yet
  return value == nullptr ? "" : value;
}

Credentials service_account() {
  const fs::path folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  std::string host = variable("KUBERNETES_SERVICE_HOST");
  if (host.empty()) throw InputError("outside a pod, give --kubeconfig or set KUBECONFIG");
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  return {.server = fmt::format("https://{}:{}", host, variable("KUBERNETES_SERVICE_PORT")),
          .authority = formats::read_text(folder / "ca.crt"),
          .token_file = folder / "token"};
}

}  // namespace

std::string Credentials::current_token() const {
  std::string text(trimmed(token_file.empty() ? token : formats::read_text(token_file)));
  if (std::ranges::any_of(text, [](char letter) { return letter <= ' ' || letter > '~'; }))
    throw InputError("the token must be ASCII, with no blank in it");
  return text;
}

Credentials read_kubeconfig(const std::vector<fs::path>& files) {
  const ConfigFiles config(files);
  const ConfigEntry context = config.entry("context", config.current_context());
  const ConfigEntry cluster = config.entry("cluster", context.text("cluster"));
  const ConfigEntry user = config.entry("user", context.text("user"));
  if (const std::string skips = cluster.text("insecure-skip-tls-verify");
      !skips.empty() && !scan::spells(skips, "false"))
    cluster.refuse({"insecure-skip-tls-verify"},
                   "podfit always verifies TLS, so give certificate-authority");
  cluster.refuse({"tls-server-name", "proxy-url"}, "give a server that is reached by its own name");
  user.refuse({"exec", "auth-provider", "username", "as"}, "give a token or a client certificate");

  Credentials credentials{.server = cluster.text("server"),
                          .authority = cluster.pem("certificate-authority"),
                          .certificate = user.pem("client-certificate"),
                          .key = user.pem("client-key"),
                          .token = user.text("token")};
  if (!user.text("tokenfile").empty())
    credentials.token_file = user.folder / user.text("tokenfile");
  if (!credentials.server.starts_with("https://"))
    cluster.value.fail("its server must begin with https://, since podfit always verifies TLS");
  if (credentials.server.find('@') != std::string::npos)  // Logs name the server.
    cluster.value.fail("its server must have no user or password in it");
  while (credentials.server.ends_with('/')) credentials.server.pop_back();
  if (credentials.certificate.empty() != credentials.key.empty())
    user.value.fail("needs both client-certificate and client-key, or neither");
  if (user.value.with_context([&] { return credentials.current_token(); }).empty() &&
      credentials.key.empty())
    user.value.fail("has neither a token nor a client certificate");
  return credentials;
}

Credentials find_credentials(const std::optional<std::string>& kubeconfig) {
  if (kubeconfig) return read_kubeconfig({*kubeconfig});
  const std::string list = variable("KUBECONFIG");
  if (list.empty()) return service_account();
  std::vector<fs::path> files;
  for (std::string_view rest = list; !rest.empty();) {
    const fs::path path = scan::take_item(rest, ':');
    std::error_code unreadable;
    if (fs::exists(path, unreadable) && !fs::is_empty(path, unreadable)) files.push_back(path);
  }
  // Its value is not shown, since a common mistake is to give it the file's text.
  if (files.empty()) throw InputError("KUBECONFIG names no file that exists and is not empty");
  return read_kubeconfig(files);
}

}  // namespace podfit::detail::controller
