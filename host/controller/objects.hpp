#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.hpp"

// What the controller keeps of Kubernetes' nodes, pods and Jobs.
namespace podfit::detail::controller {

inline constexpr std::string_view kGate = "podfit.io/placement";
inline constexpr std::string_view kJobAnnotation = "podfit.io/job";
inline constexpr std::string_view kOptionsAnnotation = "podfit.io/options";
inline constexpr std::string_view kPlacementAnnotation = "podfit.io/placement";
inline constexpr std::string_view kAnnotations[] = {kJobAnnotation, kOptionsAnnotation,
                                                    kPlacementAnnotation};
inline constexpr std::string_view kNodeNameField = "metadata.name";
/// A host's port counts as a resource of which each node has one.
inline constexpr std::string_view kHostPortPrefix = "host port ";

using Seconds = std::chrono::duration<double>;
using Labels = std::map<std::string, std::string, std::less<>>;
/// In whole thousandths, so that sums are exact.
using Amounts = std::map<std::string, double, std::less<>>;
inline constexpr double kWholeUnit = 1000;

struct Metadata {
  std::string space;  ///< its namespace
  std::string name;
  std::string uid;
  std::string version;
  Seconds created{};  ///< since 1970
  bool is_leaving = false;
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  Taint taint;  ///< an empty key or effect stands for all
  bool takes_any_value = false;

  bool operator==(const Toleration&) const = default;
};

struct Requirement {
  std::string key;
  std::string relation;  ///< such as "NotIn"
  std::vector<std::string> values;

  bool operator==(const Requirement&) const = default;
};

struct AffinityTerm {
  std::vector<Requirement> labels;
  std::vector<Requirement> fields;

  /// It then matches no node, and the API server lets nothing be added to it.
  [[nodiscard]] bool is_empty() const { return labels.empty() && fields.empty(); }
  bool operator==(const AffinityTerm&) const = default;
};

/// Which nodes a pod may run on, room aside.
struct Constraints {
  Labels selector;
  std::vector<AffinityTerm> terms;  ///< one must hold, if there are any
  std::vector<Toleration> tolerations;

  bool operator==(const Constraints&) const = default;
};

struct PodSpec {
  Amounts requests;  ///< with its overhead, its host ports and one of "pods"
  Constraints constraints;
  std::vector<std::string> gates;
  std::string unsupported;     ///< a demand that no placement can take into account
  bool hides_devices = false;  ///< it may hold some that `requests` lacks

  [[nodiscard]] bool is_gated() const;
};

struct NodeObject {
  Metadata meta;
  Labels labels;
  std::vector<Taint> taints;
  Amounts allocatable;
  std::string listing;  ///< its entry in a node list for `survey_text`, without the taints
};

struct PodObject {
  Metadata meta;
  PodSpec spec;
  std::string job_uid;
  int index = -1;  ///< in an Indexed Job
  std::int64_t priority = 0;
  std::string node;  ///< to which it is bound
  std::string nominated_node;
  bool has_ended = false;
  bool has_succeeded = false;
  bool is_permanent = false;  ///< a DaemonSet's or a static one

  /// Where it is bound, or the one node that its affinity leaves once it has no gate. Else empty.
  [[nodiscard]] std::string_view destination() const;
};

struct JobObject {
  Metadata meta;
  std::int64_t generation = 0;
  PodSpec pod_template;
  std::optional<std::string> job;  ///< this and the next two are annotations
  std::optional<std::string> options;
  std::optional<std::string> placement;
  std::string unknown_annotation;          ///< one under podfit.io/, if any
  std::size_t other_annotation_bytes = 0;  ///< all but the placement's value
  bool is_indexed = false;
  int completions = 0;
  int parallelism = 0;
  std::string finished_indexes;  ///< such as "1,3-5"
  bool is_suspended = false;
  bool has_ended = false;
};

/// By uid.
template <typename Object>
using Objects = std::map<std::string, std::shared_ptr<const Object>>;

struct Snapshot {
  Objects<NodeObject> nodes;
  Objects<PodObject> pods;
  Objects<JobObject> jobs;
};

[[nodiscard]] NodeObject read_node_object(const formats::JsonValue& node);
[[nodiscard]] PodObject read_pod_object(const formats::JsonValue& pod);
[[nodiscard]] JobObject read_job_object(const formats::JsonValue& job);

}  // namespace podfit::detail::controller
