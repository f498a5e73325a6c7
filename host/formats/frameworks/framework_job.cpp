#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "core/text.hpp"
#include "core/with_context.hpp"
#include "formats/frameworks/readers.hpp"
#include "formats/job_keys.hpp"
#include "formats/job_values.hpp"
#include "formats/text_file.hpp"
#include "podfit/error.hpp"
#include "podfit/files.hpp"

namespace podfit::detail::formats {

void JobOverrides::apply(ModelJob& job) const {
  for_each_job_key(job, [&]<typename Member>(const JobKey& key, Member& member) {
    if constexpr (!std::is_same_v<Member, Model>) {
      if (const auto flag = flags.find(key.name); flag != flags.end()) {
        member = read_flag<Member>(key, flag->second);
      }
    }
  });
}

int data_parallel_size(const ModelJob& job) {
  if (job.ranks == 0) throw InputError("does not say how many ranks the job has; pass --ranks");
  const Parallel& sizes = job.parallel;
  return std::max(job.ranks / sizes.tp / sizes.cp / sizes.pp, 1);  // `validate` names a remainder.
}

}  // namespace podfit::detail::formats

namespace podfit {

JobSpec read_framework_job(Framework framework, const std::filesystem::path& path,
                           const JobFlags& flags) {
  using namespace detail;
  using namespace detail::formats;
  constexpr std::int64_t kMostBytes = 1 << 20;

  check_job_flags(flags);
  JobOverrides overrides{.flags = flags};
  ModelJob job;
  overrides.apply(job);  // so that a wrong flag is not blamed on the file
  if (const auto flag = flags.find(kModelKey.name); flag != flags.end()) {
    overrides.model = with_context("--model", [&] { return find_model(flag->second, {}); });
  }

  const std::string text = read_text(path, kMostBytes);
  const std::string name = printable(path.string());
  const auto read = framework == Framework::kMegatron ? read_megatron_job : read_torchtitan_job;
  job = with_context(name, [&] { return read(text, overrides); });
  overrides.apply(job);
  std::string source = name + (flags.empty() ? "" : " with its flags");
  with_context(source, [&] { validate(job); });
  return {.job = std::move(job), .source = std::move(source)};
}

}  // namespace podfit
