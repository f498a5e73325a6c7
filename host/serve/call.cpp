#include "serve/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "formats/hostlist.hpp"
#include "formats/text_file.hpp"
#include "requests/findings.hpp"
#include "requests/run.hpp"
#include "solver/backends.hpp"
#include "solver/batches/forecast.hpp"

namespace podfit::detail::serve {
namespace {

/// Runs a step that fails if the body is no JSON.
auto unless_malformed(const auto& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw ServiceRefusal(RefusalCode::kMalformed, error.what());
  }
}

bool is_long_search(const PendingCall& pending) {
  const SearchOptions& options = pending.call.options.search;
  if (pending.is_settled) return false;
  if (options.effort) return options.effort == Effort::kMax;
  if (options.time_limit) return *options.time_limit > kSliceSeconds / 10;
  return options.rounds > solver::rounds_through(Effort::kMax);
}

/// An object such as {"place": {...}}.
PendingCall read_entry(const formats::JsonValue& entry, CallReader& reader) {
  entry.allow_keys(kCallNames);
  const auto members = entry.members();
  if (members.size() != 1) {
    entry.fail(fmt::format("needs one key of {}", fmt::join(kCallNames, ", ")));
  }
  const auto& [name, request] = members.front();
  return reader.read(
      static_cast<CallKind>(std::ranges::find(kCallNames, name) - kCallNames.begin()), request);
}

/// An evaluation is settled from the start, and counted only now.
std::string answer_to(const PendingCall& pending) {
  const auto& [survey, call, reply, bytes, is_settled] = pending;
  const auto warnings = survey ? survey->warnings : std::vector<std::string>();
  if (call.kind != CallKind::kEvaluate) return requests::json_with_warnings(call, reply, warnings);
  return requests::json_with_warnings(call, requests::count_placement(call), warnings);
}

std::string entry_of(const PendingCall& pending) {
  try {
    std::string result = answer_to(pending);
    std::erase(result, '\n');  // JSON has none within a string.
    return fmt::format(R"({{"status": 200, "result": {}}})", result);
  } catch (const std::exception&) {
    const ServiceRefusal refusal = ServiceRefusal::from(std::current_exception());
    return fmt::format(R"({{"status": {}, {}}})", refusal.status(), refusal.json_member());
  }
}

}  // namespace

std::unique_ptr<formats::JsonDocument> parse_body(std::string_view body) {
  return unless_malformed([&] {
    return std::make_unique<formats::JsonDocument>(body, "request", formats::JsonNumbers::kPython);
  });
}

bool ServiceCall::read(const ServiceLimits& limits, std::int64_t most_bytes) {
  body_ = unless_malformed([&] { return formats::decode_text(std::move(body_), "request"); });
  const std::int64_t unread_bytes = memory_->bytes();
  try {
    BodyFootprint footprint(*memory_, body_, most_bytes);
    read_calls(limits, footprint);
    std::string().swap(body_);
    footprint.end_reading();
    return true;
  } catch (const FootprintOutgrown&) {
    calls_.clear();
    if (claim_) claim_.emplace();
    memory_->shrink_to(unread_bytes);
    return false;
  }
}

void ServiceCall::read_calls(const ServiceLimits& limits, BodyFootprint& footprint) {
  const auto document = parse_body(body_);
  SizeGuard sizes(limits, footprint);
  const formats::HostlistWatch watch([&](std::int64_t bytes) { sizes.admit_expansion(bytes); });
  if (claim_) {
    PendingCall pending = CallReader(sizes).read_for_lease(document->root());
    // One copy without what is leased, and the next while it is made after a conflict.
    footprint.keep(2 * bytes_to_store(*pending.call.cluster));
    LeaseTerms terms = read_lease_terms(document->root());
    *claim_ = {std::move(terms), pending.call.cluster};
    add(std::move(pending), footprint);
  } else if (kind_) {
    add(CallReader(sizes).read(*kind_, document->root()), footprint);
  } else {
    read_batch(document->root(), sizes, footprint, limits.seconds);
  }
  work_ = sizes.work();
  answer_bytes_ = sizes.answer_bytes();
}

void ServiceCall::add(PendingCall pending, BodyFootprint& footprint) {
  pending.call.options.search.cancel = &is_stopped_;
  pending.search_bytes = footprint.end_call();
  calls_.push_back(std::move(pending));
}

void ServiceCall::read_batch(const formats::JsonValue& root, SizeGuard& sizes,
                             BodyFootprint& footprint, double seconds) {
  root.allow_keys({"requests", "cluster", "state", "cluster_options"});
  const std::vector<formats::JsonValue> entries = root.at("requests").elements();
  sizes.admit_count(std::ssize(entries), "requests in a batch");
  CallReader reader(sizes);
  if (root.find("cluster") || root.find("state") || root.find("cluster_options")) {
    reader.share_cluster(root);
  }
  for (const formats::JsonValue& entry : entries) {
    if (is_stale(seconds))
      throw ServiceRefusal(RefusalCode::kBusy, "the batch was not read in time");
    try {
      add(read_entry(entry, reader), footprint);
    } catch (const FootprintOutgrown&) {
      throw;
    } catch (const std::exception&) {
      // That the memory is taken is no fault of this request, so the whole batch must come again.
      if (ServiceRefusal::from(std::current_exception()).code() == RefusalCode::kBusy) throw;
      add({.reply = std::current_exception(), .is_settled = true}, footprint);
    }
  }
}

std::vector<PendingCall*> ServiceCall::unsettled() {
  std::vector<PendingCall*> open;
  for (PendingCall& pending : calls_) {
    if (!pending.is_settled) open.push_back(&pending);
  }
  return open;
}

double ServiceCall::most_seconds() const {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  double seconds = setup_seconds();
  for (const PendingCall& pending : calls_) {
    if (!pending.is_settled) seconds += pending.call.options.search.time_limit.value_or(kEndless);
  }
  return seconds;
}

bool ServiceCall::asks_for_length() const {
  return std::ranges::any_of(calls_, is_long_search);
}

bool ServiceCall::is_stale(double seconds) const {
  return is_abandoned_ ||
         std::chrono::steady_clock::now() - arrival_ > std::chrono::duration<double>(seconds);
}

// In these two, the order of the steps makes sure that an abandoned call ends up stopped.

void ServiceCall::resume() {
  is_stopped_ = false;
  if (is_abandoned_) stop();
}

void ServiceCall::abandon() {
  is_abandoned_ = true;
  stop();
}

std::string ServiceCall::gpu_failure() const {
  for (const PendingCall& pending : calls_) {
    const SearchReport* report = pending.reply.has_failed() ? nullptr : pending.reply.report();
    if (report == nullptr) continue;
    if (std::string failure = solver::gpu_failure(*report); !failure.empty()) return failure;
  }
  return "";
}

HttpReply ServiceCall::reply() const {
  if (kind_) return {.body = answer_to(calls_.front())};
  const std::int64_t reserved = memory_->bytes();
  std::string text = R"({"answers": [)";
  for (std::size_t at = 0; at < calls_.size() && !is_abandoned_; ++at) {
    text += (at == 0 ? "\n" : ",\n") + entry_of(calls_[at]);
    // Every answer may repeat what is said of a shared cluster, however long that is.
    memory_->resize(reserved +
                    kAnswerCopies * std::max<std::int64_t>(std::ssize(text) - answer_bytes_, 0));
  }
  return {.body = std::move(text) + "\n]}\n"};
}

void ServiceCall::respond(HttpReply reply) {
  calls_.clear();
  claim_.reset();
  std::string().swap(body_);
  std::exchange(memory_, {})->shrink_to(std::ssize(reply.body));
  std::exchange(respond_, {})(std::move(reply));
}

}  // namespace podfit::detail::serve
