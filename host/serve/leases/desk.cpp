#include "serve/leases/desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/json_literal.hpp"
#include "serve/alarm.hpp"

namespace podfit::detail::serve {
namespace {

/// What a search that asks for length gets after a conflict, since other grants wait for it.
constexpr double kSecondSearchSeconds = 1;

void leave_out(ServiceCall& call, const Grants& grants) {
  const SharedCluster& whole = call.claim()->cluster;
  call.only().call.cluster =
      grants.empty() ? whole : std::make_shared<Cluster>(without_held(*whole, holdings_of(grants)));
}

/// The devices that leases kept from the call's search.
std::int64_t devices_withheld(ServiceCall& call, const Holdings& held) {
  const std::vector<Pod>& whole = call.claim()->cluster->pods();
  const std::vector<Pod>& searched = call.only().call.cluster->pods();
  std::int64_t count = 0;
  for (std::size_t pod = 0; pod < whole.size(); ++pod) {
    for (std::size_t at = 0; at < whole[pod].nodes.size(); ++at) {
      const Node& node = whole[pod].nodes[at];
      const auto found = held.find(node.name);
      // A lease may have ended since the search, or hold a node that the cluster shows as busy.
      count += std::max(node.free - searched[pod].nodes[at].free,
                        found == held.end() ? 0 : found->second.count);
    }
  }
  return count;
}

/// Throws if the search has failed. What it proved beside leases may not hold once they end.
const Placement& placement_beside(ServiceCall& call, const Grants& grants) {
  try {
    return *call.only().reply.placement();
  } catch (const NoFitError&) {
    const std::int64_t held = devices_withheld(call, holdings_of(grants));
    if (held == 0) throw;
    const ServiceRefusal refusal = ServiceRefusal::from(std::current_exception());
    throw ServiceRefusal(
        refusal.code(),
        fmt::format("{}; leases hold {} of this cluster", refusal.what(), counted(held, "device")),
        refusal.code() == RefusalCode::kRuleRefused ? std::optional(false) : std::nullopt);
  }
}

double seconds_to_renew(const HttpRequest& request) {
  if (request.body.empty()) return LeaseTerms().seconds;
  request.memory->resize(bytes_to_read(request.body));
  const auto document = parse_body(request.body);
  document->root().allow_keys({"ttl"});
  return read_lease_terms(document->root()).seconds;
}

}  // namespace

LeaseDesk::LeaseDesk(const ServeOptions& options)
    : options_(options),
      book_(options),
      errands_(1, [this](int, auto& errands) { run(errands.front()); }) {}

std::optional<HttpReply> LeaseDesk::prepare(ServiceCall& call) const {
  const Grants grants = book_.live();
  std::optional<HttpReply> reply = repeated(call, grants);
  if (!reply) leave_out(call, grants);
  return reply;
}

HttpReply LeaseDesk::grant(ServiceCall& call) {
  while (!call.is_abandoned()) {
    if (std::optional<HttpReply> reply = try_to_grant(call)) return *std::move(reply);
    ++conflicts_;
    leave_out(call, book_.live());
    search_again(call);
  }
  return {};
}

std::optional<HttpReply> LeaseDesk::try_to_grant(ServiceCall& call) {
  const Grants grants = book_.live();
  if (std::optional<HttpReply> reply = repeated(call, grants)) return reply;

  const auto& [terms, whole] = *call.claim();
  const Call& searched = call.only().call;
  const Placement& placement = placement_beside(call, grants);
  Grant wanted{.key = terms.key,
               .holdings = holdings_of(*searched.cluster, placement,
                                       searched.jobs.front().settled->job.ranks)};
  // The book looks again under its lock. This spares the work of an answer that would be lost.
  if (!has_room_for(*whole, wanted.holdings, holdings_of(grants))) return std::nullopt;
  for (const NodeId id : placement.nodes) wanted.nodes.push_back(whole->node(id).name);
  std::string placed = call.reply().body;
  if (!terms.key.empty()) wanted.answer = placed;

  const SharedGrant granted = book_.add(std::move(wanted), terms.seconds, *whole);
  if (!granted) return std::nullopt;
  // With no key, a client that has left could never learn the id.
  if (call.is_abandoned() && terms.key.empty()) book_.release(granted->id);
  return HttpReply{201, with_lease(std::move(placed), *granted)};
}

std::optional<HttpReply> LeaseDesk::repeated(ServiceCall& call, const Grants& grants) const {
  const std::string& key = call.claim()->terms.key;
  const auto found = std::ranges::find(grants, key, &Grant::key);
  if (key.empty() || found == grants.end()) return std::nullopt;
  call.make_room_for(std::ssize((*found)->answer));
  return HttpReply{200, with_lease((*found)->answer, **found)};
}

void LeaseDesk::search_again(ServiceCall& call) {
  if (!solver_) solver_.emplace(options_.threads);
  PendingCall& pending = call.only();
  const auto search_for = [&](double seconds) {
    call.resume();
    const auto alarm = alarm_after(seconds, [&] { call.stop(); });
    search_together(*solver_, call.unsettled(), true);
  };
  const double most = options_.limits.seconds;
  pending.is_settled = false;
  const bool is_hurried = call.asks_for_length() && most > kSecondSearchSeconds;
  search_for(is_hurried ? kSecondSearchSeconds : most);
  // A search that is cut short may refuse what a whole one would find.
  if (is_hurried && pending.reply.has_failed()) {
    pending.is_settled = false;
    search_for(most);
  }
  // A solver keeps its buffers, which would outlive the call's share of the memory.
  if (call.is_large()) solver_.reset();
}

void LeaseDesk::submit(Errand errand) {
  if (errands_.waiting() < options_.queue) {
    errands_.push(std::move(errand));
  } else {
    errand.respond(reply_to({RefusalCode::kBusy, "the queue is full; try again"}));
  }
}

void LeaseDesk::run(Errand& errand) {
  HttpReply reply;
  try {
    reply.body = answer(errand);
  } catch (const std::exception&) {
    reply = reply_to(ServiceRefusal::from(std::current_exception()));
  }
  std::exchange(errand.request, {}).memory->shrink_to(std::ssize(reply.body));
  errand.respond(std::move(reply));
}

std::string LeaseDesk::answer(const Errand& errand) {
  if (errand.kind == Errand::Kind::kRelease) {
    book_.release(errand.id);
    return "{}\n";
  }
  if (errand.kind == Errand::Kind::kRenew) {
    const SharedGrant renewed = book_.renew(errand.id, seconds_to_renew(errand.request));
    return fmt::format("{{\"lease\": {{{}}}}}\n", members_of(*renewed));
  }
  std::string text = R"({"leases": [)";
  for (const char* separator = "\n"; const SharedGrant& grant : book_.live()) {
    text += fmt::format(R"({}{{{}, "nodes": {}}})", std::exchange(separator, ",\n"),
                        members_of(*grant), json_names(grant->nodes));
    errand.request.memory->resize(std::ssize(errand.request.body) +
                                  kAnswerCopies * std::ssize(text));
  }
  return std::move(text) + "]}\n";
}

std::string LeaseDesk::members_of(const Grant& grant) const {
  return fmt::format(R"("id": {}, "expires_in": {})", formats::json_literal(grant.id),
                     book_.seconds_left(grant));
}

std::string LeaseDesk::with_lease(std::string placed, const Grant& grant) const {
  placed.insert(1, fmt::format("\n  \"lease\": {{{}}},", members_of(grant)));
  return placed;
}

}  // namespace podfit::detail::serve
