#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "controller/objects.hpp"
#include "podfit/cluster.hpp"

namespace podfit::detail::controller {

/// By the rules of Kubernetes' scheduler.
[[nodiscard]] bool admits(const NodeObject& node, const Constraints& constraints);

/// What any of a job's pods asks of its node.
struct Needs {
  Amounts requests;
  std::vector<Constraints> constraints;

  void add(const PodSpec& pod);
};

/// How many of a job's pods each node takes, in the order of a cluster's Pods and their nodes.
using Slots = std::vector<int>;

/// What is left of each node. It refers to its cluster and its snapshot.
class Room {
 public:
  /// Pods count from when they are released, or have preempted others, until they end.
  Room(const Cluster& cluster, const Snapshot& snapshot);

  [[nodiscard]] Slots slots(const Needs& needs) const;
  /// Once all pods that can end have.
  [[nodiscard]] Slots slots_when_empty(const Needs& needs) const;
  /// How many nodes each cause rules out even then, such as "3 nodes with too little 'cpu'".
  [[nodiscard]] std::vector<std::string> obstacles(const Needs& needs) const;
  /// Sets room aside for one pod, if the node has it.
  [[nodiscard]] bool claim(std::string_view node, const Needs& needs);
  void give_back(std::string_view node, const Needs& needs);

 private:
  struct Host {
    const NodeObject* node = nullptr;  // null if it takes no job
    Amounts taken;
    Amounts taken_for_good;
    bool is_in_doubt = false;

    [[nodiscard]] int slots(const Needs& needs, bool when_empty = false) const;
    [[nodiscard]] double left_of(const std::string& resource, bool when_empty) const;
    [[nodiscard]] std::vector<std::string> obstacles(const Needs& needs) const;
  };

  [[nodiscard]] Host* find(std::string_view node);

  std::vector<Host> hosts_;
  std::unordered_map<std::string_view, std::size_t> positions_;
};

}  // namespace podfit::detail::controller
