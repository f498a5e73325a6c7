#include "workloads/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>

#include "formats/job_keys.hpp"

namespace podfit::detail::workloads {

std::string signature_of(ModelJob job) {
  std::string signature;
  formats::for_each_job_key(
      job, [&]<typename Member>(const formats::JobKey&, const Member& member) {
        if constexpr (std::is_same_v<Member, Model>) {
          const ParameterCount parameters = count_parameters(member);
          signature += fmt::format("{} {} {};", member.name, parameters.total(), parameters.active);
        } else if constexpr (std::is_enum_v<Member>) {
          signature += fmt::format("{};", name_of(member));
        } else if constexpr (std::is_same_v<Member, std::optional<int>>) {
          signature += fmt::format("{};", job.parallel.expert_tp());
        } else {
          signature += fmt::format("{};", member);
        }
      });
  return signature;
}

}  // namespace podfit::detail::workloads
