#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/cache.hpp"
#include "controller/log.hpp"
#include "controller/planner.hpp"

namespace podfit::detail::controller {

/// The merge patch that narrows each of a pod's affinity terms to its node, and removes its gate.
[[nodiscard]] std::string release_patch(const Release& release);

/// Carries out decisions. Each write states the version that was decided on, so one that is out of
/// date changes nothing, and a later pass decides again.
class Writer {
 public:
  Writer(const Credentials& credentials, const std::function<bool()>& may_write, Cache& cache,
         Log& log);

  /// Throws ApiError if it is not known whether a write has happened.
  void carry_out(const Decision& decision);
  void forget_all_but(const Objects<JobObject>& jobs);

 private:
  struct History {
    std::string last_event;
    Seconds rests_until{};  // after a refusal
  };

  [[nodiscard]] bool write_placement(const JobObject& job, const std::string& record);
  [[nodiscard]] Response post(const JobObject& job, const Event& event);
  void report(const JobObject& job, const Event& event);
  void release(const JobObject& job, const std::vector<Release>& releases);
  void remove(const JobObject& job, const PodObject& pod);
  bool was_taken(const JobObject& job, const Response& response, std::string_view action);

  std::vector<Connection> connections_;
  Cache& cache_;
  Log& log_;
  std::map<std::string, History> histories_;  // by Job
};

}  // namespace podfit::detail::controller
