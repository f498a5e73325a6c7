#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace podfit::detail::controller {

/// How to reach an API server, and as whom. Certificates and keys are PEM text.
struct Credentials {
  std::string server;     ///< https://HOST[:PORT][/PATH], with no last slash
  std::string authority;  ///< empty for the system's
  std::string certificate;
  std::string key;
  std::string token;
  std::filesystem::path token_file;

  /// A file is read anew each time, since the kubelet rotates it. Throws InputError.
  [[nodiscard]] std::string current_token() const;
};

/// The current context of these files, of which the first to state something wins. Throws
/// InputError, also for a setting that would be unsafe to heed or to ignore.
[[nodiscard]] Credentials read_kubeconfig(const std::vector<std::filesystem::path>& files);

/// From that file, or else `KUBECONFIG`, or else the pod's service account. Call it before any
/// thread starts.
[[nodiscard]] Credentials find_credentials(const std::optional<std::string>& kubeconfig);

}  // namespace podfit::detail::controller
