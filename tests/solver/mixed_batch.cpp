#include "solver/mixed_batch.hpp"

#include <gtest/gtest.h>

#include <string>

#include "core/random.hpp"
#include "podfit/error.hpp"
#include "podfit/evaluate.hpp"
#include "support/random_problem.hpp"
#include "support/random_rules.hpp"

namespace podfit {
namespace {

using namespace detail::core;

Answer alone(Solver& solver, const PlaceRequest& request) {
  return solver.place(*request.cluster, *request.job, request.options);
}

Answer alone(Solver& solver, const SolveRequest& request) {
  return solver.solve(*request.problem, request.options);
}

Answer alone(Solver& solver, const RepairRequest& request) {
  return solver.repair(*request.cluster, *request.job, *request.breakdown, request.options);
}

Answer alone(Solver& solver, const TimedRequest& request) {
  return place_balanced(solver, *request.cluster, *request.job, request.model, request.options);
}

Answer alone_on_cpu(const Request& request) {
  Solver solver(1);
  const auto run = [&](auto copy) {
    copy.options.backend = Backend::kCpu;
    return alone(solver, copy);
  };
  try {
    return std::visit(run, request);
  } catch (const Error&) {
    return std::current_exception();
  }
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return caught.what();
  }
}

/// Returns the back end that it finished on.
template <typename Result>
Backend expect_same(const Result& result, const Answer& answer) {
  const auto& expected = answer.get<Result>();
  if constexpr (std::is_same_v<Result, SolveResult>) {
    EXPECT_EQ(result.assignment, expected.assignment);
  } else {
    EXPECT_EQ(result.placement, expected.placement);
  }
  EXPECT_EQ(result.cost, expected.cost);
  EXPECT_EQ(result.report.rounds, expected.report.rounds);
  EXPECT_EQ(result.report.iterations, expected.report.iterations);
  return result.report.backend;
}

Backend expect_same(const std::exception_ptr& error, const Answer& expected) {
  EXPECT_EQ(message_of(error),
            expected.has_failed() ? message_of(std::get<std::exception_ptr>(expected)) : "");
  return Backend::kAuto;
}

}  // namespace

MixedBatch::MixedBatch(int count, Backend backend) {
  for (int number = 0; number < count; ++number) {
    requests_.push_back(
        draw(number,
             {.effort = Effort::kFast, .backend = backend, .seed = static_cast<unsigned>(number)}));
  }
}

Request MixedBatch::draw(int number, SearchOptions options) {
  if (number % kSorts >= 12) return draw_general(number, options);
  Case& problem = cases_.emplace_back(random_case(number, {30, 7}));
  switch (number % kSorts) {
    case 5:
      options.effort = Effort::kNormal;
      options.rounds = 6;
      break;
    case 6:
      options.effort = Effort::kMax;
      options.rounds = 3;
      options.starts = 13;
      break;
    case 7:
      options.rules = add_random_rules(problem, number);
      break;
    case 8: {
      Breakdown& breakdown = breakdowns_.emplace_back();
      breakdown.placement =
          Solver(1).place(problem.cluster, problem.job, {.policy = Policy::kFirstFit}).placement;
      breakdown.failed = {problem.cluster.node(breakdown.placement.nodes.front()).name};
      breakdown.max_moves = 3;
      return RepairRequest{&problem.cluster, &problem.job, &breakdown, options};
    }
    case 9:
      options.policy = Policy::kTwoStage;
      break;
    case 10:
      options.policy = Policy::kBestFit;
      break;
    case 11:
      options.starts = -1;
      break;
    default:
      if (number % 2 == 0) break;
      return TimedRequest{{&problem.cluster, &problem.job, options}, {{.scale_out_rate = 0.01}}};
  }
  return PlaceRequest{&problem.cluster, &problem.job, options};
}

Request MixedBatch::draw_general(int number, SearchOptions options) {
  options.rounds = 2;
  options.starts = 2;
  const ProblemRecipe recipe{.items = 5 + number % 7,
                             .places = 3 + number % 3,
                             .spare = 1,
                             .largest = number % 4 < 2 ? 9 : Cost{1} << 24,
                             .has_symmetric_flows = number % 2 == 0};
  return SolveRequest{&problems_.emplace_back(random_problem(number, recipe)), options};
}

int MixedBatch::expect_as_alone(std::span<const Answer> answers, Backend backend) const {
  EXPECT_EQ(answers.size(), requests_.size());
  int finished = 0;
  for (std::size_t number = 0; number < answers.size(); ++number) {
    SCOPED_TRACE(number);
    const Answer expected = alone_on_cpu(requests_[number]);
    const auto compare = [&]<typename Result>(const Result& result) {
      if constexpr (std::is_same_v<Result, TimedResult>) {
        return expect_same(result.placed, expected.get<TimedResult>().placed);
      } else {
        return expect_same(result, expected);
      }
    };
    if (std::visit(compare, answers[number]) == backend) ++finished;
  }
  return finished;
}

void expect_scores_as_evaluated(Solver& solver, Backend backend, int count) {
  for (const int seed : {0, 3}) {
    auto [cluster, job] = random_case(seed, {70, 9});
    Placement shuffled = solver.place(cluster, job, {.policy = Policy::kBestFit}).placement;
    std::vector<Placement> placements = {{}, shuffled};
    placements[1].nodes.front().pod = -1;
    job.ranks_per_node = 0;  // so that a placement may choose
    Placement by_rank{.ranks_per_node = 1};
    for (int rank = 0; rank < job.ranks; ++rank) {
      by_rank.nodes.push_back(shuffled.nodes[rank / shuffled.ranks_per_node]);
    }
    placements.push_back(by_rank);
    Random random(seed);
    const int whole_tasks = static_cast<int>(shuffled.nodes.size()) - 1;
    while (std::ssize(placements) < count) {
      std::swap(shuffled.nodes.front(), shuffled.nodes[random.below(whole_tasks)]);
      placements.push_back(shuffled);
    }

    const std::vector<Score> scores = solver.score(cluster, job, placements, backend);
    ASSERT_EQ(scores.size(), placements.size());
    for (int one = 0; one < count; ++one) {
      SCOPED_TRACE(one);
      if (one < 2) {
        ASSERT_TRUE(scores[one].error);
        EXPECT_THROW(std::rethrow_exception(scores[one].error), InputError);
      } else {
        ASSERT_FALSE(scores[one].error) << message_of(scores[one].error);
        EXPECT_EQ(scores[one].cost, evaluate(cluster, job, placements[one]).traffic.cost);
      }
    }
  }
}

}  // namespace podfit
