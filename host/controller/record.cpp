#include "controller/record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/digest.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::controller {
namespace {

constexpr std::size_t kAnnotationBytes = 256 << 10;

std::string stamp_of(const JobObject& job, const std::vector<std::string>& nodes) {
  return digest(fmt::format("{} {} {} {} {}", job.meta.uid, job.generation, job.job.value_or(""),
                            job.options.value_or(""), fmt::join(nodes, " ")));
}

std::vector<std::string> nodes_under(const formats::JsonValue& placement) {
  std::vector<std::string> nodes;
  for (const formats::JsonValue& node : placement.at("nodes").elements()) {
    if (node.string().empty() || node.string().size() > limits::kNameBytes) node.fail("is no name");
    nodes.push_back(node.string());
  }
  return nodes;
}

}  // namespace

std::vector<std::string> nodes_in(std::string_view placement) {
  return nodes_under(formats::JsonDocument(placement, kPlacementAnnotation).root());
}

Record read_record(const JobObject& job) {
  if (!job.placement) return {};
  try {
    const formats::JsonDocument document(*job.placement, kPlacementAnnotation);
    Record record{.nodes = nodes_under(document.root())};
    if (std::ssize(record.nodes) != job.completions) return {};
    if (const auto own = document.root().find("controller")) {
      record.is_current = own->at("stamp").string() == stamp_of(job, record.nodes);
      record.is_stale = !record.is_current;
      record.is_repair = own->at("repair").boolean();
      record.pods = own->at("pods").string();
    }
    return record;
  } catch (const InputError&) {
    return {};
  }
}

std::optional<std::string> write_record(const JobObject& job, std::string_view placement,
                                        std::string_view pods, bool is_repair) {
  nlohmann::json whole = nlohmann::json::parse(placement);
  whole.erase("devices");  // The kubelet chooses them.
  whole["controller"] = {
      {"stamp", stamp_of(job, nodes_in(placement))}, {"pods", pods}, {"repair", is_repair}};
  nlohmann::json brief;
  for (const char* key : {"nodes", "ranks_per_node", "cost", "controller"}) brief[key] = whole[key];
  for (const nlohmann::json* form : {&whole, &brief}) {
    std::string text = form->dump();
    if (job.other_annotation_bytes + text.size() <= kAnnotationBytes) return text;
  }
  return std::nullopt;
}

}  // namespace podfit::detail::controller
