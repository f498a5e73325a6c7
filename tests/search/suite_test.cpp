// The quality of the default effort, on the reference suite.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "podfit/files.hpp"
#include "podfit/solver.hpp"
#include "support/files.hpp"

namespace podfit {
namespace {

std::vector<std::string> next_row(std::istream& table) {
  std::string line;
  std::getline(table, line);
  std::istringstream fields(line);
  std::vector<std::string> row;
  for (std::string field; std::getline(fields, field, ',');) row.push_back(field);
  return row;
}

/// For each case, the cost that each known method reaches.
std::map<std::string, std::map<std::string, Cost>> reference_costs() {
  std::ifstream table(shared_path("suite/reference.csv"));
  const std::vector<std::string> columns = next_row(table);
  std::map<std::string, std::map<std::string, Cost>> costs;
  for (auto row = next_row(table); !row.empty(); row = next_row(table)) {
    for (std::size_t column = 1; column < row.size(); ++column) {
      costs[row.front()][columns.at(column)] = std::stoll(row[column]);
    }
  }
  return costs;
}

TEST(Suite, SearchIsNearTheBestKnownAndNeverAboveAPeerOrAnotherPolicy) {
  PODFIT_SKIP_WITHOUT_SHARED();
  const auto references = reference_costs();
  ASSERT_EQ(references.size(), 22);
  Solver solver;
  double sum_of_logs = 0;
  for (const auto& [name, known] : references) {
    SCOPED_TRACE(name);
    const std::filesystem::path folder = shared_path("suite") / name;
    const Cluster cluster = read_cluster(folder / "cluster.json");
    const Job job = read_job(folder / "job.json", cluster);
    const Cost cost = solver.place(cluster, job).cost;
    sum_of_logs += std::log(static_cast<double>(cost) / known.at("best_known"));
    EXPECT_LE(cost, std::min({known.at("metis"), known.at("scotch"), known.at("mtkahypar")}));
    for (const Policy policy : {Policy::kTwoStage, Policy::kBestFit, Policy::kFirstFit}) {
      EXPECT_LE(cost, solver.place(cluster, job, {.policy = policy}).cost)
          << "policy " << static_cast<int>(policy);
    }
  }
  EXPECT_LE(std::exp(sum_of_logs / references.size()), 1.03);
}

}  // namespace
}  // namespace podfit
