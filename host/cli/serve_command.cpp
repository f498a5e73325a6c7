#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <ostream>

#include "cli/call_flags.hpp"
#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "podfit/error.hpp"
#include "podfit/limits.hpp"
#include "serve/service.hpp"

namespace podfit::detail::cli {
namespace {

/// No flag takes the token itself, since every user of the machine can read a command line.
std::string read_token(const Arguments& arguments) {
  constexpr std::size_t kShortest = 16;
  constexpr std::int64_t kLongest = 4096;
  const auto file = arguments.text("token-file");
  const char* variable =
      std::getenv("PODFIT_TOKEN");  // NOLINT(concurrency-mt-unsafe): no thread yet
  if (!file && variable == nullptr) return "";
  std::string token(trimmed(file ? formats::read_text(*file, kLongest) : variable));
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (token.size() < kShortest || !std::ranges::all_of(token, is_visible)) {
    throw InputError((file ? printable(*file) : "PODFIT_TOKEN") + ": a token must be at least " +
                     counted(kShortest, "character") + " of ASCII, with no blank among them");
  }
  return token;
}

requests::OptionRows service_rows(serve::ServeOptions& options) {
  return {{"host", "ADDRESS", requests::text_value(options.host),
           with_default("Any but loopback needs a token", options.host)},
          {"port", "N", requests::integer_value(options.port, 0, 65535),
           with_default("0 picks a free one", options.port)},
          {"leases", "FILE", requests::text_value(options.lease_file),
           "Keep leases here, so that they outlast a restart"},
          {"long-searches", "N", requests::integer_value(options.long_searches, 1, 64),
           with_default("How many of like length run at once", options.long_searches)}};
}

requests::OptionRow time_limit_row(std::string_view flag, double& seconds, std::string_view help) {
  const auto read = [flag, &seconds](const requests::Field& field) {
    constexpr double kDay = 86400;
    seconds = field.number();
    if (seconds > 0 && seconds <= kDay) return;
    throw InputError(fmt::format("--{} must be more than 0, and at most a day", flag));
  };
  return {flag, "SECONDS", {.read = read}, with_default(help, seconds)};
}

requests::OptionRows limit_rows(serve::ServeOptions& options) {
  const auto size = [](auto flag, auto unit, auto& limit, std::int64_t most, auto help) {
    return requests::OptionRow{flag, unit, requests::integer_value(limit, 1, most),
                               with_default(help, limit)};
  };
  serve::ServiceLimits& each = options.limits;
  return {
      size("max-memory", "BYTES", options.memory_bytes, 1LL << 50, "Of all requests together"),
      size("max-body", "BYTES", each.body_bytes, limits::kFileBytes, "Of a request"),
      size("max-nodes", "N", each.nodes, limits::kNodes, "In a cluster"),
      size("max-ranks", "N", each.ranks, limits::kRanks, "In a job, or items in a problem"),
      size("max-pairs", "N", each.pairs, limits::kTaskPairs, "Of tasks, or of items and places"),
      size("max-batch", "N", each.batch, 1 << 20, "Requests in a batch"),
      time_limit_row("max-time", each.seconds, "Of a search, and of its wait"),
      size("max-queue", "N", options.queue, 1 << 16, "Requests that wait or run"),
      size("max-leases", "N", options.leases, 1 << 20, "That are live at once"),
      time_limit_row("client-timeout", options.client_seconds,
                     "To send a request or take an answer")};
}

void run_serve(const Arguments& arguments, const Console& console) {
  serve::ServeOptions options{.token = read_token(arguments), .threads = read_threads(arguments)};
  read_flags(arguments, service_rows(options));
  read_flags(arguments, limit_rows(options));
  options.warn = [&](const std::string& line) { warn(console, std::array{line}); };
  // A limit on the size of files then refuses a lease, as a full disk does.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const InterruptGuard guard;
  serve::serve(options, InterruptGuard::flag(), [&](const std::string& url) {
    console.out << "Listening on " << url << '\n' << std::flush;
  });
}

}  // namespace

Command serve_command() {
  serve::ServeOptions usual;
  return {.name = "serve",
          .summary = "Answer requests over HTTP, with a solver that stays warm",
          .usage = "[OPTION...]",
          .examples = R"(  podfit serve
  podfit serve --port 0 --token-file token.txt --max-time 10
)",
          .groups = {flags_of("Service", service_rows(usual))
                         .with({{"token-file", "FILE",
                                 "The token that clients must send (default: $PODFIT_TOKEN)"},
                                {"threads", "N",
                                 "CPU threads of a search (default: one for each core)"}}),
                     flags_of("Limits", limit_rows(usual))},
          .run = run_serve};
}

}  // namespace podfit::detail::cli
