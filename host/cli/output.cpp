#include "cli/output.hpp"

#include <fmt/format.h>

#include <string_view>
#include <system_error>

#include "core/text.hpp"
#include "podfit/error.hpp"

namespace podfit {

OptionGroup output_options() {
  return {"Output",
          {{"format", "NAME", "table (default) or json"},
           {"out", "FILE",
            "Also write the result to a file, as JSON unless --format is given; - is standard "
            "output"}}};
}

std::optional<std::filesystem::path> output_file(const Arguments& arguments) {
  const std::optional<std::string> file = arguments.text("out");
  if (!file || *file == "-") return std::nullopt;
  for (const std::string_view input : {"cluster", "job", "model", "placement", "problem"}) {
    std::error_code absent;
    if (std::filesystem::equivalent(*file, arguments.text(input).value_or(""), absent)) {
      throw InputError(
          fmt::format("--out would overwrite {}, the file of --{}", quote(*file), input));
    }
  }
  check_writable(*file);
  return file;
}

}  // namespace podfit
