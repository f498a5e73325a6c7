#include "submit/shepherd.hpp"

#include <gmock/gmock.h>

#include <random>

namespace podfit::detail::submit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A Slurm with one job, a user, and a clock that only sleep moves.
struct Scene final : QueuedJob, Attendant {
  explicit Scene(Patience given) : patience(given), begin(given.deferral(given.max_wait)) {}

  Parting run() { return shepherd(*this, *this, patience); }

  /// Slurm acts between any two commands.
  void call() {
    on_call();
    if (job.phase != Phase::kPending || clock < begin || is_outranked || free.empty()) return;
    if (!pinned.empty() && pinned != free) return;
    job.phase = Phase::kRunning;
    job.nodes = free;
  }

  void lose_node(NodeSet spare) {
    job = {may_requeue ? Phase::kPending : Phase::kFailed, "NODE_FAIL", job.restarts + 1};
    free = std::move(spare);
  }

  [[nodiscard]] std::string id() const override { return "7"; }
  JobStatus status() override {
    call();
    return job;
  }
  std::optional<NodeSet> choose() override {
    call();
    if (free.empty()) throw NoFitError("no room");
    return free;
  }
  bool has_room_on(const NodeSet& nodes) override {
    call();
    return job.phase == Phase::kPending && nodes == free;
  }
  bool begin_in(double seconds) override {
    call();
    if (job.phase == Phase::kPending) begin = clock + seconds;
    return job.phase == Phase::kPending;
  }
  void pin(const NodeSet& nodes, bool forbids_requeue) override {
    call();
    EXPECT_NE(job.phase, Phase::kRunning) << "this shrinks the job";
    pinned = nodes;
    begin = clock;
    may_requeue = !forbids_requeue;
    after_pin();
  }
  void unpin() override {
    call();
    EXPECT_NE(job.phase, Phase::kRunning) << "this shrinks the job";
    pinned.clear();
    may_requeue = true;
  }
  void forbid_requeue() override {
    call();
    may_requeue = false;
  }
  void cancel_if_pending() override {
    call();
    if (job.phase == Phase::kPending) job = {Phase::kFailed, "CANCELLED"};
  }

  double now() override { return clock; }
  void sleep(double seconds) override {
    clock += seconds;
    if (clock > 10'000) throw std::logic_error("it never leaves");
  }
  Signal signal() override { return raised; }
  void report_start(const NodeSet& nodes) override { reports.push_back(hostlist_of(nodes)); }
  void report_hand_over() override { reports.emplace_back("queued"); }
  void warn(const std::string& warning) override { warnings += warning; }

  Patience patience;
  double begin;
  double clock = 0;
  JobStatus job;
  NodeSet free = {"a"};
  NodeSet pinned;
  bool may_requeue = true;
  bool is_outranked = false;
  Signal raised = Signal::kNone;
  std::function<void()> on_call = [] {};
  std::function<void()> after_pin = [] {};
  Words reports;
  std::string warnings;
};

TEST(Shepherd, AJobThatLosesItsNodesIsPlacedAgain) {
  Scene scene({});
  scene.after_pin = [&] { scene.free = {"b"}; };
  EXPECT_EQ(scene.run(), Parting::kDone);
  EXPECT_THAT(scene.reports, ElementsAre("b"));
  EXPECT_FALSE(scene.may_requeue);
  EXPECT_THAT(scene.warnings, HasSubstr("will not be requeued"));
}

TEST(Shepherd, AHandOverUndoesThePin) {
  Scene scene({.max_wait = 60});
  scene.is_outranked = true;
  EXPECT_EQ(scene.run(), Parting::kDone);
  EXPECT_THAT(scene.reports, ElementsAre("queued"));
  EXPECT_TRUE(scene.pinned.empty() && scene.may_requeue);
  EXPECT_EQ(scene.begin, 60);
}

TEST(Shepherd, APinThatSlurmFindsImpossibleIsUndoneAtOnce) {
  Scene scene({});
  scene.is_outranked = true;
  scene.after_pin = [&] { scene.job.is_impossible = true; };
  EXPECT_EQ(scene.run(), Parting::kDone);
  EXPECT_TRUE(scene.pinned.empty());
  EXPECT_LT(scene.clock, scene.patience.poll);
}

TEST(Shepherd, APinThatALostNodeMakesImpossibleIsChosenAgain) {
  Scene scene({.has_rules = true});
  scene.after_pin = [&] {
    scene.free = {"b"};
    scene.job.is_impossible = scene.pinned != scene.free;
  };
  EXPECT_EQ(scene.run(), Parting::kDone);
  EXPECT_THAT(scene.reports, ElementsAre("b"));
}

TEST(Shepherd, NoWaitStillMeansOneTry) {
  Scene scene({.max_wait = 0});
  EXPECT_EQ(scene.run(), Parting::kDone);
  EXPECT_THAT(scene.reports, ElementsAre("a"));
}

TEST(Shepherd, UnmetRulesCancelTheJobBeforeSlurmWouldStartIt) {
  Scene scene({.max_wait = 60, .has_rules = true});
  scene.free = {};
  EXPECT_THROW(scene.run(), NoFitError);
  EXPECT_EQ(scene.job.state, "CANCELLED");
  EXPECT_LT(scene.clock, scene.begin);
}

TEST(Shepherd, AFollowerPlacesARequeuedJobAndReportsItsFailure) {
  Scene scene({.max_wait = 20, .follows = true});
  scene.on_call = [&] {
    if (scene.clock > 100 && scene.job.restarts == 0) scene.lose_node({"b"});
    if (scene.clock > 200) scene.job.phase = Phase::kFailed;
  };
  EXPECT_THROW(scene.run(), JobError);
  EXPECT_THAT(scene.reports, ElementsAre("a", "b"));
}

TEST(Shepherd, AnOutageIsBorneAndALastingOneNamesTheJob) {
  for (const double end : {100, 9'000}) {
    Scene scene({});
    scene.on_call = [&] {
      if (scene.clock < end) throw SlurmError("squeue: no controller");
    };
    try {
      EXPECT_EQ(scene.run(), Parting::kDone);
      EXPECT_THAT(scene.reports, ElementsAre("a"));
    } catch (const SlurmError& error) {
      EXPECT_GT(scene.clock, scene.patience.max_wait);
      EXPECT_STREQ(error.what(), "squeue: no controller; job 7 is left to Slurm");
    }
  }
}

TEST(Shepherd, NoSignalOrFailedCommandLeavesAPinThatCouldStrandTheJob) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Scene scene({.max_wait = 30, .follows = seed % 2 == 0});
    const Signal signal = seed % 3 == 0 ? Signal::kInterrupt : Signal::kLeave;
    int calls_left = static_cast<int>(random() % 25);
    int failures_left = 3;
    const auto may_fail = [&] {
      if (random() % 8 == 0 && failures_left-- > 0) throw SlurmError("timed out");
    };
    scene.after_pin = may_fail;
    scene.on_call = [&] {
      if (calls_left-- == 0) scene.raised = signal;
      scene.free = std::vector<NodeSet>{{}, {"a"}, {"b"}}[random() % 3];
      may_fail();
    };
    const Parting parting = scene.run();
    EXPECT_EQ(parting == Parting::kCancelled, scene.job.phase == Phase::kFailed);
    if (scene.job.phase == Phase::kPending) {
      EXPECT_TRUE(scene.pinned.empty() && scene.begin <= scene.clock);
    } else if (scene.job.phase == Phase::kRunning) {
      EXPECT_TRUE(scene.pinned.empty() || !scene.may_requeue);
    }
  }
}

}  // namespace
}  // namespace podfit::detail::submit
