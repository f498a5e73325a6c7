#include <fmt/format.h>

#include <array>

#include "core/text.hpp"
#include "formats/clusters/inventories/rank_table.hpp"
#include "formats/csv.hpp"
#include "formats/launch/writers.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::formats {

std::string renumbered_rank_table(const RankMap& map, const RankTable* table) {
  if (table == nullptr) {
    throw InputError(
        "a rank table needs the devices' addresses, so the cluster must be an Ascend rank table");
  }
  std::vector<RankTable::Seat> seats;
  seats.reserve(map.ranks);
  for (const RankRun& run : map.runs) {
    const UsedNode& used = map.node_of(run);
    if (used.devices.empty()) {
      throw InputError(fmt::format(
          "a rank table cannot express this placement: it names each device, and which are free "
          "on node {} is not known; exclude that node",
          quote(used.name())));
    }
    for (int offset = 0; offset < run.count; ++offset) {
      seats.push_back({used.name(), used.devices[run.first_local + offset]});
    }
  }
  return table->renumbered(seats);
}

namespace {

constexpr std::string_view kRankColumns = "rank,node,pod,local_rank,device";

std::string rank_rows(const RankMap& map, const auto&... more_cells) {
  std::string text;
  for (const RankRun& run : map.runs) {
    const UsedNode& used = map.node_of(run);
    for (int offset = 0; offset < run.count; ++offset) {
      const int local = run.first_local + offset;
      text += csv_line(std::array{std::to_string(run.first + offset), used.node->name,
                                  used.pod->name, std::to_string(local),
                                  used.devices.empty() ? "" : std::to_string(used.devices[local]),
                                  more_cells...});
    }
  }
  return text;
}

}  // namespace

std::string rank_map_csv(const RankMap& map) {
  return fmt::format("{}\n{}", kRankColumns, rank_rows(map));
}

std::string replicas_csv(const std::vector<RankMap>& replicas) {
  std::string text = fmt::format("{},replica\n", kRankColumns);
  for (std::size_t number = 0; number < replicas.size(); ++number) {
    text += rank_rows(replicas[number], std::to_string(number));
  }
  return text;
}

}  // namespace podfit::detail::formats
