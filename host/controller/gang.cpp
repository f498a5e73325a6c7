#include "controller/gang.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "core/digest.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"

namespace podfit::detail::controller {
namespace {

std::string fault_of(const JobObject& job) {
  if (!job.is_indexed) return "the Job's completionMode must be Indexed";
  if (job.completions < 1 || job.completions != job.parallelism) {
    return fmt::format("completions is {} and parallelism {}, but both must equal the job's tasks",
                       job.completions, job.parallelism);
  }
  if (!job.pod_template.unsupported.empty())
    return "podfit cannot place pods with " + job.pod_template.unsupported;
  return "";
}

void mark_finished(std::vector<Member>& members, std::string_view indexes) {
  while (!indexes.empty()) {
    std::string_view range = scan::take_item(indexes, ',');
    const std::int64_t first = parse_whole_number(scan::take_item(range, '-')).value_or(-1);
    const std::int64_t last =
        std::min<std::int64_t>(parse_whole_number(range).value_or(first), std::ssize(members) - 1);
    for (std::int64_t index = first; index >= 0 && index <= last; ++index)
      members[index].is_finished = true;
  }
}

void seat_pods(Gang& gang, std::span<const PodObject* const> pods) {
  for (const PodObject* pod : pods) {
    if (pod->index < 0 || pod->index >= std::ssize(gang.members)) continue;
    Member& member = gang.members[pod->index];
    member.is_finished |= pod->has_succeeded;
    // Of two pods with one index, Kubernetes deletes the one that has come less far.
    if (!pod->has_ended && !pod->meta.is_leaving && (member.pod == nullptr || member.is_gated()))
      member.pod = pod;
  }
}

Gang gang_of(const JobObject& job, std::span<const PodObject* const> pods) {
  Gang gang{.job = &job, .fault = fault_of(job)};
  if (!gang.fault.empty() || job.is_suspended) return gang;
  gang.record = read_record(job);
  gang.members.resize(job.completions);
  mark_finished(gang.members, job.finished_indexes);
  seat_pods(gang, pods);
  std::vector<Seconds> births;
  for (std::size_t index = 0; index < gang.members.size(); ++index) {
    Member& member = gang.members[index];
    if (!gang.record.nodes.empty()) member.node = gang.record.nodes[index];
    if (member.is_finished) member.pod = nullptr;
    if (member.pod == nullptr) continue;
    gang.pods += member.pod->meta.uid;
    gang.priority = member.pod->priority;
    if (member.is_gated()) {
      gang.needs.add(member.pod->spec);
      births.push_back(member.pod->meta.created);
    } else {
      member.node = member.pod->destination();
    }
  }
  gang.pods = digest(gang.pods);
  if (births.empty()) {
    gang.needs.add(job.pod_template);
  } else {
    gang.waiting_since = std::ranges::min(births);
  }
  return gang;
}

}  // namespace

bool Gang::has_begun() const {
  return !std::ranges::all_of(members, &Member::is_open);
}

bool Gang::has_gated_pods() const {
  return std::ranges::any_of(members, &Member::is_gated);
}

std::vector<std::string> Gang::nodes() const {
  return transformed(members, [](const Member& member) { return member.node; });
}

std::vector<Gang> gangs_of(const Snapshot& snapshot) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const PodObject*>> pods;
  for (const auto& [uid, pod] : snapshot.pods) {
    if (!pod->job_uid.empty()) pods[{pod->meta.space, pod->job_uid}].push_back(pod.get());
  }
  std::vector<Gang> gangs;
  for (const auto& [uid, job] : snapshot.jobs) {
    if (job->pod_template.is_gated() && !job->has_ended && !job->meta.is_leaving)
      gangs.push_back(gang_of(*job, pods[{job->meta.space, uid}]));
  }
  std::ranges::sort(gangs, {}, [](const Gang& gang) {
    const Metadata& meta = gang.job->meta;
    return std::tuple(!gang.holds_nodes(), -gang.priority, meta.created,
                      std::string_view(meta.name), std::string_view(meta.space));
  });
  return gangs;
}

}  // namespace podfit::detail::controller
