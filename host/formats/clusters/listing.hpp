#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/clusters/usage.hpp"
#include "podfit/survey.hpp"

// What every reader of an operator's files makes, before the files meet the options.
namespace podfit::detail::formats {

/// Decoded text, and its name for messages.
struct Source {
  std::string_view name;
  std::string_view text;
};

struct Host {
  std::string name;
  /// Its domain at each of the listing's levels, the lowest first. A domain is known by the path
  /// from the top down to it, so equal names under different parents are different domains.
  std::vector<std::string> path;
  std::string fabric;
  Usage usage;
};

/// A topology file.
struct Listing {
  std::string format;
  std::vector<std::string> levels;  ///< their names, the lowest first
  std::vector<Host> hosts;
  std::vector<std::string> warnings;
  std::vector<LeftOut> left_out;  ///< named in the file, but not among `hosts`
  std::shared_ptr<const RankTable> rank_table;
  std::string resource;                       ///< as in `Survey`
  std::map<std::string, HostResources> room;  ///< by node
  /// How to tell podfit what is in use. Empty if the file itself does.
  std::string state_advice;
  std::map<std::pair<std::string, std::string>, Optics> optics = {};  ///< by fabric and Pod
};

struct NodeState {
  std::string name;
  Usage usage;
};

/// A state file.
struct States {
  std::string format;
  std::vector<NodeState> nodes;
  /// True if it names every node that may be used, as `sinfo` does and a pod list does not.
  bool is_complete = false;
  std::vector<std::string> warnings;
  std::map<std::string, HostResources> room_taken;  ///< by node
};

}  // namespace podfit::detail::formats
