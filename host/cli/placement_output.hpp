#pragma once

#include <filesystem>
#include <optional>

#include "cli/output.hpp"
#include "podfit/launch.hpp"
#include "podfit/survey.hpp"

namespace podfit::detail::cli {

[[nodiscard]] OptionGroup placement_output_options();

/// Where a launch goes and in what form.
class LaunchOutput {
 public:
  /// Nothing unless `--format` names a form of launch.
  [[nodiscard]] static std::optional<LaunchOutput> if_chosen(const Arguments& arguments);

  /// What the launch will ask of its nodes, if it says.
  [[nodiscard]] std::optional<HostNeeds> needs() const;

  /// Whether the form may refuse a node whose ranks are not consecutive.
  [[nodiscard]] bool needs_order() const;

  /// Null for a job without roles. Throws InputError unless `--role` suits the job.
  [[nodiscard]] const RoleRanks* chosen_role(const JobSpec& job) const;

  /// The form alone goes to standard output. Warnings and a summary go to standard error.
  void deliver(const report::Evaluated& evaluated, const Survey& survey,
               const Console& console) const;

 private:
  LaunchOutput(LaunchForm form, const Arguments& arguments);

  LaunchForm form_;
  LaunchOptions options_;
  std::optional<std::filesystem::path> file_;
  std::optional<std::string> role_;
  std::optional<int> replica_;
};

/// `Output` for a result that holds a placement, which can also be written as a launch.
template <typename Result>
class PlacementOutput {
 public:
  explicit PlacementOutput(const Arguments& arguments)
      : launch_(LaunchOutput::if_chosen(arguments)),
        output_(launch_ ? std::nullopt : std::optional(Output<Result>(arguments))) {}

  [[nodiscard]] bool needs_order() const { return launch_ && launch_->needs_order(); }
  [[nodiscard]] bool is_launch() const { return launch_.has_value(); }
  [[nodiscard]] std::optional<HostNeeds> needs() const {
    return launch_ ? launch_->needs() : std::nullopt;
  }

  /// So that no long search comes to nothing.
  void check_role(const JobSpec& job) const {
    if (launch_) static_cast<void>(launch_->chosen_role(job));
  }

  void deliver(const Result& result, const report::Evaluated& evaluated, const Survey& survey,
               const Console& console) const {
    if (launch_) launch_->deliver(evaluated, survey, console);
    if (output_) output_->deliver(result, console.out);
  }

 private:
  std::optional<LaunchOutput> launch_;
  std::optional<Output<Result>> output_;
};

}  // namespace podfit::detail::cli
