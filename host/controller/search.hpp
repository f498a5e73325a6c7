#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "controller/objects.hpp"
#include "controller/room.hpp"
#include "podfit/call.hpp"
#include "podfit/survey.hpp"

// From a Job's annotations to a whole request, and its answer.
namespace podfit::detail::controller {

/// A task of a job that is being repaired.
struct Seat {
  std::string node;  ///< it may be empty, or no longer in the cluster
  bool stays = false;
};

struct Question {
  std::string job;
  std::string options;
  int tasks = 0;
  int devices_per_pod = 0;
  Slots slots;              ///< besides the room of the seats that stay
  std::vector<Seat> seats;  ///< none for a new placement
  bool is_trial = false;    ///< any placement will do
  bool has_begun = false;   ///< its rules may then name nodes that have left the cluster
};

struct Verdict {
  enum class Kind : std::uint8_t { kPlaced, kNoFit, kInvalid, kTooCostly };

  Kind kind = Kind::kNoFit;
  std::string text;  ///< the placement's JSON, or the cause
};

struct SearchSettings {
  CallOptions defaults;  ///< for what a Job's options leave out
  int threads = 0;
  double seconds = 2;  ///< after which the best placement so far is taken
};

/// It opens no file. Its time and memory are bounded only under `isolated`.
[[nodiscard]] Verdict answer(const Survey& survey, const Question& question,
                             const SearchSettings& settings);

}  // namespace podfit::detail::controller
