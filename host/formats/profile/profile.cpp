#include "podfit/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/saturating.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/file_ledger.hpp"
#include "formats/job_values.hpp"
#include "formats/profile/compact.hpp"

namespace podfit::detail::formats::profile {
namespace {

RankTraffic read_rank(const std::filesystem::path& file) {
  FileLedger::note_input(file);
  return with_context(printable(file.string()), [&] { return traffic_of(read_kineto(file)); });
}

std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz")))
      files.push_back(entry.path());
  }
  if (files.empty()) {
    throw InputError(fmt::format(
        "{}: {}", printable(folder.string()),
        error ? "cannot be read: " + error.message() : "has no trace named *.json or *.json.gz"));
  }
  std::ranges::sort(files);
  return files;
}

/// Joins the ranks of a run, and refuses any that are not of it.
class RunTraffic {
 public:
  void add(const std::string& file, const RankTraffic& own) {
    if (file_of_.empty()) {
      ranks_ = own.ranks;
      steps_ = own.steps;
    } else if (own.ranks != ranks_) {
      refuse_mix(file, file_of_.begin()->second,
                 fmt::format("its world_size is {}, not {}", own.ranks, ranks_));
    }
    if (const auto [other, is_new] = file_of_.try_emplace(own.rank, file); !is_new) {
      throw InputError(fmt::format("{}: is a second trace of rank {}, after {}; keep one of each",
                                   file, own.rank, other->second));
    }
    if (own.steps != steps_) {
      const auto other = std::ranges::find_if(
          file_of_, [&](const auto& entry) { return entry.first != own.rank; });
      refuse_mix(file, other->second, "it has other profiler steps");
    }
    for (const auto& [channel, sent] : own.channels) {
      const auto position = std::ranges::find(channel.members, own.rank) - channel.members.begin();
      Flows& flows = flows_[channel];
      for (const auto& [to, bytes] : sent.to)
        flows.push_back({static_cast<int>(position), to, bytes});
      if (sent.even_bytes > 0) even_bytes_[channel][own.rank] = sent.even_bytes;
    }
  }

  [[nodiscard]] Job job(const std::string& folder) const {
    if (std::ssize(file_of_) < ranks_) {
      int missing = 0;
      while (file_of_.contains(missing)) ++missing;
      throw InputError(fmt::format(
          "{}: has traces of {} of the {}, and none of rank {}; profile every rank, or name one "
          "file to stand for all",
          folder, file_of_.size(), counted(ranks_, "rank"), missing));
    }
    for (const auto& [channel, by_rank] : even_bytes_) {
      const auto& [first, bytes] = *by_rank.begin();
      for (const int member : channel.members) {
        if (by_rank.contains(member) && by_rank.at(member) == bytes) continue;
        refuse_mix(
            file_of_.at(member), file_of_.at(first),
            fmt::format("they differ on the collectives of their {} group", quote(channel.kind)));
      }
    }
    return {.ranks = ranks_, .traffic = compact_traffic(flows_, ranks_)};
  }

 private:
  [[noreturn]] static void refuse_mix(std::string_view file, std::string_view other,
                                      std::string_view cause) {
    throw InputError(fmt::format("{}: is not of the same run as {}: {}", file, other, cause));
  }

  int ranks_ = 0;
  std::vector<std::string> steps_;
  std::map<int, std::string> file_of_;
  std::map<Channel, Flows> flows_;
  std::map<Channel, std::map<int, Bytes>> even_bytes_;
};

Job job_of_folder(const std::filesystem::path& folder, std::set<std::string>& warnings) {
  RunTraffic run;
  for (const std::filesystem::path& file : traces_in(folder)) {
    RankTraffic own = read_rank(file);
    run.add(printable(file.string()), own);
    warnings.merge(own.warnings);
  }
  return run.job(printable(folder.string()));
}

/// The job in which every rank does as this one. A pipeline's stages do not.
Job job_of_file(const std::filesystem::path& file, std::set<std::string>& warnings) {
  RankTraffic own = read_rank(file);
  Job job{.ranks = own.ranks};
  for (const auto& [channel, sent] : own.channels) {
    const int size = static_cast<int>(channel.members.size());
    if (size == 1) continue;
    const auto stride = axis_stride(channel.members, own.ranks);
    if (!stride || channel.route == Route::kSend) {
      throw InputError(fmt::format(
          "{}: cannot stand for the other ranks, as its {} group {}; name a folder with a trace of "
          "each",
          printable(file.string()), quote(channel.kind),
          stride ? "has sends" : "is no axis of a mesh"));
    }
    Bytes total = 0;
    for (const auto& [to, bytes] : sent.to) total = saturating_add(total, bytes);
    job.traffic.push_back(
        {channel.kind, channel.route == Route::kRing
                           ? MeshGroups{Pattern::kRing, size, *stride, total}
                           : MeshGroups{Pattern::kAllToAll, size, *stride, total / (size - 1)}});
  }
  warnings.merge(own.warnings);
  warnings.insert(fmt::format(
      "every rank is taken to send as rank {} does, and all-to-alls to be even", own.rank));
  return job;
}

int ranks_per_node_in(const JobFlags& flags) {
  int ranks = 0;
  for (const auto& [name, text] : flags) {
    if (name != kRanksPerNodeKey.name) {
      throw InputError(
          fmt::format("a profile states the traffic, so --{} has no meaning", flag_name(name)));
    }
    ranks = read_flag<int>(kRanksPerNodeKey, text);
  }
  return ranks;
}

}  // namespace
}  // namespace podfit::detail::formats::profile

podfit::ProfiledJob podfit::read_profile(const std::filesystem::path& path, const JobFlags& flags) {
  namespace profile = detail::formats::profile;
  const int ranks_per_node = profile::ranks_per_node_in(flags);
  const std::string name = detail::printable(path.string());
  std::set<std::string> warnings;
  std::error_code absent;
  Job job = std::filesystem::is_directory(path, absent) ? profile::job_of_folder(path, warnings)
                                                        : profile::job_of_file(path, warnings);
  job.ranks_per_node = ranks_per_node;
  detail::with_context(name, [&] { validate(job); });
  ProfiledJob profiled{.spec = {.job = std::move(job), .source = name}};
  for (const std::string& warning : warnings)
    profiled.warnings.push_back(fmt::format("{}: {}", name, warning));
  return profiled;
}
