#include "cli/command.hpp"
#include "podfit/error.hpp"

namespace podfit {

Command solve_command() {
  return {
      .name = "solve", .summary = "Not in this build", .run = [](const Arguments&, const Console&) {
        throw Error("solve is not in this build");
      }};
}

}  // namespace podfit
