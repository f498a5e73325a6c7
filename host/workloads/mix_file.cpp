#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/job_keys.hpp"
#include "formats/native.hpp"
#include "podfit/workloads.hpp"
#include "workloads/stated_keys.hpp"

namespace podfit {
namespace {

void check_entry_keys(const JsonValue& entry) {
  const std::optional<JsonValue> parallel = entry.find("parallel");
  for (const std::string_view size : kDerivedSizes) {
    if (entry.find(size) || (parallel && parallel->find(size))) {
      entry.fail(fmt::format("remove '{}'; {}", size, kDerivedSizesRule));
    }
  }
  std::vector<std::string_view> outer = {"min_devices", "max_devices", "weight", "parallel"};
  std::vector<std::string_view> inner;
  for (const JobKey& key : job_keys()) {
    if (key.name == kRanksKey.name || key.name == kRanksPerNodeKey.name) {
      if (entry.find(key.name)) entry.fail(fmt::format("remove '{}'; {}", key.name, kRanksRule));
      continue;
    }
    (key.in_parallel ? inner : outer).push_back(key.name);
    if (key.in_parallel && entry.find(key.name)) {
      entry.fail(fmt::format("the key '{}' belongs inside 'parallel'", key.name));
    }
  }
  entry.allow_keys(outer);
  if (parallel) parallel->allow_keys(inner);
}

JobMix::Entry read_entry(const JsonValue& value, const std::filesystem::path& folder) {
  check_entry_keys(value);
  JobMix::Entry entry{.keys = read_stated_keys(value, folder)};
  if (const auto least = value.find("min_devices")) {
    entry.min_devices = least->count(1, limits::kRanks);
  }
  if (const auto most = value.find("max_devices")) {
    entry.max_devices = most->count(entry.min_devices, limits::kRanks);
  }
  if (const auto weight = value.find("weight"))
    entry.weight = weight->count(1, JobMix::kMostWeight);
  return entry;
}

}  // namespace

JobMix read_mix(const std::filesystem::path& path) {
  const JsonDocument document(path);
  const JsonValue root = document.root();
  check_version(root);
  root.allow_keys({"version", "entries"});
  JobMix mix{.source = printable(path.string())};
  for (const JsonValue& entry : root.at("entries").elements()) {
    mix.entries.push_back(read_entry(entry, path.parent_path()));
  }
  return mix;
}

}  // namespace podfit
