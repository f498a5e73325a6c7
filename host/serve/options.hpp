#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace podfit::detail::serve {

/// What one request may ask of the service.
struct ServiceLimits {
  std::int64_t body_bytes = std::int64_t{16} << 20;
  std::int64_t nodes = 1 << 16;
  std::int64_t ranks = 1 << 18;  ///< or the items of an assignment problem
  std::int64_t pairs = 1 << 22;  ///< of tasks that exchange bytes, or of an item and a place
  std::int64_t batch = 1024;     ///< requests in a batch, or jobs that are placed jointly
  double seconds = 60;           ///< of search, and as many again of waiting for it
};

struct ServeOptions {
  std::string host = "127.0.0.1";
  int port = 8750;        ///< 0 picks a free one
  std::string token;      ///< empty for none, which only a loopback address allows
  int threads = 0;        ///< of each solver; 0 means one for each core
  int long_searches = 4;  ///< in each lane
  std::int64_t memory_bytes = std::int64_t{640} << 20;  ///< of all requests together
  int queue = 256;             ///< requests that are taken and not yet answered
  double client_seconds = 30;  ///< to send a request, to take its answer, or to stay idle
  int leases = 4096;           ///< live at once
  std::optional<std::string> lease_file;
  ServiceLimits limits;
  /// Takes a line for the log, from one thread at a time.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

}  // namespace podfit::detail::serve
