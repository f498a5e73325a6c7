#include "capi/boundary.hpp"
#include "capi/handles.hpp"
#include "formats/in_memory.hpp"
#include "formats/job_values.hpp"

namespace podfit::detail::capi {

#pragma GCC visibility push(default)
extern "C" {

podfit_status podfit_job_read(const char* path, podfit_job** job) {
  return hand_out(job, [&] {
    return new podfit_job{
        SharedJob(read_job_spec(std::filesystem::path(required_text(path, "path"))))};
  });
}

podfit_status podfit_job_parse(const char* json, podfit_job** job) {
  return hand_out(job, [&] {
    const formats::JsonDocument document(required_text(json, "json"), "job",
                                         formats::JsonNumbers::kPython);
    return new podfit_job{SharedJob(formats::read_job_spec(document.root()))};
  });
}

podfit_status podfit_job_read_framework(const char* framework, const char* path,
                                        const char* const* flags, podfit_job** job) {
  return hand_out(job, [&] {
    const auto which =
        formats::read_flag<Framework>({.name = "framework"}, required_text(framework, "framework"));
    JobFlags given;
    for (; flags != nullptr && flags[0] != nullptr; flags += 2) {
      given.insert_or_assign(flags[0], std::string(required_text(flags[1], "a flag's value")));
    }
    return new podfit_job{SharedJob(read_framework_job(which, required_text(path, "path"), given))};
  });
}

void podfit_job_free(podfit_job* job) {
  delete job;
}

podfit_status podfit_job_layout(const podfit_job* job, podfit_layout* layout) {
  return guarded([&] {
    const JobSpec& spec = required(job, "job").shared.spec();
    podfit_layout& out = required(layout, "layout");
    if (const auto* model = std::get_if<ModelJob>(&spec.job)) {
      const Parallel& sizes = model->parallel;
      out = {model->ranks, sizes.tp,          sizes.cp,           sizes.pp,
             sizes.ep,     sizes.expert_tp(), sizes.order.c_str()};
    } else {
      out = {.ranks = std::get<Job>(spec.job).ranks};
    }
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace podfit::detail::capi
