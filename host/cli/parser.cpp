#include "cli/command.hpp"

#include <fmt/format.h>
#include <cxxopts.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "cli/table.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/job_keys.hpp"
#include "podfit/error.hpp"

namespace podfit::detail::cli {
namespace {

cxxopts::Options declare(const Command& command) {
  cxxopts::Options options(fmt::format("podfit {}", command.name),
                           fmt::format("{}.\n", command.summary));
  options.custom_help(std::string(command.usage))
      .set_width(kLineWidth)
      .allow_unrecognised_options();
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      const auto value =
          option.value_name.empty() ? cxxopts::value<bool>() : cxxopts::value<std::string>();
      options.add_options(std::string(group.title))(option.name, option.help, value,
                                                    std::string(option.value_name));
    }
  }
  return options;
}

const Option* find_option(const Command& command, std::string_view name) {
  for (const OptionGroup& group : command.groups) {
    const auto found = std::ranges::find(group.options, name, &Option::name);
    if (found != group.options.end()) return &*found;
  }
  return nullptr;
}

bool is_switch(const Command& command, std::string_view name) {
  const Option* option = find_option(command, name);
  return option != nullptr && option->value_name.empty();
}

/// cxxopts takes a switch's value only after '=', but people also write `--mtp true`.
std::vector<std::string> attach_truth_values(const Command& command,
                                             std::span<const std::string> words) {
  std::vector<std::string> joined = {"podfit"};
  for (const std::string& word : words) {
    std::string& last = joined.back();
    if ((word == "true" || word == "false") && last.starts_with("--") &&
        is_switch(command, last.substr(2))) {
      last += "=" + word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

[[noreturn]] void refuse_word(const Command& command, std::string_view word) {
  const std::string advice = fmt::format("see 'podfit {} --help'", command.name);
  if (!word.starts_with('-')) {
    throw InputError(fmt::format("{} belongs to no option; {}", quote(word), advice));
  }
  word = word.substr(0, word.find('='));
  const std::string_view name = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  if (find_option(command, "tp") != nullptr &&
      std::ranges::count(formats::kDerivedSizes, name) > 0) {
    throw InputError(fmt::format("unknown option {}; {}", quote(word), formats::kDerivedSizesRule));
  }
  std::vector<std::string> near;
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      if (resembles(name, option.name)) near.push_back("--" + option.name);
    }
  }
  const std::vector<std::string_view> choices(near.begin(), near.end());
  throw InputError(fmt::format("unknown option {}; {}", quote(word),
                               near.empty() ? advice : suggest(word, choices)));
}

[[noreturn]] void refuse_missing_value(std::string_view option) {
  throw InputError(fmt::format("{} needs a value", printable(option)));
}

Arguments collect(const Command& command, const cxxopts::ParseResult& parsed,
                  std::span<const std::string> passed_on) {
  Arguments::Values values;
  for (const std::string& word : passed_on) values.emplace(kPassedOn, word);
  for (const cxxopts::KeyValue& given : parsed.arguments()) {
    std::string value = given.value();
    if (value.empty() || value.starts_with("--")) refuse_missing_value("--" + given.key());
    if (is_switch(command, given.key())) value = given.as<bool>() ? "true" : "false";
    values.emplace(given.key(), std::move(value));
  }
  for (const std::string& word : parsed.unmatched()) {
    const bool is_operand = !command.operand.empty() && !word.starts_with('-');
    if (!is_operand || values.contains(command.operand)) refuse_word(command, word);
    values.emplace(command.operand, word);
  }
  return Arguments(std::move(values));
}

}  // namespace

std::span<const std::string> own_words(const Command& command, std::span<const std::string> words) {
  return {words.begin(),
          command.passes_words_on ? std::ranges::find(words, kPassedOn) : words.end()};
}

Arguments parse_arguments(const Command& command, std::span<const std::string> words) {
  const std::span<const std::string> own = own_words(command, words);
  const std::vector<std::string> joined = attach_truth_values(command, own);
  const auto argv = transformed(joined, [](const std::string& word) { return word.c_str(); });
  try {
    return collect(command, declare(command).parse(static_cast<int>(argv.size()), argv.data()),
                   words.subspan(std::min(own.size() + 1, words.size())));
  } catch (const cxxopts::exceptions::missing_argument&) {
    refuse_missing_value(own.back());
  } catch (const cxxopts::exceptions::incorrect_argument_type& error) {
    throw InputError("a switch is true or false: " + printable(error.what()));
  }
}

std::string help_for(const Command& command) {
  const auto titles = transformed(
      command.groups, [](const OptionGroup& group) { return std::string(group.title); });
  return fmt::format("{}\nExamples:\n{}", declare(command).help(titles), command.examples);
}

}  // namespace podfit::detail::cli
