#include "podfit/cluster.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace podfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Node node(std::string name, int devices = 8) {
  return {.name = std::move(name), .devices = devices, .free = devices};
}

Cluster one_tier(std::vector<Pod> pods) {
  return {{{"pod", 1}}, std::move(pods)};
}

std::string refusal(const std::vector<Pod>& pods) {
  return error_of([&] { return one_tier(pods); });
}

TEST(Names, SortAsPeopleCountAndKeepZerosApart) {
  std::vector<std::string> names = {"n10", "n1", "n9", "n01", "m99999999999999999999999",
                                    "n",   "n1a"};
  std::ranges::sort(names, name_less);
  EXPECT_THAT(names, ElementsAre("m99999999999999999999999", "n", "n01", "n1", "n1a", "n9", "n10"));
}

TEST(Cluster, SortsItsPodsAndNodes) {
  const Cluster cluster = one_tier(
      {{.name = "p10", .nodes = {node("a")}}, {.name = "p9", .nodes = {node("n10"), node("n2")}}});
  EXPECT_EQ(cluster.pods()[0].name, "p9");
  EXPECT_EQ(cluster.node({0, 0}).name, "n2");
  EXPECT_EQ(cluster.node_count(), 3);
  EXPECT_EQ(cluster.free_devices(), 24);
}

TEST(Cluster, PodsPartAtTheHighestTierThatDiffers) {
  const Cluster cluster({{"pod", 1}, {"spine", 2}, {"core", 4}},
                        {{"a", {"s0", "c0"}, "", {node("a")}},
                         {"b", {"s0", "c0"}, "", {node("b")}},
                         {"c", {"s1", "c0"}, "", {node("c")}},
                         {"a", {"s0", "c1"}, "", {node("d")}},
                         {"a", {"s0", "c0"}, "other", {node("e")}}});
  for (int pod = 0; pod < 5; ++pod) EXPECT_EQ(cluster.tier_between(0, pod), pod - 1);
}

TEST(Cluster, TheUsualNodeSizeIsTheCommonestAndThenTheLarger) {
  EXPECT_EQ(one_tier({{.name = "p", .nodes = {node("a", 4), node("b", 4), node("c", 8)}}})
                .usual_node_size(),
            4);
  EXPECT_EQ(one_tier({{.name = "p", .nodes = {node("a", 4), node("c", 8)}}}).usual_node_size(), 8);
}

TEST(Cluster, RefusesRepeatedNames) {
  const Pod first{.name = "p", .nodes = {node("n")}};
  EXPECT_EQ(refusal({first, {.name = "q", .nodes = {node("n")}}}),
            "node 'n' is in two Pods, 'p' and 'q'");
  EXPECT_EQ(refusal({first, {.name = "p", .nodes = {node("m")}}}), "two Pods are named 'p'");
  EXPECT_EQ(refusal({{.name = "p", .nodes = {node("n"), node("n")}}}),
            "node 'n' is in Pod 'p' twice");
}

TEST(Cluster, RefusesCountsThatCannotBe) {
  EXPECT_THAT(refusal({}), HasSubstr("0 Pods"));
  EXPECT_THAT(refusal({{.name = "p"}}), HasSubstr("0 nodes"));
  EXPECT_THAT(refusal({{.name = "p", .nodes = {node("n", 0)}}}), HasSubstr("has 0 devices"));
  EXPECT_THAT(refusal({{.name = "p", .nodes = {{"n", 8, 9}}}}), HasSubstr("9 of its 8 devices"));
  EXPECT_THAT(refusal({{.name = "p", .nodes = {{"n", 8, 2, {3, 1}}}}}), HasSubstr("ascending"));
  EXPECT_THAT(refusal({{"p", {"spine"}, "", {node("n")}}}), HasSubstr("1 parent, but needs 0"));
}

}  // namespace
}  // namespace podfit
