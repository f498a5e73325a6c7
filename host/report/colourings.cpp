#include "report/colourings.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <variant>

#include "core/kinds.hpp"
#include "core/text.hpp"
#include "model/layout.hpp"

namespace podfit::detail::report {
namespace {

constexpr int kMostColourings = 8;

Colouring listed_colouring(const Kind& kind, int ranks, int ranks_per_node) {
  const int tasks = (ranks + ranks_per_node - 1) / ranks_per_node;
  Colouring colouring{.by_task = std::vector<int>(tasks, -1)};
  std::vector<int> lowest_rank(tasks, ranks);
  for (const Traffic* entry : kind.entries) {
    const auto* listed = std::get_if<ListedGroups>(&entry->shape);
    if (listed == nullptr) continue;
    for (const std::vector<int>& group : listed->groups) {
      for (int position = 0; position < std::ssize(group); ++position) {
        const int task = group[position] / ranks_per_node;
        if (group[position] >= lowest_rank[task]) continue;
        lowest_rank[task] = group[position];
        colouring.by_task[task] = position;
      }
    }
  }
  colouring.size = std::ranges::max(colouring.by_task) + 1;
  return colouring;
}

/// Its size is below 2 if every task would get the same colour.
Colouring kind_colouring(const Kind& kind, int ranks, int ranks_per_node) {
  for (const Traffic* entry : kind.entries) {
    const auto* mesh = std::get_if<MeshGroups>(&entry->shape);
    if (mesh != nullptr && mesh->size * mesh->stride > ranks_per_node) {
      return {.size = mesh->size, .stride = mesh->stride};
    }
  }
  const bool lists_groups = std::ranges::any_of(kind.entries, [](const Traffic* entry) {
    return std::holds_alternative<ListedGroups>(entry->shape);
  });
  return lists_groups ? listed_colouring(kind, ranks, ranks_per_node) : Colouring{};
}

Colouring role_colouring(const Job& job, int ranks_per_node) {
  Colouring colouring{.size = static_cast<int>(job.roles.size())};
  std::string names;
  for (int number = 0; const RoleRanks& role : job.roles) {
    colouring.by_task.resize((role.first_rank + role.ranks) / ranks_per_node, number);
    names += (number == 0 ? "" : ", ") + std::to_string(number) + ' ' + printable(role.name);
    ++number;
  }
  colouring.name = "Role (" + names + ')';
  return colouring;
}

}  // namespace

std::vector<Colouring> model_colourings(const ModelJob& job) {
  // A whole copy of an MoE model takes all the ranks of an expert group.
  const model::RankGrid grid =
      job.model.is_moe() ? model::expert_grid(job) : model::dense_grid(job);
  std::vector<Colouring> colourings;
  for (const auto& [name, axis] : {std::pair{"Pipeline stage", grid.pp}, {"Replica", grid.dp}}) {
    if (axis.size > 1) colourings.push_back({name, axis.size, axis.stride});
  }
  return colourings;
}

std::vector<Colouring> stated_colourings(const Job& job, int ranks_per_node) {
  std::vector<Colouring> colourings;
  for (const Kind& kind : kinds_of(job)) {
    Colouring colouring = kind_colouring(kind, job.ranks, ranks_per_node);
    if (colouring.size < 2) continue;
    colouring.name = printable(kind.name) + " position";
    colourings.push_back(std::move(colouring));
    if (colourings.size() == kMostColourings) break;
  }
  std::ranges::stable_sort(colourings, std::greater{}, &Colouring::stride);
  if (job.roles.size() > 1)
    colourings.insert(colourings.begin(), role_colouring(job, ranks_per_node));
  return colourings;
}

}  // namespace podfit::detail::report
