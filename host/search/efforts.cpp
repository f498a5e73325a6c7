#include "search/efforts.hpp"

#include <array>

namespace podfit {
namespace {

constexpr WindowSizes kSmall = {.least_pods = 4, .most_pods = 8, .crossing = 2};
constexpr WindowSizes kMixed = {.least_pods = 4, .most_pods = 16, .crossing = 2};
constexpr WindowSizes kLarge = {.least_pods = 16, .most_pods = 16, .crossing = 8};

constexpr Pass kFast = {
    .tilings = 16,
    .partition_tries = 1,
    .margin = 5,
    .most_walks = 1,
    .blocks = {2, 512, {.sizes = kSmall, .window_starts = 2, .tilings = 2, .patience = 2}},
    .splits = {1, 0, {.sizes = kLarge, .patience = 4}},
    .exhaustive_steps = 1 << 12,
};

constexpr Pass kNormal = {
    .tilings = 32,
    .partition_tries = 4,
    .margin = 5,
    .most_walks = 8,
    .blocks = {16, 1024, {.sizes = kMixed, .window_starts = 2, .tilings = 2, .patience = 2}},
    .splits = {4, 1024, {.sizes = kLarge, .window_starts = 2, .patience = 8}},
    .tasks = {1, 0, {.sizes = kSmall, .patience = 1}},
    .exhaustive_steps = 1 << 16,
};

constexpr Pass kBest = {
    .tilings = 128,
    .partition_tries = 32,
    .margin = 15,
    .most_walks = 16,
    .blocks = {200,
               2048,
               {.sizes = kMixed, .window_starts = 3, .tilings = 2, .patience = 4, .tolerance = 16}},
    .splits = {20, 0, {.sizes = kLarge, .window_starts = 2, .patience = 16}},
    .tasks = {20, 1024, {.sizes = kMixed, .patience = 8}},
    .exhaustive_steps = 1 << 20,
};

constexpr Pass kMax = {
    .tilings = 256,
    .partition_tries = 64,
    .margin = 25,
    .most_walks = 64,
    .blocks = {200, 16384, {kMixed, 16, 4096, 4, 16, 16}},
    .splits = {20, 16384, {kLarge, 16, 4096, 1, 32, 0}},
    .tasks = {20, 16384, {kMixed, 8, 4096, 1, 16, 0}},
    .exhaustive_steps = 1 << 20,
};

}  // namespace

Pass pass_of(Effort effort) {
  return std::array{kFast, kNormal, kBest, kMax}[static_cast<std::size_t>(effort)];
}

}  // namespace podfit
