#include "cli/command.hpp"
#include "podfit/error.hpp"

namespace podfit {

Command bench_command() {
  return {
      .name = "bench", .summary = "Not in this build", .run = [](const Arguments&, const Console&) {
        throw Error("bench is not in this build");
      }};
}

}  // namespace podfit
