#pragma once

#include <optional>
#include <string_view>

#include "formats/frameworks/settings.hpp"
#include "podfit/files.hpp"
#include "podfit/model.hpp"

// Errors here leave the file's name to the caller.
namespace podfit::detail::formats {

/// What the user says beside a framework's file.
struct JobOverrides {
  const JobFlags& flags;
  std::optional<Model> model;

  /// Of every key but the model. A reader calls this before it derives one size from others.
  void apply(ModelJob& job) const;
};

/// What is left of the ranks beside tp, cp and pp. Throws InputError if nothing gave the ranks.
[[nodiscard]] int data_parallel_size(const ModelJob& job);

[[nodiscard]] ModelJob read_megatron_job(std::string_view text, const JobOverrides& overrides);
[[nodiscard]] ModelJob read_torchtitan_job(std::string_view text, const JobOverrides& overrides);

/// With the vocabulary padded for `tp`.
[[nodiscard]] Model read_megatron_model(Settings& arguments, int tp);

/// Throws for a stated size that a model from elsewhere does not have.
void check_megatron_sizes(Settings& arguments, const Model& model);

/// Sets `vpp` and `layers_per_chunk` of a job that has its model and `pp`.
void read_megatron_pipeline(Settings& arguments, ModelJob& job);

/// Throws for any that was not read, unless it is known to change no traffic.
void refuse_other_megatron_arguments(Settings& arguments, bool has_other_model);

}  // namespace podfit::detail::formats
