#include "podfit/call.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "requests/json_options.hpp"

namespace podfit {
namespace {

using namespace detail::requests;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

SharedCluster mixed_cluster() {
  return std::make_shared<Cluster>(read_cluster(PODFIT_SOURCE_DIR "/data/clusters/mixed.json"));
}

SharedJob stated_job() {
  return SharedJob(read_job_spec(PODFIT_SOURCE_DIR "/data/jobs/stated.json"));
}

TEST(Calls, EachReplyOfABatchIsWhatItsCallGetsAlone) {
  const Call timed = place_call(mixed_cluster(), stated_job(), {.objective = Objective::kTime});
  const Call too_large = place_call(mixed_cluster(), SharedJob({Job{.ranks = 4096}}));
  const Call plain = place_call(mixed_cluster(), stated_job());
  Solver solver(2);

  const std::vector<Reply> replies = run_calls(solver, {&timed, &too_large, &plain});

  EXPECT_EQ(*replies[0].placement(), *run(solver, timed).placement());
  EXPECT_THROW(static_cast<void>(to_json(too_large, replies[1])), NoFitError);
  EXPECT_EQ(*replies[2].placement(), *run(solver, plain).placement());
}

TEST(Calls, OnlyAModelJobIsBalancedByDefault) {
  const auto cluster = std::make_shared<Cluster>(
      read_cluster(PODFIT_SOURCE_DIR "/data/clusters/half-occupied.json"));
  const Call model = place_call(
      cluster, SharedJob(read_job_spec(PODFIT_SOURCE_DIR "/data/jobs/deepseek-v3.json")));
  const Call stated = place_call(mixed_cluster(), stated_job());
  Solver solver(2);

  const std::vector<Reply> replies = run_calls(solver, {&model, &stated});

  EXPECT_TRUE(replies[0].for_bytes);
  EXPECT_EQ(std::get<PlaceResult>(replies[0]).placement, *run(solver, model).placement());
  EXPECT_FALSE(replies[1].for_bytes);
}

TEST(Calls, AWrongCostIsNeverWritten) {
  const Call call = place_call(mixed_cluster(), stated_job());
  Solver solver(1);
  Reply reply = run(solver, call);
  ++std::get<PlaceResult>(reply).cost;

  EXPECT_THAT([&] { return to_json(call, reply); },
              ThrowsMessage<Error>(HasSubstr("but a recount gives")));
}

TEST(Calls, AJobsOwnRulesWinOverThoseOfAll) {
  const Call call = joint_call(mixed_cluster(), {{stated_job(), {.max_pods = 3}}, {stated_job()}},
                               parse_call_options(R"({"rules": {"max_pods": 2}})"));

  EXPECT_EQ(call.jobs[0].remembered.rules.max_pods, 3);
  EXPECT_EQ(call.jobs[1].remembered.rules.max_pods, 2);
}

TEST(Calls, ADispatcherThatMayNotStartIsAWarning) {
  ModelJob job =
      std::get<ModelJob>(read_job_spec(PODFIT_SOURCE_DIR "/data/jobs/deepseek-v3.json").job);
  job.dispatcher = Dispatcher::kDeepEp;
  const auto warnings_on_nodes_of = [&](int ranks) {
    job.ranks_per_node = ranks;
    return place_call(mixed_cluster(), SharedJob({job})).warnings;
  };
  EXPECT_THAT(warnings_on_nodes_of(4), testing::ElementsAre(HasSubstr("8 ranks on each node")));
  EXPECT_THAT(warnings_on_nodes_of(8), testing::IsEmpty());
}

TEST(Messages, OnlyPodfitsOwnFlagsBecomeKeys) {
  EXPECT_EQ(in_keys("--pin 0=a with --max-pods 2; the job's node 'x --seed y', or --parsable2"),
            "'pins' 0=a with 'max_pods' 2; the job's node 'x --seed y', or --parsable2");
  EXPECT_EQ(in_keys("--nodes: 'open"), "'nodes': 'open");
}

}  // namespace
}  // namespace podfit
