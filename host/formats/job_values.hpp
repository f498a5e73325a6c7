#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/job_keys.hpp"
#include "formats/json.hpp"
#include "podfit/files.hpp"
#include "podfit/model.hpp"

namespace podfit::detail::formats {

/// A flag's text as the JSON that a file would hold, so that both meet the same checks. Messages
/// name the flag. The items of a list are separated by commas, and its brackets are optional.
[[nodiscard]] JsonDocument flag_as_json(std::string_view key, std::string_view text, bool is_list);

/// Refuses any key of `object` but its `own` and these `keys`, each in its place.
void allow_job_keys(const JsonValue& object, std::vector<std::string_view> own,
                    std::span<const JobKey> keys);

/// Throws InputError for one that is no key of a model job.
void check_job_flags(const JobFlags& flags);

/// The value of any key of a model job but the model.
template <typename Member>
[[nodiscard]] Member read_value(const JsonValue& value, const JobKey& key) {
  if constexpr (std::is_same_v<Member, bool>) {
    return value.boolean();
  } else if constexpr (std::is_same_v<Member, double>) {
    return value.number();
  } else if constexpr (std::is_same_v<Member, std::string>) {
    return value.string();
  } else if constexpr (std::is_enum_v<Member>) {
    return static_cast<Member>(value.one_of(names_of(Member())));
  } else if constexpr (std::is_same_v<Member, std::vector<int>>) {
    Member counts;
    for (const JsonValue& count : value.elements()) counts.push_back(count.count(0, key.most));
    return counts;
  } else {
    return value.count(key.least, key.most);
  }
}

/// The same from a flag's text.
template <typename Member>
[[nodiscard]] Member read_flag(const JobKey& key, std::string_view text) {
  constexpr bool kIsList = std::is_same_v<Member, std::vector<int>>;
  return read_value<Member>(flag_as_json(key.name, text, kIsList).root(), key);
}

/// The values of the keys for which `is_settled(key)` is false.
[[nodiscard]] std::vector<Assumption> list_assumptions(ModelJob job, const auto& is_settled) {
  std::vector<Assumption> assumed;
  for_each_job_key(job, [&]<typename Member>(const JobKey& key, const Member& member) {
    if (key.is_detail || is_settled(key)) return;
    if constexpr (std::is_enum_v<Member>) {
      assumed.push_back({std::string(key.name), std::string(name_of(member))});
    } else if constexpr (std::is_same_v<Member, std::optional<int>>) {
      assumed.push_back({std::string(key.name), job.parallel.expert_tp()});
    } else if constexpr (!std::is_same_v<Member, Model>) {
      assumed.push_back({std::string(key.name), member});
    }
  });
  return assumed;
}

/// A config.json or its folder, relative to `base`; or else a preset.
[[nodiscard]] Model find_model(const std::string& name, const std::filesystem::path& base);

}  // namespace podfit::detail::formats
