#include "formats/job_writer.hpp"
#include "podfit/generate.hpp"
#include "podfit/survey.hpp"
#include "workloads/generate/folder.hpp"

namespace podfit {

void write_case(const GeneratedCase& generated, const std::filesystem::path& folder) {
  detail::workloads::write_generated_files(
      folder,
      {{"cluster.json", to_native_file(generated.cluster)},
       {"job.json", generated.job_file.empty() ? detail::formats::job_file_text(generated.job)
                                               : generated.job_file}});
}

}  // namespace podfit
