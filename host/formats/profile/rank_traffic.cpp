#include "formats/profile/rank_traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/saturating.hpp"
#include "core/text.hpp"
#include "core/with_context.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats::profile {
namespace {

std::int64_t whole_value(std::string_view key, std::string_view text, std::int64_t least,
                         std::int64_t most) {
  if (text.empty()) throw InputError(fmt::format("'{}' is missing", key));
  const auto value = parse_whole_number(trimmed(text));
  if (value && *value >= least && *value <= most) return *value;
  throw InputError(fmt::format("'{}' must be a whole number from {} to {}, not {}", key, least,
                               most, quote(text)));
}

double time_value(std::string_view key, std::string_view text) {
  if (const auto value = parse_number(text)) return *value;
  throw InputError(fmt::format("an event's '{}' must be a number, not {}", key, quote(text)));
}

/// PyTorch writes a list of more than 30 as "[0, 8, 16, ..., 504]".
bool is_cut_short(std::string_view list) {
  return list.find("...") != std::string_view::npos;
}

/// The numbers up to the end or the cut.
std::vector<std::int64_t> list_value(std::string_view key, std::string_view list,
                                     std::int64_t most) {
  std::vector<std::int64_t> values;
  scan::take(list, '[');
  list = scan::take_until(list, "]");
  while (!list.empty()) {
    const std::string_view item = scan::take_item(list, ',');
    if (is_cut_short(item)) break;
    values.push_back(whole_value(key, item, 0, most));
  }
  return values;
}

/// `pg_config` lists the groups that were there when the profiler started. A call lists its own
/// only if the ranks are evenly spaced, so two of them tell all.
std::vector<int> members_of(const Event& call, const KinetoTrace& trace, const RankTraffic& own) {
  const std::int64_t size = whole_value("Group size", call.size, 1, own.ranks);
  if (size == 1) return {own.rank};
  const auto configured = trace.members.find(call.group);
  const std::string& list = configured != trace.members.end() && !configured->second.empty()
                                ? configured->second
                                : call.members;
  auto members = list_value("Process Group Ranks", list, own.ranks - 1);
  if (is_cut_short(list) && members.size() > 1) {
    const std::int64_t stride = members[1] - members[0];
    while (stride > 0 && std::ssize(members) < size && members.back() + stride < own.ranks)
      members.push_back(members.back() + stride);
  }
  if (std::ssize(members) != size || std::ranges::count(members, own.rank) != 1) {
    throw InputError(fmt::format(
        "the group {} should list {} with rank {} among them, but 'pg_config' and 'Process Group "
        "Ranks' give {}",
        quote(call.group), counted(size, "rank"), own.rank, quote(list)));
  }
  return {members.begin(), members.end()};
}

struct StepCalls {
  std::string name;
  double start = 0;
  double end = 0;
  std::vector<const Event*> calls;
  bool is_whole = true;
};

/// In the order of time. A trace with no steps is one.
std::vector<StepCalls> calls_by_step(const KinetoTrace& trace) {
  std::vector<StepCalls> steps;
  for (const Event& step : trace.steps) {
    const double start = time_value("ts", step.start);
    steps.push_back({.name = step.name,
                     .start = start,
                     .end = start + time_value("dur", step.duration),
                     .is_whole = step.finished != "false"});
  }
  constexpr double kEver = std::numeric_limits<double>::infinity();
  if (steps.empty()) steps.push_back({.start = -kEver, .end = kEver});
  std::ranges::sort(steps, {}, &StepCalls::start);
  for (const Event& call : trace.calls) {
    const double start = time_value("ts", call.start);
    const auto next = std::ranges::upper_bound(steps, start, {}, &StepCalls::start);
    if (next != steps.begin() && start <= next[-1].end) next[-1].calls.push_back(&call);
  }
  // The profiler opens a step when it starts, and closes one when it stops, wherever the loop is.
  std::size_t most = 0;
  for (const StepCalls& step : steps) most = std::max(most, step.calls.size());
  for (StepCalls* outer : {&steps.front(), &steps.back()})
    outer->is_whole &= outer->calls.size() * 2 >= most;
  return steps;
}

void require_metadata(const KinetoTrace& trace) {
  const auto is_bare = [](const Event& call) { return call.collective.empty(); };
  if (trace.calls.empty() || std::ranges::any_of(trace.calls, is_bare)) {
    throw InputError(
        "has no 'record_param_comms' operators that name their collective; profile a run on NCCL "
        "with a recent PyTorch, the activities CPU and CUDA, and record_shapes=True");
  }
  for (const std::string& marker : trace.batch_markers) {
    const auto is_marked = [&](const Event& call) {
      return "nccl" + plain_word(call.collective) == plain_word(marker);
    };
    if (std::ranges::any_of(trace.calls, is_marked)) continue;
    throw InputError(
        fmt::format("has {} calls with no sizes; a newer PyTorch records them", quote(marker)));
  }
}

/// Adds up the calls of one rank.
class CallCounter {
 public:
  CallCounter(const KinetoTrace& trace, RankTraffic& own) : trace_(trace), own_(own) {}

  void add(const Event& call, bool is_in_whole_step) {
    if (call.collective == "recv") return;  // The sender counts it.
    const std::int64_t in = whole_value("In msg nelems", call.elements_in, 0, kMaxCost);
    const std::int64_t out = whole_value("Out msg nelems", call.elements_out, 0, kMaxCost);
    if (in == 0 && out == 0) return;  // as for "wait" and "barrier"
    const Collective& collective = collective_named(call.collective);
    const int width = element_bytes(call.type);
    auto& [channel, sent] = channel_of(call, collective.route);
    const std::vector<int>& members = channel.members;
    const Bytes buffer =
        saturating_multiply(collective.route == Route::kRing ? std::max(in, out) : in, width);
    if (collective.is_even) sent.even_bytes = saturating_add(sent.even_bytes, buffer);
    if (!is_in_whole_step) return;

    const int size = static_cast<int>(members.size());
    const int position = position_of(own_.rank, members);
    const auto send = [&](int to, Bytes bytes) {
      if (to != position && bytes > 0) sent.to[to] = saturating_add(sent.to[to], bytes);
    };
    if (collective.route == Route::kRing) {
      send((position + 1) % size, times_ratio(buffer, collective.passes * (size - 1), size));
    } else if (collective.route == Route::kSend) {
      send(receiver_of(call, members), buffer);
    } else {
      // Splits count rows, whose length the trace does not give.
      const std::vector<std::int64_t> shares = shares_of(call, size);
      const auto all = std::accumulate(shares.begin(), shares.end(), Cost{0}, saturating_add);
      for (int to = 0; to < size && all > 0; ++to) send(to, times_ratio(buffer, shares[to], all));
    }
  }

 private:
  using Entry = std::pair<const Channel, Sent>;

  static int position_of(std::int64_t rank, const std::vector<int>& members) {
    const auto found = std::ranges::find(members, rank);
    if (found == members.end()) throw InputError(fmt::format("rank {} is not in its group", rank));
    return static_cast<int>(found - members.begin());
  }

  Entry& channel_of(const Event& call, Route route) {
    Entry*& entry = known_[{call.group, call.members, route}];
    if (!entry) {
      Channel channel{kind_described(call.description), route, members_of(call, trace_, own_)};
      entry = &*own_.channels.try_emplace(std::move(channel)).first;
    }
    return *entry;
  }

  /// PyTorch gives "Dst Rank" only in a group whose ranks are evenly spaced.
  [[nodiscard]] int receiver_of(const Event& call, const std::vector<int>& members) const {
    if (call.peer.empty() && !call.peer_in_group.empty())
      return static_cast<int>(whole_value("Rank", call.peer_in_group, 0, std::ssize(members) - 1));
    return position_of(whole_value("Dst Rank", call.peer, 0, own_.ranks - 1), members);
  }

  std::vector<std::int64_t> shares_of(const Event& call, int size) {
    std::vector<std::int64_t> shares = list_value("In split size", call.splits, kMaxCost);
    if (is_cut_short(call.splits)) {
      own_.warnings.insert(
          "PyTorch cuts the splits of an all-to-all short above 30 ranks, so each rank's bytes are "
          "spread evenly over such a group");
      shares.clear();
    }
    if (shares.empty()) shares.assign(size, 1);
    if (std::ssize(shares) == size) return shares;
    throw InputError(fmt::format("'In split size' has {} for a group of {}",
                                 counted(std::ssize(shares), "part"), size));
  }

  const KinetoTrace& trace_;
  RankTraffic& own_;
  std::map<std::tuple<std::string, std::string, Route>, Entry*> known_;
};

void warn_of_gaps(const KinetoTrace& trace, std::set<std::string>& warnings) {
  if (trace.steps.empty()) {
    warnings.insert(
        "no 'ProfilerStep' marks the iterations, so the whole trace counts as one; give the "
        "profiler a schedule, and call its step()");
  }
  if (trace.has_deep_ep) {
    warnings.insert("DeepEP's kernels record no sizes, so the job lacks the experts' traffic");
  }
  if (trace.has_cuda_graphs) {
    warnings.insert(
        "calls inside CUDA graphs are not recorded, so the job lacks any that are there");
  }
}

}  // namespace

RankTraffic traffic_of(const KinetoTrace& trace) {
  if (trace.rank.empty()) {
    throw InputError(
        "has no rank in 'distributedInfo'; start the profiler after init_process_group()");
  }
  RankTraffic own;
  own.ranks = static_cast<int>(whole_value("world_size", trace.world_size, 1, limits::kRanks));
  own.rank = static_cast<int>(whole_value("rank", trace.rank, 0, own.ranks - 1));
  require_metadata(trace);
  warn_of_gaps(trace, own.warnings);

  CallCounter counter(trace, own);
  int whole_steps = 0;
  bool has_calls = false;
  for (const StepCalls& step : calls_by_step(trace)) {
    own.steps.push_back(step.name);
    whole_steps += step.is_whole ? 1 : 0;
    has_calls |= step.is_whole && !step.calls.empty();
    for (const Event* call : step.calls) {
      with_context(fmt::format("the call at ts {}", printable(call->start)),
                   [&] { counter.add(*call, step.is_whole); });
    }
  }
  if (!has_calls) throw InputError("has no communication inside a whole 'ProfilerStep'");
  for (auto& [channel, sent] : own.channels) {
    for (auto& [to, bytes] : sent.to) {
      if (bytes > kMaxCost) throw InputError("sends 2^62 bytes or more");
      bytes /= whole_steps;
    }
  }
  return own;
}

}  // namespace podfit::detail::formats::profile
