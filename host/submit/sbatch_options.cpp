#include "submit/sbatch_options.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>
#include <vector>

#include "core/text.hpp"

namespace podfit::detail::submit {
namespace {

constexpr std::pair<std::string_view, std::string_view> kClashes[] = {
    {"nodelist", "podfit chooses the nodes"},
    {"nodefile", "podfit chooses the nodes"},
    {"hold", "podfit decides when the job may start"},
    {"begin", "podfit decides when the job may start"},
    {"array", "podfit places one job"},
    {"clusters", "podfit reads only this cluster"},
    {"wait", "pass --follow to podfit instead"}};

/// Such as "4G".
std::int64_t megabytes_in(std::string_view text) {
  const std::int64_t number =
      parse_whole_number(scan::take_while(text, scan::is_digit)).value_or(0);
  if (text == "T") return number << 20;
  return text == "G" ? number << 10 : number;
}

/// Such as "gpu:8", without the prefix that sbatch gives each.
std::vector<std::string_view> gres_entries(std::string_view list) {
  std::vector<std::string_view> entries = scan::split(list, ',');
  for (std::string_view& entry : entries) {
    if (!scan::take(entry, "gres/")) scan::take(entry, "gres:");
  }
  return entries;
}

std::int64_t share_of(std::int64_t total, const Shape& shape) {
  return (total + shape.nodes - 1) / shape.nodes;
}

}  // namespace

SbatchOptions::SbatchOptions(const Finished& trial, std::string resource)
    : resource_(std::move(resource)) {
  int lists = 0;
  bool is_in_list = false;
  for (std::string_view rest = trial.err; !rest.empty();) {
    std::string_view line = scan::take_line(rest);
    if (!scan::take(line, "sbatch: ")) continue;
    if (line == "defined options" || line == "end of defined options") {
      is_in_list = line.starts_with("defined");
      lists += is_in_list ? 1 : 0;
    } else if (is_in_list) {
      const std::string_view name = trimmed(scan::take_item(line, ':'));
      values_.emplace(name, trimmed(line));
    }
  }
  if (lists == 0) throw InputError(trial.complaint());
  if (lists > 1) throw InputError("a heterogeneous job clashes with submit: podfit places one job");
}

void SbatchOptions::refuse_clashes(bool follows) const {
  const auto refuse = [](std::string_view name, std::string_view cause) {
    throw InputError(fmt::format(
        "sbatch's --{} clashes with submit: {}; look among the options, the #SBATCH lines and the "
        "SBATCH_ variables",
        name, cause));
  };
  for (const auto& [name, cause] : kClashes) {
    if (has(name)) refuse(name, cause);
  }
  if (!follows && text("requeue") == "requeue")
    refuse("requeue", "without --follow, the job would wait for its failed node");
}

std::string SbatchOptions::text(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::optional<int> SbatchOptions::count(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::int64_t number = parse_whole_number(text(name)).value_or(0);
  if (number < 1 || number > std::numeric_limits<int>::max()) {
    throw InputError(fmt::format("sbatch's --{} must be one positive number for submit, not {}",
                                 name, quote(text(name))));
  }
  return static_cast<int>(number);
}

std::optional<SbatchOptions::DeviceRequest> SbatchOptions::device_request() const {
  const auto read = [](std::string_view option, std::string_view value) {
    const std::size_t colon = value.rfind(':');
    const auto count = parse_whole_number(value.substr(colon + 1));
    if (count) value = value.substr(0, colon == std::string_view::npos ? 0 : colon);
    return DeviceRequest{option, std::string(value), count.value_or(1)};
  };
  const std::string name = resource_.substr(0, resource_.find(':'));
  const std::string list = text("gres");
  for (std::string_view entry : gres_entries(list)) {
    if (scan::take_item(entry, ':') == name) return read("gres", entry);
  }
  for (const std::string_view option : {"gpus-per-node", "gpus", "gpus-per-task"}) {
    if (name == "gpu" && has(option)) return read(option, text(option));
  }
  return std::nullopt;
}

bool SbatchOptions::allows_nodes(int nodes) const {
  if (count("nodes").value_or(nodes) != nodes) return false;
  const std::optional<int> total = count("ntasks");
  const std::optional<int> each = count("ntasks-per-node");
  if (!total) return true;
  return each ? (*total - 1) / *each + 1 == nodes : *total >= nodes;
}

std::string SbatchOptions::typed_resource() const {
  const auto request = device_request();
  if (!request || request->type.empty()) return resource_;
  return fmt::format("{}:{}", resource_.substr(0, resource_.find(':')), request->type);
}

std::int64_t SbatchOptions::tasks(const Shape& shape) const {
  if (const auto each = count("ntasks-per-node")) return *each;
  const auto total = count("ntasks");
  return total ? share_of(*total, shape) : shape.ranks;
}

std::int64_t SbatchOptions::devices(const Shape& shape) const {
  const auto request = device_request();
  if (!request) return shape.ranks;
  if (request->option == "gpus") return request->count / shape.nodes;
  return request->option == "gpus-per-task" ? request->count * tasks(shape) : request->count;
}

std::int64_t SbatchOptions::cpus(const Shape& shape) const {
  return std::max({tasks(shape) * count("cpus-per-task").value_or(1),
                   devices(shape) * count("cpus-per-gpu").value_or(0),
                   parse_whole_number(text("mincpus")).value_or(0)});
}

std::int64_t SbatchOptions::megabytes(const Shape& shape) const {
  return std::max({megabytes_in(text("mem")), megabytes_in(text("mem-per-cpu")) * cpus(shape),
                   megabytes_in(text("mem-per-gpu")) * devices(shape)});
}

Words SbatchOptions::completion(const Shape& shape) const {
  Words words = {fmt::format("--nodes={}", shape.nodes)};
  const int ranks = shape.nodes * shape.ranks;
  if (!has("ntasks-per-node") && !has("ntasks-per-gpu") && count("ntasks").value_or(ranks) == ranks)
    words.push_back(fmt::format("--ntasks-per-node={}", shape.ranks));
  if (!device_request()) {
    std::string list = fmt::format("--gres={}:{}", resource_, shape.ranks);
    const std::string others = text("gres");
    for (const std::string_view entry : gres_entries(others)) {
      if (!entry.empty() && entry != "none") list += fmt::format(",{}", entry);
    }
    words.push_back(std::move(list));
  }
  if (shape.segment) words.push_back(fmt::format("--segment={}", *shape.segment));
  return words;
}

}  // namespace podfit::detail::submit
