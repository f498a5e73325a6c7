#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "formats/frameworks/readers.hpp"

namespace podfit::detail::formats {
namespace {

constexpr std::string_view kLayoutArgument = "--pipeline-model-parallel-layout";
constexpr std::size_t kLongestLayout = 1 << 16;

/// "Et*2|(t|)*2L" as "Ett|t|t|L". Nothing if it is malformed.
std::optional<std::string> unrolled(std::string_view layout, bool is_in_brackets = false) {
  std::string whole;
  while (!layout.empty()) {
    std::optional<std::string> part(std::in_place, 1, layout.front());
    layout.remove_prefix(1);
    if (part == "(" && !is_in_brackets) part = unrolled(scan::take_item(layout, ')'), true);
    const auto times =
        scan::take(layout, '*') ? parse_whole_number(scan::take_while(layout, scan::is_digit)) : 1;
    if (!part || part->empty() || !times) return std::nullopt;
    for (auto left = *times; left > 0; --left) {
      whole += *part;
      if (whole.size() > kLongestLayout) return std::nullopt;
    }
  }
  return whole;
}

std::vector<int> chunks_of_layout(Settings& arguments, std::string text) {
  std::erase_if(text, [](char letter) {
    return std::string_view(", '\"\\").find(letter) != std::string_view::npos;
  });
  const auto layout = unrolled(text);
  if (!layout || layout->find_first_not_of("EtmL|") != std::string::npos ||
      !layout->starts_with('E') || !layout->ends_with('L')) {
    arguments.fail(kLayoutArgument,
                   "must be a layout such as Et*3|(tt|)*29,mL, not " + quote(text));
  }
  if (layout->find('|', layout->find('m')) != std::string::npos) {
    arguments.fail(kLayoutArgument,
                   "has an MTP layer before the last chunk, which podfit does not model; move it "
                   "to the last, as from Et*3|(tt|)*29m|L to Et*3|(tt|)*29|mL");
  }
  std::vector<int> chunks;
  for (std::string_view rest = *layout; !rest.empty();) {
    chunks.push_back(static_cast<int>(std::ranges::count(scan::take_item(rest, '|'), 't')));
  }
  return chunks;
}

/// A hybrid's pattern has a letter for each block, and the model's layers have one or two.
std::vector<int> chunks_of_pattern(Settings& arguments, std::string_view name,
                                   std::string_view pattern, const Model& model) {
  std::vector<int> chunks = {0};
  auto layer = model.layers.begin();
  int blocks = 0;
  for (const char letter : pattern.substr(0, pattern.find('/'))) {
    if (letter == '|' ? blocks > 0 : layer == model.layers.end()) {
      arguments.fail(name, "does not fit the layers of --model");
    }
    if (letter == '|') {
      chunks.push_back(0);
    } else if (++blocks == layer->blocks()) {
      blocks = 0;
      ++layer;
      ++chunks.back();
    }
  }
  if (layer != model.layers.end()) arguments.fail(name, "does not fit the layers of --model");
  return chunks;
}

int exact_share(Settings& arguments, std::string_view name, int layers, int parts) {
  if (layers < 0 || (parts == 0 ? layers != 0 : layers % parts != 0)) {
    arguments.fail(name, fmt::format("leaves {} layers for {} equal parts, which Megatron refuses",
                                     layers, parts));
  }
  return parts == 0 ? 0 : layers / parts;
}

/// Equal stages, but for stated ends or for an embedding and a loss that each count as a layer.
std::vector<int> chunks_of_counts(Settings& arguments, const ModelJob& job) {
  constexpr std::string_view kStages = "--pipeline-model-parallel-size";
  constexpr std::string_view kChunkSize = "--num-layers-per-virtual-pipeline-stage";
  constexpr std::string_view kChunks = "--num-virtual-stages-per-pipeline-rank";
  const int pp = job.parallel.pp;
  const int embedding = arguments.is_on("--account-for-embedding-in-pipeline-split") ? 1 : 0;
  const int loss = arguments.is_on("--account-for-loss-in-pipeline-split") ? 1 : 0;
  const auto first = arguments.count("--decoder-first-pipeline-num-layers", 0, job.model.depth());
  const auto last = arguments.count("--decoder-last-pipeline-num-layers", 0, job.model.depth());
  const auto chunk_size = arguments.count(kChunkSize);
  int vpp = arguments.count(kChunks, 1, job.model.depth() + 2).value_or(job.parallel.vpp);
  if (pp == 1) return {job.model.depth()};

  const int inner = job.model.depth() + embedding + loss - first.value_or(0) - last.value_or(0);
  std::vector<int> stages(
      pp, exact_share(arguments, kStages, inner, pp - (first ? 1 : 0) - (last ? 1 : 0)));
  if (chunk_size)
    vpp = std::max(exact_share(arguments, kChunkSize, stages.front(), *chunk_size), 1);
  stages.front() = first.value_or(stages.front());
  stages.back() = last.value_or(stages.back());

  std::vector<int> chunks;
  for (int lap = 0; lap < vpp; ++lap) {
    for (const int layers : stages) chunks.push_back(exact_share(arguments, kChunks, layers, vpp));
  }
  chunks.front() -= embedding;
  chunks.back() -= loss;
  return chunks;
}

}  // namespace

void read_megatron_pipeline(Settings& arguments, ModelJob& job) {
  const std::string_view hybrid = arguments.has("--hybrid-layer-pattern")
                                      ? "--hybrid-layer-pattern"
                                      : "--hybrid-override-pattern";
  const std::string pattern = arguments.text(hybrid).value_or("");
  const auto layout = arguments.text(kLayoutArgument);
  std::vector<int> chunks;
  if (layout) {
    chunks = chunks_of_layout(arguments, *layout);
  } else if (pattern.find('|') != std::string::npos) {
    chunks = chunks_of_pattern(arguments, hybrid, pattern, job.model);
  } else {
    chunks = chunks_of_counts(arguments, job);
  }
  const int count = static_cast<int>(chunks.size());
  if (count % job.parallel.pp != 0) {
    arguments.fail(
        layout ? kLayoutArgument : hybrid,
        fmt::format("has {} chunks, which {} stages cannot share", count, job.parallel.pp));
  }
  arguments.refuse_unread("--num-*virtual* --decoder-*-pipeline-num-layers --account-for-*",
                          "cuts the model into chunks, and so does another argument");
  job.parallel.vpp = count / job.parallel.pp;
  job.layers_per_chunk = std::move(chunks);
}

}  // namespace podfit::detail::formats
