#include "search/search.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "search/efforts.hpp"
#include "search/pod_choice.hpp"
#include "search/shape.hpp"

namespace podfit {
namespace {

/// A search with no effort of its own goes on until its time or its rounds end.
bool is_endless(const SearchOptions& options) {
  return !options.effort && (options.time_limit || options.rounds);
}

Effort last_effort(const SearchOptions& options) {
  return options.effort.value_or(is_endless(options) ? Effort::kMax : Effort::kNormal);
}

/// What is known of a plan.
struct Prospect {
  const Plan* plan = nullptr;
  std::vector<PodChoice> choices;
  Cost promise = 0;    ///< its best cost so far, or an estimate until it has one
  Cost surcharge = 0;  ///< what splitting its blocks last added to their cost
  int shapes = 0;      ///< drawn so far
};

struct Contender {
  Prospect* prospect = nullptr;
  Walk walk;
  Cost surcharge = 0;

  [[nodiscard]] Cost expected() const { return walk.best().cost + surcharge; }
};

class Search {
 public:
  Search(Outcome fallback, const SearchOptions& options, const Means& means)
      : options_(options),
        means_(means),
        rounds_(means.kernels, means.pool, means.budget),
        best_(std::move(fallback)) {}

  Outcome run(std::span<const Plan> plans) && {
    survey(plans, pass_of(Effort::kFast));
    const int last = static_cast<int>(last_effort(options_));
    for (int effort = 0; !is_over() && (effort <= last || is_endless(options_));
         effort = std::min(effort, last) + 1) {
      run_pass(pass_of(static_cast<Effort>(std::min(effort, last))), effort > 0);
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool is_over() const { return out_of_budget_ || best_.solution.cost == 0; }
  [[nodiscard]] bool is_within(Cost cost, int margin) const {
    return cost - best_.solution.cost <= __int128{best_.solution.cost} * margin / 100;
  }
  std::uint64_t next_seed() { return child_seed(options_.seed, seeds_drawn_++); }

  /// Gives a first shape to each plan whose estimate leaves it a chance.
  void survey(std::span<const Plan> plans, const Pass& pass) {
    prospects_.reserve(plans.size());
    for (const Plan& plan : plans) {
      Prospect& prospect = prospects_.emplace_back(&plan, pod_choices(plan.of_blocks()));
      if (plan.of_blocks().grid) prospect.promise = prospect.choices.front().estimate;
      if (!contenders_.empty() && !is_within(prospect.promise, pass.margin)) continue;
      add_contenders(prospect, 1, pass);
      prospect.promise = kMaxCost;
      contenders_.back().surcharge = expand(contenders_.back()).surcharge;
    }
  }

  [[nodiscard]] ShapeRecipe next_recipe(Prospect& prospect, const Pass& pass) {
    const auto& grid = prospect.plan->of_blocks().grid;
    const int number = prospect.shapes++;
    // Earlier choices are likelier to be right, so they come up more often: 0 1 0 2 0 1 0 3 ...
    const std::size_t choice =
        std::countr_one(static_cast<unsigned>(number)) % prospect.choices.size();
    const bool tiles = grid && (grid->is_plain || number % 3 != 1);
    return {prospect.choices[choice].least_capacity, tiles ? pass.tilings : 0, pass.partition_tries,
            next_seed()};
  }

  void add_contenders(Prospect& prospect, int count, const Pass& pass) {
    const Problem& problem = prospect.plan->of_blocks();
    std::vector<ShapeRecipe> recipes(count);
    for (ShapeRecipe& recipe : recipes) recipe = next_recipe(prospect, pass);
    std::vector<int> shapes(static_cast<std::size_t>(count) * problem.size());
    const auto shape = [&](std::size_t number) { return shapes.begin() + number * problem.size(); };
    means_.pool.for_each(count, [&](int number, int) {
      std::ranges::copy(draw_shape(problem, recipes[number], means_.pool), shape(number));
    });
    std::vector<Cost> costs(count);
    means_.kernels.score(problem.pricing(), shapes, costs);
    for (int number = 0; number < count; ++number) {
      contenders_.push_back({&prospect,
                             Walk(problem, {{shape(number), shape(number + 1)}, costs[number]}),
                             prospect.surcharge});
    }
  }

  /// The walk on tasks that goes on from a walk on blocks, with the plan's new surcharge.
  Contender expand(const Contender& blocks) {
    Prospect& prospect = *blocks.prospect;
    Solution tasks = prospect.plan->expand(blocks.walk.best());
    prospect.surcharge = tasks.cost - blocks.walk.best().cost;
    offer(prospect, tasks);
    return {&prospect, Walk(prospect.plan->of_tasks(), std::move(tasks)), prospect.surcharge};
  }

  void offer(Prospect& prospect, const Solution& tasks) {
    prospect.promise = std::min(prospect.promise, tasks.cost);
    if (tasks.cost < best_.solution.cost) best_ = {&prospect.plan->site(), tasks};
  }

  void run_pass(const Pass& pass, bool draws_shapes) {
    if (draws_shapes) {
      std::vector<Prospect*> open;
      for (Prospect& prospect : prospects_) {
        if (is_within(prospect.promise, pass.margin)) open.push_back(&prospect);
      }
      for (Prospect* prospect : open) {
        const int share = static_cast<int>(open.size());
        const int count =
            std::min(pass.most_walks, pass.blocks.work / prospect->plan->of_blocks().work()) /
            share;
        add_contenders(*prospect, std::max(count, 1), pass);
        if (prospect->shapes == std::max(count, 1))
          contenders_.back().surcharge = expand(contenders_.back()).surcharge;
      }
    }
    race(contenders_, pass.blocks, pass.most_walks);

    const Contender& winner = contenders_.front();
    Prospect& prospect = *winner.prospect;
    Solution tasks = expand(winner).walk.best();
    if (prospect.surcharge != 0) refine(prospect, tasks, pass.splits, pass.most_walks, true);
    if (prospect.plan->has_blocks() || prospect.surcharge != 0)
      refine(prospect, tasks, pass.tasks, pass.most_walks, false);
  }

  void refine(Prospect& prospect, Solution& tasks, const Stage& stage, int most_walks,
              bool split_only) {
    if (stage.rounds == 0) return;
    const Plan& plan = *prospect.plan;
    const Contender first{&prospect,
                          Walk(plan.of_tasks(), tasks, plan.movable_tasks(tasks, split_only))};
    std::vector<Contender> copies(std::clamp(stage.work / plan.of_tasks().work(), 1, most_walks),
                                  first);
    race(copies, stage, most_walks);
    tasks = copies.front().walk.best();
    offer(prospect, tasks);
  }

  /// Runs a stage's rounds, and leaves only the best contender.
  void race(std::vector<Contender>& contenders, const Stage& stage, int most_walks) {
    const auto keep = [&](std::size_t count) {
      std::ranges::stable_sort(contenders, {}, &Contender::expected);
      contenders.erase(contenders.begin() + std::min(count, contenders.size()), contenders.end());
    };
    keep(most_walks);
    std::size_t affordable = 1;
    for (std::int64_t work = contenders.front().walk.problem().work();
         affordable < contenders.size(); ++affordable) {
      work += contenders[affordable].walk.problem().work();
      if (work > stage.work) break;
    }
    keep(affordable);

    const int heats = std::bit_width(affordable - 1) + 1;
    for (int round = 0; round < stage.rounds && !is_over(); ++round) {
      const std::size_t field =
          divide_up<std::size_t>(affordable, std::size_t{1} << (round * heats / stage.rounds));
      if (field < contenders.size()) keep(field);
      std::vector<Walk*> walks;
      walks.reserve(field);
      for (Contender& contender : contenders) walks.push_back(&contender.walk);
      out_of_budget_ = !rounds_.run(walks, recipe_for(stage, round), next_seed());
      if (!out_of_budget_) report(contenders);
    }
    keep(1);
  }

  [[nodiscard]] RoundRecipe recipe_for(const Stage& stage, int round) const {
    RoundRecipe recipe = stage.recipe;
    // The tolerance falls to 0 at four fifths of the rounds.
    recipe.tolerance =
        std::max(0, recipe.tolerance - recipe.tolerance * round * 5 / (4 * stage.rounds));
    if (options_.starts) {
      recipe.window_starts = 1;
      recipe.round_starts = *options_.starts;
    }
    return recipe;
  }

  void report(std::span<const Contender> contenders) const {
    Cost least = best_.solution.cost;
    for (const Contender& contender : contenders) {
      if (contender.surcharge == 0) least = std::min(least, contender.expected());
    }
    means_.budget.report(least);
  }

  const SearchOptions& options_;
  Means means_;
  Rounds rounds_;
  Outcome best_;
  std::vector<Prospect> prospects_;
  std::vector<Contender> contenders_;  // walks on blocks; a pass's winner goes on into the next
  std::uint64_t seeds_drawn_ = 0;
  bool out_of_budget_ = false;
};

}  // namespace

Workload workload_of(std::span<const Plan> plans, const SearchOptions& options) {
  const Graph& graph = *plans.front().of_tasks().graph;
  Workload workload{{graph.size(), graph.edge_ends()}};
  for (const Plan& plan : plans) {
    workload.pods = std::max(workload.pods, plan.site().topology->pods());
    workload.tiers = plan.site().topology->tiers();
  }
  workload.batch = workload.problem;
  for (int effort = 0; effort <= static_cast<int>(last_effort(options)); ++effort) {
    const Pass pass = pass_of(static_cast<Effort>(effort));
    workload.placements = std::max(workload.placements, pass.most_walks);
    for (const Stage& stage : {pass.blocks, pass.splits, pass.tasks}) {
      workload.batch.tasks = std::max<std::int64_t>(workload.batch.tasks, stage.work);
      workload.batch.edge_ends = std::max<std::int64_t>(workload.batch.edge_ends, 5 * stage.work);
      workload.window_starts = std::max(workload.window_starts, stage.recipe.window_starts);
      workload.round_starts =
          std::max(workload.round_starts, options.starts.value_or(stage.recipe.round_starts));
    }
  }
  workload.windows =
      std::min(workload.batch.tasks, std::int64_t{workload.placements} * workload.pods / 2);
  return workload;
}

Outcome search(std::span<const Plan> plans, Outcome fallback, const SearchOptions& options,
               const Means& means) {
  return Search(std::move(fallback), options, means).run(plans);
}

}  // namespace podfit
