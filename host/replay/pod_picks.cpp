#include "replay/pod_picks.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "kernels/portable.hpp"

namespace podfit {
namespace {

/// How many domains of a tier are looked at for each reason: tight, roomy, or with roomy Pods.
constexpr int kDomainsPerReason = 2;
/// How many of a fabric's roomiest Pods may lead to a domain.
constexpr int kLeadingPods = 8;
/// How many siblings are compared by their burden, from each end of the order of tightness.
constexpr int kSiblingsCompared = 8;

Tightness::const_iterator first_with(const Tightness& order, int slots) {
  return order.lower_bound({slots, false, 0});
}

/// The first Pod by name that holds a task of `devices`, as its place in the order of names.
std::optional<int> first_named(const Vacancies::FabricIndex& fabric, int devices) {
  std::optional<int> first;
  for (const std::set<int>& pods : std::span(fabric.by_name).subspan(devices)) {
    if (!pods.empty() && (!first || *pods.begin() < *first)) first = *pods.begin();
  }
  return first;
}

/// A Pod of the fabric with a gap of `devices` or more, which must exist.
int pod_with_gap(const Vacancies::FabricIndex& fabric, int devices) {
  while (fabric.with_gap[devices].empty()) ++devices;
  return fabric.with_gap[devices].rbegin()->id;
}

void add_roomiest(const Tightness& order, int slots, std::set<int>& pods) {
  for (auto pod = order.rbegin(); pod != order.rend() && slots > 0; ++pod) {
    pods.insert(pod->id);
    slots -= pod->slots;
  }
}

std::set<int> promising_domains(const Vacancies& vacancies, int fabric, int tier, int tasks) {
  const Tightness& order = vacancies.fabrics()[fabric].domains[tier];
  const std::ranges::subrange fitting(first_with(order, tasks), order.end());
  std::set<int> domains;
  const auto leaders = vacancies.pods_in(vacancies.tiers(), fabric) | std::views::reverse;
  for (const Vacancy& pod : leaders | std::views::take(kLeadingPods)) {
    const int domain = vacancies.cluster().domain(pod.id, tier);
    if (vacancies.slots_in(tier, domain) >= tasks) domains.insert(domain);
    if (domains.size() == kDomainsPerReason) break;
  }
  for (const Vacancy& tight : fitting | std::views::take(kDomainsPerReason))
    domains.insert(tight.id);
  for (const Vacancy& roomy : fitting | std::views::reverse | std::views::take(kDomainsPerReason)) {
    domains.insert(roomy.id);
  }
  return domains;
}

std::vector<Offer> offers_of(const Vacancies& vacancies, const std::set<int>& pods,
                             int most_slots) {
  std::vector<Offer> offers;
  offers.reserve(pods.size());
  for (const int pod : pods)
    offers.push_back({pod, std::min(vacancies.supply(pod).slots(), most_slots)});
  return offers;
}

}  // namespace

std::optional<int> tightest_pod(const Vacancies& vacancies, int devices) {
  const int task_size = vacancies.task_size();
  const int whole_tasks = devices / task_size;
  std::optional<std::tuple<int, Vacancy, int>> best;
  const auto consider = [&](const Tightness& order, int slots, int gap) {
    const auto found = first_with(order, slots);
    if (found == order.end()) return;
    const std::tuple rank(whole_tasks == 0 ? gap : 0, *found, gap);
    if (!best || rank < *best) best = rank;
  };
  for (int fabric = 0; fabric < std::ssize(vacancies.fabrics()); ++fabric) {
    consider(vacancies.pods_in(vacancies.tiers(), fabric), divide_up(devices, task_size),
             task_size);
    for (int gap = devices % task_size; gap > 0 && gap < task_size; ++gap) {
      consider(vacancies.fabrics()[fabric].with_gap[gap], whole_tasks, gap);
    }
  }
  return best ? std::optional(std::get<Vacancy>(*best).id) : std::nullopt;
}

TaskPods first_fit_pods(const Vacancies& vacancies, int devices) {
  const int task_size = vacancies.task_size();
  const auto start_in = [&](const Vacancies::FabricIndex& fabric) {
    const bool fits = fabric.supply.largest_job() >= devices;
    return std::pair(!fits, first_named(fabric, std::min(devices, task_size)));
  };
  const Vacancies::FabricIndex& fabric =
      *std::ranges::min_element(vacancies.fabrics(), {}, start_in);
  if (devices <= task_size) return {vacancies.pod_named(start_in(fabric).second.value())};

  const int tasks = divide_up(devices, task_size);
  TaskPods pods;
  for (const int place : fabric.by_name[task_size]) {
    const int pod = vacancies.pod_named(place);
    const Supply& supply = vacancies.supply(pod);
    const auto placed = static_cast<int>(pods.size());
    const bool holds_rest = supply.largest_job() >= devices - placed * task_size;
    pods.insert(pods.end(), holds_rest ? tasks - placed : supply.slots(), pod);
    if (holds_rest) return pods;
  }
  pods.push_back(pod_with_gap(fabric, devices % task_size));
  return pods;
}

std::vector<Offer> shortlist(const Vacancies& vacancies, int devices) {
  const int tasks = divide_up(devices, vacancies.task_size());
  std::set<int> pods;
  std::optional<int> needs_gap;  // a fabric that is one slot short
  for (int fabric = 0; fabric < std::ssize(vacancies.fabrics()); ++fabric) {
    if (vacancies.fabrics()[fabric].supply.largest_job() < devices) continue;
    needs_gap = fabric;
    for (int tier = 1; tier <= vacancies.tiers(); ++tier) {
      for (const int domain : promising_domains(vacancies, fabric, tier, tasks)) {
        // Twice the need leaves room to keep blocks whole.
        add_roomiest(vacancies.pods_in(tier, domain), 2 * tasks, pods);
      }
    }
  }
  if (!pods.empty()) return offers_of(vacancies, pods, tasks);

  const int short_task = devices % vacancies.task_size();
  const int gap_pod = pod_with_gap(vacancies.fabrics()[needs_gap.value()], short_task);
  pods.insert(gap_pod);
  add_roomiest(vacancies.pods_in(vacancies.tiers(), *needs_gap), tasks, pods);
  std::vector<Offer> offers = offers_of(vacancies, pods, tasks);
  std::ranges::find(offers, gap_pod, &Offer::pod)->gap = short_task;
  return offers;
}

std::vector<Offer> spares_near(const Vacancies& vacancies, const TaskPods& pods, int tasks) {
  const std::set<int> own(pods.begin(), pods.end());
  std::set<int> spares = own;
  for (const int pod : own) {
    for (int tier = 1; tier <= vacancies.tiers(); ++tier) {
      add_roomiest(vacancies.pods_in(tier, vacancies.cluster().domain(pod, tier)), tasks, spares);
    }
  }
  return offers_of(vacancies, spares, tasks);
}

TaskPods relodged(const Vacancies& vacancies, TaskPods pods,
                  const std::function<std::int64_t(int)>& burden) {
  std::vector<Offer> loads = offers_for(pods);
  // A short task in a gap is tied to its Pod. The job then takes every slot of its fabric anyway.
  const auto uses_gap = [&](const Offer& load) {
    return load.slots > vacancies.supply(load.pod).slots();
  };
  if (std::ranges::any_of(loads, uses_gap)) return pods;

  // The largest load goes first, so whatever it takes, the others still fit.
  std::ranges::stable_sort(loads, std::greater{}, &Offer::slots);
  std::map<int, int> target;
  std::set<int> taken;
  for (const Offer& load : loads) {
    const Tightness& siblings = vacancies.pods_in(1, vacancies.cluster().domain(load.pod, 1));
    auto open = std::ranges::subrange(first_with(siblings, load.slots), siblings.end()) |
                std::views::transform(&Vacancy::id) |
                std::views::filter([&](int pod) { return !taken.contains(pod); });
    int best = open.front();
    const auto compare = [&](auto&& others) {
      for (const int pod : others | std::views::take(kSiblingsCompared)) {
        if (burden(pod) < burden(best)) best = pod;
      }
    };
    if (burden) {
      compare(open);
      compare(open | std::views::reverse);
    }
    taken.insert(target[load.pod] = best);
  }
  for (int& pod : pods) pod = target[pod];
  return pods;
}

}  // namespace podfit
