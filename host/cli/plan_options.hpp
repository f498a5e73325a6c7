#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "podfit/call.hpp"
#include "podfit/files.hpp"
#include "podfit/layouts.hpp"

// The options that only `plan` has.
namespace podfit::detail::cli {

[[nodiscard]] OptionGroup open_job_options();
[[nodiscard]] OptionGroup accelerator_options();
[[nodiscard]] OptionGroup layout_search_options();

/// A job whose layout is still open.
struct OpenJob {
  LayoutSpace space;
  std::string model;  ///< as a job file in any folder would name it
  std::vector<Assumption> assumed;
};

[[nodiscard]] OpenJob read_open_job(const Arguments& arguments, const Console& console,
                                    int node_size);
[[nodiscard]] LayoutOptions read_layout_options(const Arguments& arguments,
                                                const CallOptions& call);

}  // namespace podfit::detail::cli
