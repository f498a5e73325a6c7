#include "submit/process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "core/text.hpp"

namespace podfit::detail::submit {
namespace {

/// Slurm's programs give up on a controller sooner, and then say why.
constexpr std::chrono::seconds kLongestRun{180};

[[noreturn]] void fail_to(std::string_view action, int error) {
  throw SlurmError(fmt::format("cannot {}: {}", action, std::generic_category().message(error)));
}

/// Unlike a pipe it never fills, and unlike a named file it is never left behind.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {}) : number_(::memfd_create("podfit", MFD_CLOEXEC)) {
    if (number_ >= 0 && ::pwrite(number_, text.data(), text.size(), 0) == std::ssize(text)) return;
    const int error = errno;
    ::close(number_);
    fail_to("make a file in memory", error);
  }
  ~MemoryFile() { ::close(number_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int number() const { return number_; }

  [[nodiscard]] std::string text() const {
    std::string text(::lseek(number_, 0, SEEK_END), '\0');
    if (::pread(number_, text.data(), text.size(), 0) != std::ssize(text))
      fail_to("read a file in memory", errno);
    return text;
  }

 private:
  int number_;
};

/// Without the variables by which a user filters what Slurm shows or cancels.
std::vector<char*> unfiltered_environment() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("SINFO_") && !text.starts_with("SQUEUE_") &&
        !text.starts_with("SCANCEL_") && !text.starts_with("SCONTROL_")) {
      kept.push_back(*entry);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

pid_t spawn(Words words, const std::array<MemoryFile, 3>& streams) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const std::vector<char*> unfiltered = unfiltered_environment();
  // The job inherits sbatch's environment.
  char* const* variables = words.front() == "sbatch" ? environ : unfiltered.data();

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  for (int stream = 0; stream < std::ssize(streams); ++stream)
    ::posix_spawn_file_actions_adddup2(&actions, streams[stream].number(), stream);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments.front(), &actions, &attributes, arguments.data(), variables);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to(fmt::format("run Slurm's {} from PATH", words.front()), error);
  return child;
}

}  // namespace

std::string Finished::complaint() const {
  std::string_view rest = err;
  constexpr std::string_view kEndOfOptions = "end of defined options\n";
  if (const std::size_t end = rest.rfind(kEndOfOptions); end != std::string_view::npos)
    rest.remove_prefix(end + kEndOfOptions.size());
  std::string line;
  while (!rest.empty()) {
    std::string_view part = trimmed(scan::take_line(rest));
    scan::take(part, program + ": ");
    scan::take(part, "error: ");
    if (!part.empty()) line += (line.empty() ? "" : "; ") + printable(part);
  }
  return fmt::format("{}: {}", program, line.empty() ? "failed, and gave no reason" : line);
}

void Finished::check() const {
  if (!is_success) throw SlurmError(complaint());
}

Finished run_program(const Words& words, std::string_view input, const std::atomic<bool>* cancel) {
  const std::array<MemoryFile, 3> streams = {MemoryFile(input), MemoryFile(), MemoryFile()};
  const pid_t child = spawn(words, streams);
  const auto limit = std::chrono::steady_clock::now() + kLongestRun;
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(child, &status, WNOHANG)) != child;) {
    if (ended < 0) fail_to("wait for " + words.front(), errno);
    if ((cancel != nullptr && *cancel) || std::chrono::steady_clock::now() > limit) {
      ::kill(-child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      throw SlurmError(words.front() + ": gave no answer");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }
  return {words.front(), status == 0, streams[STDOUT_FILENO].text(), streams[STDERR_FILENO].text()};
}

std::string output_of(const Words& words, const std::atomic<bool>* cancel) {
  Finished finished = run_program(words, {}, cancel);
  finished.check();
  return std::move(finished.out);
}

}  // namespace podfit::detail::submit
