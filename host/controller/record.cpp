#include "controller/record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/digest.hpp"
#include "core/text.hpp"
#include "podfit/limits.hpp"
#include "requests/json_options.hpp"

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

/// Null if the placement lacks it, or is no JSON.
nlohmann::json part_of(std::string_view placement, const char* key) {
  nlohmann::json whole = nlohmann::json::parse(placement, nullptr, false);
  return whole.contains(key) ? std::move(whole[key]) : nlohmann::json();
}

}  // namespace

std::vector<std::string> nodes_in(std::string_view placement) {
  return nodes_under(formats::JsonDocument(placement, kPlacementAnnotation).root());
}

std::string figures_in(std::string_view placement) {
  std::string text;
  if (const nlohmann::json pods = part_of(placement, "pods_used"); pods.is_number_integer())
    text += ", in " + counted(pods.get<std::int64_t>(), "Pod");
  if (const nlohmann::json cost = part_of(placement, "cost"); cost.is_number())
    text += ", at a cost of " + cost.dump();
  return text;
}

std::string dropped_pins_in(std::string_view placement) {
  std::string text;
  for (const nlohmann::json& warning : part_of(placement, "warnings")) {
    const auto* words = warning.get_ptr<const std::string*>();
    if (words != nullptr && words->find(" is dropped") != std::string::npos)
      text += "; " + requests::in_keys(*words);
  }
  return text;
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
