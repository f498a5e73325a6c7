#pragma once

#include <span>
#include <vector>

#include "timing/circuits/wiring.hpp"
#include "timing/graph/iteration.hpp"
#include "timing/links/link_table.hpp"

namespace podfit::detail::timing {

/// What one entry sends from one Pod to another.
struct PodFlow {
  int from = 0;
  int to = 0;
  int entry = 0;
  double bytes = 0;
};

/// A wiring with a job's traffic on it.
struct LitWiring {
  /// How an entry fares on the circuits.
  struct Strain {
    double norm = 0;  ///< of its links' seconds: near their most, but it falls with any of them
    int from = -1;    ///< its busiest link, unless it has none
    int to = -1;
  };

  Wiring wiring;
  LinkTable table;
  std::vector<Strain> strains;  ///< for each entry

  [[nodiscard]] bool serves(int entry) const { return table.view().alone[entry].seconds != kNever; }
  [[nodiscard]] bool serves_all() const;
};

/// A stated job's placement on an optical cluster. Its Pods are numbered in the order of their
/// first ranks.
class Fabric {
 public:
  /// `placement` is feasible. Throws InputError if it has too many Pods.
  Fabric(const Iteration& iteration, const Cluster& cluster, const Hardware& hardware,
         const Placement& placement);

  [[nodiscard]] int pods() const { return static_cast<int>(ports_.size()); }
  [[nodiscard]] int entries() const { return static_cast<int>(flows_of_.size()); }
  [[nodiscard]] const std::vector<int>& ports() const { return ports_; }
  /// The cluster's number for each Pod.
  [[nodiscard]] const std::vector<int>& cluster_pods() const { return cluster_pods_; }
  [[nodiscard]] double reconfigure_seconds() const { return reconfigure_seconds_; }
  [[nodiscard]] const std::vector<PodFlow>& flows_of(int entry) const { return flows_of_[entry]; }
  /// With each Pod's ports as one packet switch's, which no wiring beats.
  [[nodiscard]] const LinkLoads& switched() const { return switched_; }

  /// Bytes take the fewest hops, and divide at each Pod by its circuits toward nearer Pods.
  [[nodiscard]] LitWiring light(Wiring wiring) const;

 private:
  std::vector<int> cluster_pods_;
  std::vector<int> ports_;
  double circuit_rate_;  ///< bytes a second
  double reconfigure_seconds_;
  std::vector<std::vector<PodFlow>> flows_of_;  ///< each entry
  std::vector<std::vector<PodFlow>> flows_to_;  ///< each Pod, by rising entry
  std::vector<LoadedLink> inside_;              ///< the ports and NICs
  LinkLoads switched_;
};

}  // namespace podfit::detail::timing
