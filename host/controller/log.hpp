#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace podfit::detail::controller {

/// For any thread.
class Log {
 public:
  explicit Log(std::function<void(const std::string&)> write) : write_(std::move(write)) {}

  void say(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    write_(line);
  }

  /// The same trouble is told once a minute.
  void complain(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(told_,
                  [&](const auto& entry) { return now - entry.second > std::chrono::minutes(1); });
    if (told_.emplace(line, now).second) write_("warning: " + line);
  }

 private:
  std::function<void(const std::string&)> write_;
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> told_;
};

}  // namespace podfit::detail::controller
