#include "report/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "timing/figures.hpp"
#include "timing/simulation.hpp"

namespace podfit::detail::report {
namespace {

constexpr int kFinestTicks = 1 << 20;
constexpr int kFewestStages = 8;
constexpr int kMostKindRows = 24;
constexpr std::size_t kMostLanes = 4;

/// To four digits, so that steps which differ only by rounding share a caption.
Nanoseconds rounded_time(double seconds) {
  const Nanoseconds time = timing::rounded_figure(std::max(1e9 * seconds, 0.0));
  Nanoseconds unit = 1;
  while (time / unit >= 10'000) unit *= 10;
  return (time + (unit / 2)) / unit * unit;
}

std::string link_name(const timing::Network& network, const timing::LoadedLink& link) {
  const std::string_view way = link.is_inward ? "receiving" : "sending";
  if (link.type == LinkType::kScaleUp) return fmt::format("port of rank {}, {}", link.owner, way);
  const Cluster& cluster = network.cluster();
  if (link.type == LinkType::kUplink) {
    const std::string domain = name_of(cluster, network.uplinks()[link.owner]);
    return fmt::format("uplink of {}, {}", printable(domain), way);
  }
  NodeId id{0, link.owner};
  while (id.node >= std::ssize(cluster.pods()[id.pod].nodes)) {
    id.node -= static_cast<int>(cluster.pods()[id.pod++].nodes.size());
  }
  return fmt::format("NICs of {}, {}", printable(cluster.node(id).name), way);
}

std::vector<int> critical_steps(const timing::Simulated& run) {
  std::vector<int> steps;
  for (int step = run.last; step >= 0; step = run.steps[step].cause) steps.push_back(step);
  std::ranges::reverse(steps);
  return steps;
}

std::vector<double> critical_seconds_by_link(const timing::Simulated& run, std::size_t links) {
  std::vector<double> seconds(links);
  for (const int step : critical_steps(run)) {
    const int link = run.steps[step].link;
    if (link >= 0) seconds[link] += run.end_of(step) - run.start_of(step);
  }
  return seconds;
}

/// When a stage computes.
class BusyTimes {
 public:
  /// By rising start.
  void add(double start, double end) {
    if (!spans_.empty() && start <= spans_.back().end) {
      spans_.back().end = std::max(spans_.back().end, end);
    } else {
      spans_.push_back({start, end, until(start)});
    }
  }

  /// The seconds of compute before a moment.
  [[nodiscard]] double until(double time) const {
    const auto later = std::ranges::upper_bound(spans_, time, {}, &Span::start);
    if (later == spans_.begin()) return 0;
    const Span& span = *std::prev(later);
    return span.earlier + std::min(time, span.end) - span.start;
  }

 private:
  struct Span {
    double start;
    double end;
    double earlier;
  };

  std::vector<Span> spans_;
};

class TimelineBuilder {
 public:
  TimelineBuilder(const timing::Iteration& iteration, const timing::Network& network,
                  const timing::LinkLoads& loads)
      : iteration_(iteration),
        network_(network),
        loads_(loads),
        run_(timing::simulate(iteration.graph, loads)),
        chain_(critical_steps(run_)),
        busy_(iteration.ranks.stages) {}

  [[nodiscard]] Timeline build(int most_bars) && {
    timeline_.seconds = run_.seconds();
    timeline_.micro_batches = iteration_.micro_batches;
    timeline_.is_shortened = iteration_.shorter.has_value() || iteration_.pipeline.runs > 1;
    timeline_.stages = is_model() ? iteration_.ranks.stages : 0;
    sort_into_rows();
    if (is_model()) thin_stages(most_bars);
    timeline_.ticks = kFinestTicks;
    while (lay_out() > most_bars && timeline_.ticks > 1) timeline_.ticks /= 2;
    list_critical_links();
    add_captions(timeline_.chain);
    for (Timeline::Row& row : timeline_.rows) {
      for (Timeline::Lane& lane : row.passes) add_captions(lane);
      for (Timeline::Lane& lane : row.transfers) add_captions(lane);
    }
    return std::move(timeline_);
  }

 private:
  /// Each list by rising start.
  struct RowSteps {
    std::string name;
    std::vector<int> passes = {};
    std::vector<int> transfers = {};
  };

  [[nodiscard]] bool is_model() const { return iteration_.micro_batches > 0; }
  [[nodiscard]] int kind_of(const GraphStep& step) const {
    return step.is_transfer() ? iteration_.entries[step.entry].kind : -1;
  }

  void name_rows() {
    if (is_model()) {
      for (int stage = 0; stage < timeline_.stages; ++stage) {
        rows_.push_back({fmt::format("Stage {}", stage)});
      }
      return;
    }
    rows_.push_back({"Compute"});
    for (const timing::IterationKind& kind : iteration_.kinds) {
      if (std::ssize(rows_) > kMostKindRows) {
        rows_.back().name = "Other kinds";
        return;
      }
      rows_.push_back({printable(kind.name)});
    }
  }

  void sort_into_rows() {
    name_rows();
    std::vector<std::pair<double, int>> starts;
    for (int number = 0; number < iteration_.graph.size(); ++number) {
      const bool is_latency = iteration_.graph[number].activity == Activity::kLatency;
      if (!is_latency && run_.end_of(number) > run_.start_of(number)) {
        starts.emplace_back(run_.start_of(number), number);
      }
    }
    std::ranges::sort(starts);
    for (const auto& [start, number] : starts) {
      const GraphStep& step = iteration_.graph[number];
      RowSteps& row = rows_[is_model() ? step.stage : std::min(kind_of(step) + 1, kMostKindRows)];
      (step.is_transfer() ? row.transfers : row.passes).push_back(number);
      if (!step.is_transfer()) busy_[step.stage].add(start, run_.end_of(number));
    }
  }

  /// Keeps the first and the last.
  void thin_stages(int most_bars) {
    std::int64_t steps = std::ssize(chain_);
    for (const RowSteps& row : rows_) steps += std::ssize(row.passes) + std::ssize(row.transfers);
    const auto stages = std::ssize(rows_);
    const auto kept = std::max<std::int64_t>(stages * most_bars / (steps + 1), kFewestStages);
    if (kept >= stages) return;
    std::vector<RowSteps> rows;
    rows.reserve(kept);
    for (int row = 0; row < kept; ++row) {
      rows.push_back(std::move(rows_[row * (stages - 1) / (kept - 1)]));
    }
    rows_ = std::move(rows);
  }

  /// Returns the number of bars, each of which has its step in place of a caption.
  int lay_out() {
    bars_ = 0;
    timeline_.rows.clear();
    timeline_.omits_steps = false;
    for (const RowSteps& steps : rows_) {
      Timeline::Row row{steps.name, lanes_of(steps.passes), lanes_of(steps.transfers)};
      if (!row.passes.empty() || !row.transfers.empty()) timeline_.rows.push_back(std::move(row));
    }
    timeline_.chain.clear();
    for (const int step : chain_) {
      const Timeline::Bar bar = bar_of(step);
      if (bar.start < bar.end) timeline_.chain.push_back(bar);
    }
    return bars_ + static_cast<int>(timeline_.chain.size());
  }

  [[nodiscard]] Timeline::Bar bar_of(int step) const {
    const auto tick = [&](double time) {
      return time > 0 ? static_cast<int>(std::lround(time / run_.seconds() * timeline_.ticks)) : 0;
    };
    return {tick(run_.start_of(step)), tick(run_.end_of(step)), step};
  }

  /// A step takes the first free lane. With none left, it shows from when one comes free.
  std::vector<Timeline::Lane> lanes_of(std::span<const int> steps) {
    const auto free_from = [](const Timeline::Lane& lane) { return lane.back().end; };
    std::vector<Timeline::Lane> lanes;
    for (const int step : steps) {
      Timeline::Bar bar = bar_of(step);
      auto lane = std::ranges::find_if(lanes, [&](int end) { return end <= bar.start; }, free_from);
      if (lane == lanes.end() && lanes.size() == kMostLanes) {
        lane = std::ranges::min_element(lanes, {}, free_from);
        bar.start = free_from(*lane);
      }
      if (bar.start >= bar.end) {
        timeline_.omits_steps = true;
        continue;
      }
      (lane == lanes.end() ? lanes.emplace_back() : *lane).push_back(bar);
      ++bars_;
    }
    return lanes;
  }

  int listed_link(int link) {
    if (link < 0) return -1;
    const auto [listed, is_new] = listed_links_.try_emplace(link, timeline_.links.size());
    if (is_new) timeline_.links.push_back({link_name(network_, loads_.links[link])});
    return listed->second;
  }

  void list_critical_links() {
    const std::size_t links = loads_.links.size();
    const std::vector<double> drawn = critical_seconds_by_link(run_, links);
    const std::vector<double> shorter =
        iteration_.shorter
            ? critical_seconds_by_link(timing::simulate(*iteration_.shorter, loads_), links)
            : drawn;
    for (int link = 0; link < std::ssize(drawn); ++link) {
      const double seconds = iteration_.extend(shorter[link], drawn[link]);
      if (seconds <= 0) continue;
      const int listed = listed_link(link);
      timeline_.links[listed].critical_seconds = seconds;
    }
  }

  [[nodiscard]] Timeline::Caption caption_of(int number) {
    const GraphStep& step = iteration_.graph[number];
    const double start = run_.start_of(number);
    const double end = run_.end_of(number);
    // A step follows what it awaits, so the chain's numbers rise.
    const bool is_critical = std::ranges::binary_search(chain_, number);
    const BusyTimes& busy = busy_[step.stage];
    const double hidden = is_critical ? 0 : busy.until(end) - busy.until(start);
    return {.activity = step.activity,
            .kind = kind_of(step),
            .link = listed_link(run_.steps[number].link),
            .is_critical = is_critical,
            .time = rounded_time(end - start),
            .exposed = step.is_transfer() ? rounded_time(end - start - hidden) : 0};
  }

  void add_captions(Timeline::Lane& lane) {
    for (Timeline::Bar& bar : lane) {
      const auto [known, is_new] =
          known_captions_.try_emplace(caption_of(bar.caption), timeline_.captions.size());
      if (is_new) timeline_.captions.push_back(known->first);
      bar.caption = known->second;
    }
  }

  const timing::Iteration& iteration_;
  const timing::Network& network_;
  const timing::LinkLoads& loads_;
  timing::Simulated run_;
  std::vector<int> chain_;
  std::vector<BusyTimes> busy_;  ///< of each stage
  std::vector<RowSteps> rows_;
  int bars_ = 0;
  std::map<int, int> listed_links_;
  std::map<Timeline::Caption, int> known_captions_;
  Timeline timeline_;
};

}  // namespace

Timeline timeline_of(const Cluster& cluster, const Job& job, const Placement& placement,
                     const TimeModel& model, int most_bars) {
  const timing::Iteration iteration = timing::iteration_of(job, placement.ranks_per_node, model);
  const timing::Network network(cluster, model.hardware);
  const timing::RoutedIteration routed = timing::route(iteration, network, placement);
  return TimelineBuilder(iteration, network, routed.loads).build(most_bars);
}

}  // namespace podfit::detail::report
