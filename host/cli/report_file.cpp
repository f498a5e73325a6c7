#include "cli/report_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <variant>

#include "core/text.hpp"
#include "formats/file_ledger.hpp"
#include "podfit/bound.hpp"
#include "podfit/error.hpp"
#include "podfit/report.hpp"

namespace podfit::detail::cli {
namespace {

/// Such a file was most likely meant for another option.
bool holds_other_than_a_page(const std::filesystem::path& file) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent) || file.extension() == ".html") return false;
  char first = '<';
  std::ifstream(file) >> first;
  return first != '<';
}

/// A sound placement may have nothing to be compared with: Best-Fit can fail under rules or after
/// a repair, and a job can be too dense to search.
template <typename Compute>
std::optional<Cost> cost_if_any(const Compute& compute) {
  try {
    return compute();
  } catch (const NoFitError&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::filesystem::path> report_path(const Arguments& arguments) {
  const std::optional<std::string> file = arguments.text("report");
  if (!file) return std::nullopt;
  if (file->empty() || *file == "-") {
    throw InputError("--report needs the name of a file, such as report.html");
  }
  formats::claim_output(*file, "--report");
  if (holds_other_than_a_page(*file)) {
    throw InputError(fmt::format("--report would overwrite {}, which is not HTML", quote(*file)));
  }
  return file;
}

OptionGroup report_options() {
  return {"Report", {{"report", "FILE", "Also draw the placement, as one HTML file"}}};
}

void ReportFile::write(const report::Evaluated& evaluated, const Call& call,
                       std::span<const CircuitSlot> slots) const {
  if (!file_) return;
  const Cluster& cluster = evaluated.cluster;
  const Job& job = call.jobs.front().settled->job;
  const SearchOptions best_fit{
      .policy = Policy::kBestFit, .backend = Backend::kCpu, .rules = call.options.search.rules};
  ReportDetails details{
      .best_fit_cost = cost_if_any([&] { return Solver(1).place(cluster, job, best_fit).cost; }),
      .lower_bound = cost_if_any([&] { return lower_bound(cluster, job); })};
  if (const auto* model = std::get_if<ModelJob>(&evaluated.job.job)) details.model = *model;
  if (evaluated.time) details.time_model = evaluated.time->model;
  details.slots.assign(slots.begin(), slots.end());
  write_file(*file_, html_report(cluster, job, evaluated.placement, details));
}

}  // namespace podfit::detail::cli
