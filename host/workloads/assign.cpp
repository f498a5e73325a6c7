#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <type_traits>
#include <utility>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/job_keys.hpp"
#include "model/layout.hpp"
#include "model/ranges.hpp"
#include "podfit/layouts.hpp"
#include "podfit/workloads.hpp"
#include "workloads/rule.hpp"
#include "workloads/signature.hpp"

namespace podfit {
namespace {

using namespace detail;
using namespace detail::workloads;

std::string layout_in_words(const ModelJob& job) {
  const Parallel& sizes = job.parallel;
  std::string words;
  for (const auto& [axis, size] : {std::pair{"tp", sizes.tp}, {"cp", sizes.cp}, {"pp", sizes.pp}}) {
    if (size > 1) words += fmt::format("{} {} x ", axis, size);
  }
  words += fmt::format("dp {}", model::dense_grid(job).dp.size);
  if (job.model.is_moe() && sizes.ep > 1) words += fmt::format(" with ep {}", sizes.ep);
  return words;
}

/// Makes each kind when a job first draws it, since a large one's groups take memory.
class WorkloadDraws {
 public:
  WorkloadDraws(const Trace& trace, const JobMix& mix, int devices_per_node)
      : trace_(trace), mix_(mix), devices_per_node_(devices_per_node) {
    for (const JobMix::Entry& entry : mix.entries) {
      with_context(name_entry(entry_keys_.size()), [&] {
        model::require_range("weight", entry.weight, 1, JobMix::kMostWeight);
        entry_keys_.emplace_back(entry.keys, std::filesystem::path(mix.source).parent_path());
      });
    }
  }

  [[nodiscard]] int draw(const TraceJob& job, std::uint64_t seed) {
    std::vector<Source>& sources = sources_[{job.layout, job.devices}];
    if (sources.empty()) sources = sources_for(job);
    const std::uint64_t ticket = child_seed(seed, 0) % sources.back().ticket_end;
    Source& source = *std::ranges::upper_bound(sources, ticket, {}, &Source::ticket_end);
    Variant& variant = source.variants[child_seed(seed, 1) % source.variants.size()];
    if (variant.kind < 0) variant.kind = kind_of(variant.job);
    return variant.kind;
  }

  [[nodiscard]] std::vector<Workload> take_kinds() && { return std::move(kinds_); }

 private:
  struct Variant {
    ModelJob job;
    int kind = -1;
  };

  /// A row's layout, an entry of the mix or the rule, for one size.
  struct Source {
    std::uint64_t ticket_end = 0;  ///< its weight and those before it
    std::vector<Variant> variants;
  };

  [[nodiscard]] std::string name_entry(std::size_t index) const {
    return fmt::format("{}: entries[{}]", mix_.source.empty() ? "the mix" : mix_.source, index);
  }

  [[nodiscard]] std::string name_row(const TraceJob& job) const {
    return fmt::format("{}: line {}", trace_.source.empty() ? "the trace" : trace_.source,
                       job.line);
  }

  const StatedKeys& keys_of_row(const TraceJob& job) {
    model::require_range("its layout", job.layout, 0, static_cast<int>(trace_.layouts.size()) - 1);
    const std::filesystem::path folder = std::filesystem::path(trace_.source).parent_path();
    const JobFlags& keys = trace_.layouts[job.layout];
    try {
      return row_keys_.try_emplace(job.layout, keys, folder).first->second;
    } catch (const InputError& error) {
      const auto model = keys.find("model");
      if (model == keys.end() || may_name_model(model->second, folder)) throw;
      throw InputError(
          fmt::format("{} (to ignore the column, give --columns model=)", error.what()));
    }
  }

  /// Every entry that covers the size is checked, so that no error depends on the seed.
  std::vector<Source> sources_for(const TraceJob& job) {
    std::vector<Source> sources;
    const auto add = [&](const StatedKeys& stated, int weight) {
      Source source{.ticket_end = weight + (sources.empty() ? 0 : sources.back().ticket_end)};
      for (ModelJob& variant : jobs_by_rule(stated, job.devices, devices_per_node_)) {
        source.variants.push_back({.job = std::move(variant)});
      }
      sources.push_back(std::move(source));
    };
    if (job.layout >= 0) {
      with_context(name_row(job), [&] { add(keys_of_row(job), 1); });
      return sources;
    }
    for (std::size_t index = 0; index < mix_.entries.size(); ++index) {
      const JobMix::Entry& entry = mix_.entries[index];
      const bool is_too_large = entry.max_devices > 0 && job.devices > entry.max_devices;
      if (job.devices < entry.min_devices || is_too_large) continue;
      with_context(fmt::format("{}: does not suit the job of {} at {}", name_entry(index),
                               counted(job.devices, "device"), name_row(job)),
                   [&] { add(entry_keys_[index], entry.weight); });
    }
    if (sources.empty()) with_context(name_row(job), [&] { add({}, 1); });
    return sources;
  }

  int kind_of(const ModelJob& job) {
    const auto [place, is_new] = by_signature_.try_emplace(signature_of(job), kinds_.size());
    if (is_new) {
      kinds_.push_back({.model = job.model.name,
                        .layout = layout_in_words(job),
                        .job = derive_job(job, job.ranks_per_node),
                        .schedule = derive_schedule(job)});
    }
    return place->second;
  }

  const Trace& trace_;
  const JobMix& mix_;
  int devices_per_node_;
  std::vector<StatedKeys> entry_keys_;
  std::map<int, StatedKeys> row_keys_;
  std::map<std::pair<int, int>, std::vector<Source>> sources_;  // by layout and size
  std::map<std::string, int> by_signature_;
  std::vector<Workload> kinds_;
};

}  // namespace

Workloads assign_workloads(const Trace& trace, const JobMix& mix, int devices_per_node,
                           std::int64_t most_devices, std::uint64_t seed) {
  model::require_range("the devices in a node", devices_per_node, 1, limits::kDevicesPerNode);
  WorkloadDraws draws(trace, mix, devices_per_node);
  std::vector<int> of_job;
  of_job.reserve(trace.jobs.size());
  for (const TraceJob& job : trace.jobs) {
    const bool runs = job.skip == Skip::kNone && job.devices >= 1 && job.devices <= most_devices;
    const std::uint64_t own_seed = child_seed(child_seed(seed, of_job.size()), job.devices);
    of_job.push_back(runs ? draws.draw(job, own_seed) : -1);
  }
  return {.kinds = std::move(draws).take_kinds(), .of_job = std::move(of_job)};
}

}  // namespace podfit
