#include "cli/command.hpp"
#include "podfit/error.hpp"

namespace podfit {

Command generate_command() {
  return {.name = "generate",
          .summary = "Not in this build",
          .run = [](const Arguments&, const Console&) {
            throw Error("generate is not in this build");
          }};
}

}  // namespace podfit
