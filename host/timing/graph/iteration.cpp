#include "timing/graph/iteration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/kinds.hpp"
#include "core/text.hpp"
#include "podfit/error.hpp"
#include "timing/figures.hpp"
#include "timing/graph/model_iteration.hpp"

namespace podfit::detail::timing {
namespace {

/// The work of sharing links grows with the square of the transfers that run at once. In a job
/// without steps, a kind with more entries than this is sent as one.
constexpr std::size_t kMostEntriesAtOnce = 512;

struct ShapeOf {
  Entry::Shape operator()(const MeshGroups& mesh) const { return mesh; }
  Entry::Shape operator()(const auto& listed) const { return &listed; }
};

void add_kinds_in_turn(Iteration& iteration, const std::vector<Kind>& kinds) {
  std::vector<int> before;
  for (int kind = 0; kind < std::ssize(kinds); ++kind) {
    const bool is_one = kinds[kind].entries.size() > kMostEntriesAtOnce;
    const double exposed = 1 - iteration.kinds[kind].overlap;
    std::vector<int> steps;
    for (const Traffic* traffic : kinds[kind].entries) {
      if (steps.empty() || !is_one) {
        const auto entry = static_cast<int>(iteration.entries.size());
        iteration.entries.push_back({.kind = kind});
        steps.push_back(iteration.graph.add(
            {.activity = Activity::kTransfer, .entry = entry, .share = exposed}, before));
      }
      iteration.entries.back().shapes.push_back(std::visit(ShapeOf(), traffic->shape));
    }
    before = steps.size() == 1 ? steps : std::vector{iteration.graph.add({}, steps)};
  }
}

void add_stated_steps(Iteration& iteration, const Job& job, const std::vector<Kind>& kinds) {
  iteration.entries.resize(job.traffic.size());
  for (int kind = 0; kind < std::ssize(kinds); ++kind) {
    for (const Traffic* traffic : kinds[kind].entries) {
      iteration.entries[traffic - job.traffic.data()] = {
          .kind = kind, .shapes = {std::visit(ShapeOf(), traffic->shape)}};
    }
  }
  std::vector<double> parts(job.traffic.size());
  for (const Step& step : job.steps) {
    if (step.send) parts[*step.send] += static_cast<double>(step.parts);
  }
  iteration.graph.reserve(job.steps.size());
  for (const Step& step : job.steps) {
    iteration.graph.add(
        step.send ? GraphStep{.activity = Activity::kTransfer,
                              .entry = *step.send,
                              .share = static_cast<double>(step.parts) / parts[*step.send]}
                  : GraphStep{.compute = step.seconds},
        step.after);
  }
}

Iteration with_kinds(const Job& job, const std::vector<Kind>& kinds, const JobSchedule& schedule) {
  Iteration iteration;
  iteration.ranks = {.run = job.ranks, .count = job.ranks};
  for (const Kind& kind : kinds) {
    iteration.kinds.push_back(
        {std::string(kind.name), stated_overlap(schedule, kind.name).value_or(0)});
  }
  return iteration;
}

/// A stated job with the bytes that take time on this hardware. Null if those are its own.
std::unique_ptr<const Job> as_timed(const Job& job, const Hardware& hardware) {
  const auto differs = [&](const Traffic& entry) {
    return entry.timed_bytes || (hardware.aggregation && entry.reduction != Reduction::kNone);
  };
  if (std::ranges::none_of(job.traffic, differs)) return nullptr;
  auto timed = std::make_unique<Job>(hardware.aggregation ? aggregated(job) : job);
  for (Traffic& entry : timed->traffic) {
    if (!entry.timed_bytes) continue;
    if (auto* mesh = std::get_if<MeshGroups>(&entry.shape)) mesh->bytes = *entry.timed_bytes;
    if (auto* listed = std::get_if<ListedGroups>(&entry.shape)) listed->bytes = *entry.timed_bytes;
  }
  return timed;
}

Iteration in_stated_steps(const Job& job, const JobSchedule& schedule) {
  const std::vector<Kind> kinds = kinds_of(job);
  Iteration iteration = with_kinds(job, kinds, schedule);
  add_stated_steps(iteration, job, kinds);
  iteration.graph.finish();
  return iteration;
}

void check_fits(const TimeModel& model, const Job& job) {
  if (!job.steps.empty() && !model.schedule.overlap.empty()) {
    throw InputError("--overlap has no meaning for a job that states its steps");
  }
  if (const auto& trained = model.schedule.model; trained && trained->ranks != job.ranks) {
    throw InputError(fmt::format("the schedule is for {}, but the job has {}",
                                 counted(trained->ranks, "rank"), with_commas(job.ranks)));
  }
}

}  // namespace

void check_figures(const TimeModel& model) {
  validate(model.hardware);
  validate(model.schedule.accelerator);
  for (const auto& [kind, share] : model.schedule.overlap) {
    require_figure("the overlap of " + quote(kind), share, 0, 1);
  }
}

std::optional<double> stated_overlap(const JobSchedule& schedule, std::string_view kind) {
  auto share = schedule.overlap.find(std::string(kind));
  if (share == schedule.overlap.end()) share = schedule.overlap.find("*");
  return share == schedule.overlap.end() ? std::nullopt : std::optional(share->second);
}

Iteration kinds_in_turn(const Job& job, const JobSchedule& schedule) {
  const std::vector<Kind> kinds = kinds_of(job);
  Iteration iteration = with_kinds(job, kinds, schedule);
  add_kinds_in_turn(iteration, kinds);
  iteration.graph.finish();
  return iteration;
}

Iteration iteration_of(const Job& job, int ranks_per_task, const TimeModel& model) {
  check_figures(model);
  check_fits(model, job);
  if (model.schedule.model) {
    Iteration iteration = with_kinds(job, kinds_of(job), model.schedule);
    add_model(iteration, job.ranks_per_node > 0 ? job.ranks_per_node : ranks_per_task, model,
              Length::kShortened);
    return iteration;
  }
  std::unique_ptr<const Job> own = as_timed(job, model.hardware);
  const Job& timed = own ? *own : job;
  Iteration iteration = job.steps.empty() ? kinds_in_turn(timed, model.schedule)
                                          : in_stated_steps(timed, model.schedule);
  iteration.own_job = std::move(own);
  return iteration;
}

}  // namespace podfit::detail::timing
