#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podfit {

// Slurm's hostlists, such as `r[1-2]n[09-10],login`. Commas or white space separate the items, and
// a range is padded with zeros to the width of its first number.

/// The number of names, found without making them. Throws InputError for a malformed list, more
/// than `limits::kNodes` names, or a name longer than `limits::kNameBytes`.
[[nodiscard]] std::int64_t count_hosts(std::string_view hostlist);

/// The names in order, repeats included. Refuses what `count_hosts` does, before making any.
[[nodiscard]] std::vector<std::string> expand_hostlist(std::string_view hostlist);

/// A short hostlist that expands to `names`, in their order.
[[nodiscard]] std::string compress_hostlist(std::span<const std::string_view> names);

}  // namespace podfit
