#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "submit/process.hpp"

namespace podfit::detail::submit {

/// What a job asks Slurm for.
struct Shape {
  int nodes = 0;
  int ranks = 0;  ///< on each node
  std::optional<int> segment;

  bool operator==(const Shape&) const = default;
};

/// The user's options as `sbatch --verbose` lists them. So it is sbatch that expands abbreviations
/// and weighs the command line, `SBATCH_` variables and `#SBATCH` lines.
class SbatchOptions {
 public:
  /// `resource` is the GRES that counts devices, such as `gpu`. Throws InputError if sbatch refused
  /// the options before it listed them.
  SbatchOptions(const Finished& trial, std::string resource);

  /// Throws InputError for an option that would undo podfit's work.
  void refuse_clashes(bool follows) const;

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  /// Empty if it was not given.
  [[nodiscard]] std::string text(std::string_view name) const;
  /// Throws InputError unless it is one positive number.
  [[nodiscard]] std::optional<int> count(std::string_view name) const;

  /// Whether neither `--nodes` nor the counts of tasks mean another number.
  [[nodiscard]] bool allows_nodes(int nodes) const;

  /// With the type that the user asks for, as in `gpu:h100`.
  [[nodiscard]] std::string typed_resource() const;

  // What the job takes of each node.

  [[nodiscard]] std::int64_t devices(const Shape& shape) const;
  [[nodiscard]] std::int64_t cpus(const Shape& shape) const;
  /// 0 if the options do not say.
  [[nodiscard]] std::int64_t megabytes(const Shape& shape) const;

  /// The options that ask for the shape, where the user's do not.
  [[nodiscard]] Words completion(const Shape& shape) const;

 private:
  /// Such as `--gpus-per-task=h100:1`.
  struct DeviceRequest {
    std::string_view option;
    std::string type;
    std::int64_t count = 0;
  };

  [[nodiscard]] std::optional<DeviceRequest> device_request() const;
  [[nodiscard]] std::int64_t tasks(const Shape& shape) const;

  std::map<std::string, std::string, std::less<>> values_;
  std::string resource_;
};

}  // namespace podfit::detail::submit
