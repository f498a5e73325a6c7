#include "formats/job_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/json_literal.hpp"
#include "formats/native.hpp"
#include "formats/stated_traffic.hpp"

// Written as text, a group or a flow to a line: a JSON tree of a million flows takes ten times the
// memory of its file.
namespace podfit::detail::formats {
namespace {

std::string joined_texts(const auto& items, std::string_view separator, const auto& to_text) {
  std::string text;
  for (const auto& item : items) {
    if (!text.empty()) text += separator;
    text += to_text(item);
  }
  return text;
}

std::string shape_text(const MeshGroups& mesh) {
  return fmt::format(R"("pattern": "{}", "size": {}, "stride": {}, "bytes": {})",
                     kPatternNames[static_cast<int>(mesh.pattern)], mesh.size, mesh.stride,
                     mesh.bytes);
}

std::string shape_text(const ListedGroups& listed) {
  const auto group_text = [](const std::vector<int>& ranks) {
    return fmt::format("\n[{}]", fmt::join(ranks, ","));
  };
  return fmt::format(R"("pattern": "{}", "bytes": {}, "groups": [{}])",
                     kPatternNames[static_cast<int>(listed.pattern)], listed.bytes,
                     joined_texts(listed.groups, ",", group_text));
}

std::string shape_text(const Flows& flows) {
  const auto flow_text = [](const Flow& flow) {
    return fmt::format("\n[{},{},{}]", flow.from, flow.to, flow.bytes);
  };
  return R"("edges": [)" + joined_texts(flows, ",", flow_text) + "]";
}

std::string traffic_text(const Traffic& traffic) {
  return fmt::format(
      R"({{"name": {}, {}{}}})", json_literal(traffic.name),
      traffic.reduction == Reduction::kNone ? "" : R"("reduce": true, )",
      std::visit([](const auto& shape) { return shape_text(shape); }, traffic.shape));
}

std::string step_text(const Step& step) {
  std::string text = step.send ? fmt::format(R"({{"send": {})", *step.send)
                               : fmt::format(R"({{"seconds": {})", step.seconds);
  if (step.send && step.parts > 1) text += fmt::format(R"(, "parts": {})", step.parts);
  if (!step.after.empty()) text += fmt::format(R"(, "after": [{}])", fmt::join(step.after, ", "));
  return text + '}';
}

}  // namespace

std::string job_file_text(const Job& job) {
  std::string text =
      fmt::format("{{\n  \"version\": {},\n  \"ranks\": {}", kFileVersion, job.ranks);
  if (job.ranks_per_node > 0)
    text += fmt::format(",\n  \"ranks_per_node\": {}", job.ranks_per_node);
  const auto add_list = [&](std::string_view key, const auto& items, const auto& to_text) {
    text +=
        fmt::format(",\n  \"{}\": [\n    {}\n  ]", key, joined_texts(items, ",\n    ", to_text));
  };
  add_list("traffic", job.traffic, traffic_text);
  if (!job.steps.empty()) add_list("steps", job.steps, step_text);
  return text + "\n}\n";
}

}  // namespace podfit::detail::formats
