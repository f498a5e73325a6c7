#include "report/stated_job.hpp"

#include <variant>

#include "formats/stated_traffic.hpp"
#include "report/json_text.hpp"

namespace podfit::detail::report {
namespace {

struct ShapeKeys {
  static Json of_groups(const auto& groups) {
    return {{"pattern", formats::kPatternNames[static_cast<std::size_t>(groups.pattern)]},
            {"bytes", groups.bytes}};
  }
  Json operator()(const MeshGroups& mesh) const {
    Json keys = of_groups(mesh);
    keys["size"] = mesh.size;
    keys["stride"] = mesh.stride;
    return keys;
  }
  Json operator()(const ListedGroups& listed) const {
    Json keys = of_groups(listed);
    keys["groups"] = listed.groups;
    return keys;
  }
  Json operator()(const Flows& flows) const {
    Json edges = Json::array();
    for (const auto& [from, to, bytes] : flows) edges.push_back({from, to, bytes});
    return {{"edges", std::move(edges)}};
  }
};

Json step_keys(const Step& step) {
  Json keys = step.send ? Json{{"send", *step.send}} : Json{{"seconds", step.seconds}};
  if (step.send && step.parts > 1) keys["parts"] = step.parts;
  if (!step.after.empty()) keys["after"] = step.after;
  return keys;
}

}  // namespace

std::string job_file_text(const Job& job) {
  Json file = {{"ranks", job.ranks}};
  if (job.ranks_per_node > 0) file["ranks_per_node"] = job.ranks_per_node;
  Json& traffic = file["traffic"] = Json::array();
  for (const Traffic& entry : job.traffic) {
    traffic.push_back({{"name", entry.name}});
    traffic.back().update(std::visit(ShapeKeys(), entry.shape));
  }
  for (const Step& step : job.steps) file["steps"].push_back(step_keys(step));
  return to_text(file);
}

}  // namespace podfit::detail::report
