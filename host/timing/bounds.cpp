#include "timing/bounds.hpp"

#include <limits>
#include <queue>

namespace podfit::detail::timing {
namespace {

/// The busiest links are tried until they have had so many transfers.
constexpr std::size_t kMostOrderedTransfers = 1 << 16;

/// A transfer as one link sees it.
struct LinkTask {
  double head = 0;  ///< its earliest start
  double work = 0;
  double tail = 0;  ///< the least that follows it

  bool operator<(const LinkTask& other) const { return tail < other.tail; }
};

/// Jackson's rule: always serve the longest tail, and pre-empt. No order ends sooner.
double best_order(std::vector<LinkTask>& tasks) {
  std::ranges::stable_sort(tasks, {}, &LinkTask::head);
  std::priority_queue<LinkTask> waiting;
  double latest = 0;
  for (std::size_t next = 0; next < tasks.size();) {
    double now = tasks[next].head;
    waiting.push(tasks[next++]);
    const double until =
        next < tasks.size() ? tasks[next].head : std::numeric_limits<double>::infinity();
    while (!waiting.empty() && now < until) {
      LinkTask task = waiting.top();
      waiting.pop();
      now += task.work;
      if (now <= until) {
        latest = std::max(latest, now + task.tail);
      } else {
        task.work = now - until;
        waiting.push(task);
      }
    }
  }
  return latest;
}

}  // namespace

double least_seconds(const StepGraph& graph, const LinkLoads& loads) {
  const auto length = [&](const GraphStep& step) { return length_alone(step, loads); };
  const std::vector<double> ends = earliest_ends(graph, length);
  std::vector<double> tails(graph.size());
  std::vector<std::vector<int>> steps_of(loads.alone.size());
  double bound = 0;
  for (int step = graph.size() - 1; step >= 0; --step) {
    for (const int earlier : graph.before(step)) {
      tails[earlier] = std::max(tails[earlier], length(graph[step]) + tails[step]);
    }
    if (graph[step].is_transfer()) steps_of[graph[step].entry].push_back(step);
    bound = std::max(bound, ends[step]);
  }
  std::size_t ordered = 0;
  std::vector<LinkTask> tasks;
  for (const LoadedLink& link : loads.links) {
    if (ordered >= kMostOrderedTransfers) break;
    tasks.clear();
    for (const auto& [entry, seconds] : link.loads) {
      for (const int step : steps_of[entry]) {
        tasks.push_back(
            {ends[step] - length(graph[step]), graph[step].share * seconds, tails[step]});
      }
    }
    ordered += tasks.size();
    bound = std::max(bound, best_order(tasks));
  }
  return bound;
}

}  // namespace podfit::detail::timing
