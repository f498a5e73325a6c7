#include "controller/isolation.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

namespace podfit::detail::controller {
namespace {

void limit_memory() {
  constexpr rlim_t kSearchBytes = rlim_t{2} << 30;
  constexpr rlim_t kStackBytes = rlim_t{8} << 20;
  std::array<rlim_t, 6> pages{};  // The last is the data that the child inherits.
  std::ifstream sizes("/proc/self/statm");
  for (rlim_t& count : pages) sizes >> count;
  const rlim_t bytes = pages.back() * ::getpagesize() + kSearchBytes +
                       kStackBytes * std::thread::hardware_concurrency();
  const rlimit limit{bytes, bytes};
  ::setrlimit(RLIMIT_DATA, &limit);
}

/// The connections to the API server are not the search's to use, or to keep open.
void close_all_but(int pipe) {
  ::close_range(STDERR_FILENO + 1, pipe - 1, 0);
  ::close_range(pipe + 1, ~0U, 0);
}

/// Sends the verdict's kind as one byte, and then its text.
[[noreturn]] void work_as_child(const std::function<Verdict()>& work, int pipe) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  limit_memory();
  ::prctl(PR_SET_DUMPABLE, 0);  // A crash's core would hold the controller's credentials.
  close_all_but(pipe);
  const Verdict verdict = work();
  const std::string message = static_cast<char>(verdict.kind) + verdict.text;
  std::FILE* stream = ::fdopen(pipe, "w");
  const bool is_sent = stream != nullptr &&
                       std::fwrite(message.data(), message.size(), 1, stream) == 1 &&
                       std::fflush(stream) == 0;
  ::_exit(is_sent ? 0 : 1);
}

/// Unset if `goes_on` turned false before the pipe's end.
std::optional<std::string> read_to_end(int pipe, const std::function<bool()>& goes_on) {
  constexpr int kPollMilliseconds = 50;
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (goes_on()) {
    pollfd readable{.fd = pipe, .events = POLLIN};
    if (::poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t bytes = ::read(pipe, buffer.data(), buffer.size());
    if (bytes == 0) return text;
    if (bytes > 0) text.append(buffer.data(), bytes);
  }
  return std::nullopt;
}

}  // namespace

Verdict isolated(const std::function<Verdict()>& work, Seconds limit,
                 const std::function<bool()>& is_wanted) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw Error("no pipe can be opened for a search");
  const pid_t child = ::fork();
  if (child == 0) work_as_child(work, ends[1]);
  ::close(ends[1]);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const auto message = read_to_end(
      ends[0], [&] { return is_wanted() && std::chrono::steady_clock::now() < deadline; });
  ::close(ends[0]);
  if (child < 0) throw Error("no process can be started for a search");
  if (!message) ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  if (!is_wanted()) throw Error("a search was given up");
  if (!message)
    return {Verdict::Kind::kTooCostly,
            fmt::format("the search took more than {} seconds", limit.count())};
  if (status != 0 || message->empty())
    return {Verdict::Kind::kTooCostly, "the search ran out of memory, or crashed"};
  return {static_cast<Verdict::Kind>(message->front()), message->substr(1)};
}

}  // namespace podfit::detail::controller
