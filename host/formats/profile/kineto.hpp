#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

// The few parts of a Kineto trace that tell of communication. Values are text, as the trace has
// them; an absent one is empty, and the items of a list are separated by commas.
namespace podfit::detail::formats::profile {

struct Event {
  std::string name;
  std::string category;
  std::string start;
  std::string duration;
  std::string finished;

  // The arguments of a `record_param_comms` operator.
  std::string collective;
  std::string type;
  std::string elements_in;
  std::string elements_out;
  std::string splits;
  std::string group;
  std::string description;
  std::string size;
  std::string members;
  std::string peer;           ///< of a send, among all ranks
  std::string peer_in_group;  ///< the same, among the members
};

struct KinetoTrace {
  std::string rank;
  std::string world_size;
  std::map<std::string, std::string> members;  ///< by the group's name
  /// The operators alone. Kernels repeat their arguments, and a batch of sends has but one kernel.
  std::vector<Event> calls;
  std::vector<Event> steps;             ///< `ProfilerStep#N`, on the CPU
  std::set<std::string> batch_markers;  ///< such as `nccl:reduce_scatter_tensor_coalesced`
  bool has_deep_ep = false;
  bool has_cuda_graphs = false;
};

/// Streams the file, which may be gzipped. Errors do not name it.
[[nodiscard]] KinetoTrace read_kineto(const std::filesystem::path& path);

}  // namespace podfit::detail::formats::profile
