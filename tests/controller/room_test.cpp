#include "controller/room.hpp"

#include <gmock/gmock.h>

namespace podfit::detail::controller {
namespace {

PodSpec spec_from(const std::string& members) {
  const std::string text = R"({"metadata": {}, "spec": {)" + members + "}}";
  return read_pod_object(formats::JsonDocument(text, "pod").root()).spec;
}

TEST(Room, APodAsksForItsPeakWithSidecarsAndOverhead) {
  const PodSpec spec = spec_from(R"(
      "initContainers": [{"restartPolicy": "Always", "resources": {"requests": {"cpu": "100m"}}},
                         {"resources": {"requests": {"cpu": "3"}}}],
      "containers": [{"resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "9", "a/b": "2"}},
                      "ports": [{"hostPort": 80, "protocol": "TCP"}]}],
      "overhead": {"cpu": "250m"})");
  EXPECT_EQ(spec.requests,
            (Amounts{{"cpu", 3350}, {"a/b", 2000}, {"pods", 1000}, {"host port 80/TCP", 1000}}));
}

TEST(Room, EveryAffinityOperatorFollowsTheScheduler) {
  const NodeObject node{.labels = {{"size", "10"}, {"word", "x"}}};
  const std::pair<Requirement, bool> cases[] = {
      {{"word", "In", {"y", "x"}}, true}, {{"none", "In", {""}}, false},
      {{"word", "NotIn", {"x"}}, false},  {{"none", "NotIn", {"x"}}, true},
      {{"word", "Exists"}, true},         {{"word", "DoesNotExist"}, false},
      {{"size", "Gt", {"9"}}, true},      {{"size", "Gt", {"10"}}, false},
      {{"size", "Lt", {"11"}}, true},     {{"word", "Lt", {"11"}}, false},
      {{"none", "Lt", {"11"}}, false}};
  for (const auto& [requirement, holds] : cases) {
    // An empty term matches nothing.
    EXPECT_EQ(admits(node, {.terms = {AffinityTerm(), AffinityTerm{.labels = {requirement}}}}),
              holds)
        << requirement.key << requirement.relation;
  }
}

TEST(Room, ATolerationMustMatchKeyValueAndEffect) {
  const NodeObject node{.taints = {{"team", "a", "NoSchedule"}, {"soft", "", "PreferNoSchedule"}}};
  const std::pair<Toleration, bool> cases[] = {
      {{{"team", "a", "NoSchedule"}}, true}, {{{"team", "a", ""}}, true},
      {{{"team", "b", ""}}, false},          {{{"team", "a", "NoExecute"}}, false},
      {{{"team", "", ""}, true}, true},      {{{"", "", ""}, true}, true},
      {{{"other", "", ""}, true}, false}};
  for (const auto& [toleration, holds] : cases)
    EXPECT_EQ(admits(node, {.tolerations = {toleration}}), holds);
}

}  // namespace
}  // namespace podfit::detail::controller
