#include "report/timeline.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "podfit/model.hpp"

namespace podfit {
namespace {

using detail::report::Timeline;
using detail::report::timeline_of;

/// Two Pods of nodes with one device, and a job on all of them in order.
struct TwoPods {
  explicit TwoPods(int nodes) : cluster({{"pod", 1}}, pods_of(nodes)) {
    for (int node = 0; node < nodes; ++node) {
      placement.nodes.push_back({node / (nodes / 2), node % (nodes / 2)});
    }
  }

  static std::vector<Pod> pods_of(int nodes) {
    std::vector<Pod> pods = {{.name = "a"}, {.name = "b"}};
    for (int node = 0; node < nodes; ++node) {
      pods[node / (nodes / 2)].nodes.push_back({"n" + std::to_string(node), 1, 1});
    }
    return pods;
  }

  Cluster cluster;
  Placement placement{.ranks_per_node = 1};
};

std::size_t bars_in(const Timeline& timeline) {
  std::size_t bars = timeline.chain.size();
  for (const Timeline::Row& row : timeline.rows) {
    for (const Timeline::Lane& lane : row.passes) bars += lane.size();
    for (const Timeline::Lane& lane : row.transfers) bars += lane.size();
  }
  return bars;
}

TEST(Timeline, NamesEachTransfersLinkAndWhatComputeHides) {
  // A NIC achieves 45 GB/s, and the uplink of two nodes 90 / 2 / 2.
  const TimeModel model{.hardware = {.oversubscription = {4}}};
  const Job job{
      .ranks = 4,
      .traffic = {{"near", Flows{{3, 2, 90'000'000'000}}}, {"far", Flows{{0, 3, 45'000'000'000}}}},
      .steps = {{.seconds = 1.5}, {.send = 0}, {.send = 1, .after = {0}}}};
  const TwoPods pods(4);
  const Timeline timeline = timeline_of(pods.cluster, job, pods.placement, model);
  EXPECT_NEAR(timeline.seconds, 3.5, 1e-9);
  ASSERT_EQ(timeline.rows.size(), 3U);
  const auto caption = [&](int row) {
    return timeline.captions[timeline.rows[row].transfers.at(0).at(0).caption];
  };
  EXPECT_THAT(caption(1),
              testing::FieldsAre(testing::_, 0, testing::_, false, 2'000'000'000, 500'000'000));
  EXPECT_THAT(timeline.links[caption(1).link], testing::FieldsAre("NICs of n3, sending", 0));
  EXPECT_THAT(caption(2),
              testing::FieldsAre(testing::_, 1, testing::_, true, 2'000'000'000, 2'000'000'000));
  EXPECT_THAT(timeline.links[caption(2).link],
              testing::FieldsAre("uplink of a, sending", testing::DoubleNear(2, 1e-9)));
  EXPECT_EQ(timeline.chain.size(), 2U);
}

TEST(Timeline, OfALongPipelineIsBoundedAndItsLinksAddUpToTheEstimate) {
  const ModelJob trained{.model = *find_preset("DeepSeek-V3"),
                         .ranks = 64,
                         .parallel = {.pp = 16, .ep = 4},
                         .global_batch = 4096,
                         .seq_len = 4096};
  const Job job = derive_job(trained, 1);
  const TimeModel model{.schedule = derive_schedule(trained)};
  const TwoPods pods(64);
  const Timeline timeline = timeline_of(pods.cluster, job, pods.placement, model, 2000);
  EXPECT_TRUE(timeline.is_shortened);
  EXPECT_LE(bars_in(timeline), 2000U);
  ASSERT_EQ(timeline.rows.size(), 8U);
  EXPECT_EQ(timeline.rows.front().name, "Stage 0");
  EXPECT_EQ(timeline.rows.back().name, "Stage 15");

  // The chain's transfers are all that the estimate counts as exposed, and a little that is not.
  double exposed = 0;
  for (const KindTime& kind : estimate_time(pods.cluster, job, pods.placement, model).kinds) {
    exposed += to_seconds(kind.exposed);
  }
  double on_chain = 0;
  for (const Timeline::Link& link : timeline.links) on_chain += link.critical_seconds;
  EXPECT_GT(exposed, 1);
  EXPECT_GE(on_chain, exposed - 1e-6);
  EXPECT_LE(on_chain, 1.2 * exposed);
}

TEST(Timeline, OfManyStatedStepsHasAChainWithoutGaps) {
  Job job{.ranks = 2, .traffic = {{"x", Flows{{0, 1, 1'000'000'000}}}}, .steps = {{.send = 0}}};
  for (int step = 1; step < 100'000; ++step) {
    job.steps.push_back({.seconds = 1e-5 * (1 + (step % 7)), .after = {step - 1}});
  }
  const TwoPods pods(2);
  const Timeline timeline = timeline_of(pods.cluster, job, pods.placement, {});
  EXPECT_LE(bars_in(timeline), 20'000U);
  EXPECT_TRUE(timeline.omits_steps);
  int reached = 0;
  for (const Timeline::Bar& bar : timeline.chain) {
    ASSERT_EQ(bar.start, reached);
    reached = bar.end;
  }
  EXPECT_EQ(reached, timeline.ticks);
}

}  // namespace
}  // namespace podfit
