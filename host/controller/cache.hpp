#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "controller/connection.hpp"
#include "controller/objects.hpp"

namespace podfit::detail::controller {

/// The cluster's nodes, pods and Jobs: listed once, and then watched. After any error it is of no
/// more use, and a new one must list again.
class Cache {
 public:
  /// Throws ApiError.
  Cache(const Credentials& credentials, const std::function<bool()>& is_wanted);
  ~Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  /// Returns once anything has changed since the last snapshot, or after `limit`.
  void await_change(Seconds limit);
  /// Throws ApiError once a watch has failed.
  [[nodiscard]] Snapshot snapshot();

  // The answers to the controller's own writes, which the next decision must see even if the
  // watch lags.
  void note_pod(std::string_view json);
  void note_job(std::string_view json);

 private:
  template <typename Object>
  struct Feed;

  template <typename Object>
  void start(Feed<Object> feed, Connection& connection);
  template <typename Object>
  void follow(Feed<Object> feed);
  template <typename Object>
  void store(Objects<Object>& objects, Object object, bool may_be_new);

  const Credentials& credentials_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Snapshot state_;
  bool has_news_ = true;
  std::string failure_;
  std::atomic<bool> is_closing_ = false;
  std::vector<std::jthread> watchers_;
};

}  // namespace podfit::detail::controller
