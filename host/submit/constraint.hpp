#pragma once

#include <string>
#include <string_view>
#include <vector>

// The language of sbatch's `--constraint`.
namespace podfit::detail::submit {

/// Constraints of which all of a job's nodes must meet the same one: `x&[a|b]` is `x&(a)` or
/// `x&(b)`.
[[nodiscard]] std::vector<std::string> alternatives_of(const std::string& constraint);

/// Whether a node with these features, which commas separate, may serve. `&` and `|` bind from left
/// to right. A count, as in `a*2`, is about the whole job, and so rules no node out.
[[nodiscard]] bool meets(std::string_view features, std::string_view constraint);

}  // namespace podfit::detail::submit
