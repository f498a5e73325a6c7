#include "serve/metrics.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <optional>

namespace podfit::detail::serve {
namespace {

std::string metric_heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
}

std::string lone_metric(std::string_view name, std::string_view type, std::string_view help,
                        std::int64_t value) {
  return metric_heading(name, type, help) + fmt::format("{} {}\n", name, value);
}

std::optional<std::int64_t> resident_bytes() {
  std::int64_t all_pages = 0;
  std::int64_t resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> all_pages >> resident_pages)) return std::nullopt;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

void ServiceMetrics::count_answer(const std::string& route, int status, double seconds) {
  Route& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.count;
  counts.seconds += seconds;
  for (std::size_t bucket = 0; bucket < kBucketSeconds.size(); ++bucket) {
    if (seconds <= kBucketSeconds[bucket]) ++counts.within[bucket];
  }
}

void ServiceMetrics::count_batch(std::int64_t searches) {
  ++batches_;
  batched_searches_ += searches;
}

std::string ServiceMetrics::text(const ServiceLoad& load) const {
  std::string text = metric_heading("podfit_requests_total", "counter",
                                    "Requests by their answer; 499 if the client left first.");
  for (const auto& [route, counts] : routes_) {
    for (const auto& [status, count] : counts.by_status) {
      text += fmt::format("podfit_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", route, status,
                          count);
    }
  }

  text += metric_heading("podfit_request_duration_seconds", "histogram",
                         "From a request's first byte to its answer.");
  for (const auto& entry : routes_) {
    const Route& counts = entry.second;
    const auto add = [&](std::string_view part, std::string_view labels, auto value) {
      text += fmt::format("podfit_request_duration_seconds_{}{{route=\"{}\"{}}} {}\n", part,
                          entry.first, labels, value);
    };
    for (std::size_t bucket = 0; bucket < kBucketSeconds.size(); ++bucket) {
      add("bucket", fmt::format(",le=\"{}\"", kBucketSeconds[bucket]), counts.within[bucket]);
    }
    add("bucket", ",le=\"+Inf\"", counts.count);
    add("sum", "", counts.seconds);
    add("count", "", counts.count);
  }

  text += lone_metric("podfit_unanswered_requests", "gauge", "Requests that wait or run.",
                      load.unanswered);
  text +=
      lone_metric("podfit_long_searches", "gauge", "Long searches that run.", load.long_searches);
  text += lone_metric("podfit_reserved_memory_bytes", "gauge",
                      "What requests hold of --max-memory.", load.reserved_bytes);
  text += lone_metric("podfit_reserved_memory_peak_bytes", "gauge", "The most that they have held.",
                      load.peak_reserved_bytes);
  text += lone_metric("podfit_batches_total", "counter", "Batches of quick searches.", batches_);
  text += lone_metric("podfit_batched_searches_total", "counter", "Searches in those batches.",
                      batched_searches_);
  text += lone_metric("podfit_leases", "gauge", "Live leases.", load.leases);
  text += lone_metric("podfit_lease_conflicts_total", "counter",
                      "Searches made again, since another lease came first.", load.lease_conflicts);
  if (const auto bytes = resident_bytes()) {
    text += lone_metric("process_resident_memory_bytes", "gauge", "Resident memory.", *bytes);
  }
  return text;
}

}  // namespace podfit::detail::serve
