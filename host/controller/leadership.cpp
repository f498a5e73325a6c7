#include "controller/leadership.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <array>
#include <condition_variable>
#include <random>

#include "controller/clock.hpp"
#include "core/text.hpp"

namespace podfit::detail::controller {
namespace {

constexpr std::string_view kLeaseName = "podfit-controller";
/// A leader stops this early, so that its last request has ended before another begins.
constexpr double kUsableShareOfLease = 0.75;

std::string new_identity() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::random_device random;
  return fmt::format("{}_{:08x}{:08x}", printable(host.data()), random(), random());
}

}  // namespace

Leadership::Leadership(const Credentials& credentials, const std::string& space, int seconds,
                       Log& log)
    : connection_(credentials, [] { return true; }),
      log_(log),
      leases_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", url_escaped(space))),
      identity_(new_identity()),
      seconds_(seconds) {
  try {
    contend();
  } catch (const TrustError& error) {
    throw InputError(error.what());
  } catch (const ApiError& error) {
    log_.complain(error.what());
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_contending(stop); });
}

int Leadership::term() const {
  return steady_now() < leads_until_.load() ? term_.load() : 0;
}

void Leadership::keep_contending(const std::stop_token& stop) {
  const Seconds period(std::min(seconds_ / 8.0, 2.0));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  for (bool is_last = false; !is_last;) {
    is_last = alarm.wait_for(lock, stop, period, [&] { return stop.stop_requested(); });
    try {
      is_last ? resign() : contend();
    } catch (const std::exception& error) {
      log_.complain(error.what());
    }
  }
}

void Leadership::contend() {
  const std::string path = fmt::format("{}/{}", leases_, kLeaseName);
  const Response found = connection_.send("GET", path, "", patience());
  const bool exists = found.status != Response::kNotFound;
  if (exists) found.require_ok("read the Lease");
  nlohmann::json lease = exists ? nlohmann::json::parse(found.body)
                                : nlohmann::json{{"metadata", {{"name", kLeaseName}}}};
  nlohmann::json& spec = lease.emplace("spec", nlohmann::json::object()).first.value();
  const std::string holder = spec.value("holderIdentity", "");
  const Seconds now = steady_now();
  if (holder != identity_) {
    leads_until_ = Seconds();
    if (const std::string version = lease["metadata"].value("resourceVersion", "");
        exists && version != seen_version_) {
      if (seen_version_.empty() && !holder.empty())
        log_.say("standing by, while " + quote(holder) + " holds the Lease");
      seen_version_ = version;
      lapses_ = now + Seconds(holder.empty() ? 0 : spec.value("leaseDurationSeconds", seconds_));
    }
    if (now < lapses_) return;  // The holder of a deleted Lease may still be acting.
    spec["holderIdentity"] = identity_;
    spec["acquireTime"] = timestamp();
    spec["leaseTransitions"] = spec.value("leaseTransitions", -1) + 1;
  }
  spec["leaseDurationSeconds"] = seconds_;
  spec["renewTime"] = timestamp();
  const Response written =
      connection_.send(exists ? "PUT" : "POST", exists ? path : leases_, lease.dump(), patience());
  if (written.status == Response::kConflict) return;
  if (!exists && written.status == Response::kNotFound)
    throw InputError("--leader-namespace: " + written.cause());
  written.require_ok("write the Lease");
  if (term() == 0) ++term_;
  leads_until_ = now + kUsableShareOfLease * Seconds(seconds_);
}

void Leadership::resign() {
  if (term() == 0) return;
  leads_until_ = Seconds();
  const std::string path = fmt::format("{}/{}", leases_, kLeaseName);
  const Response found = connection_.send("GET", path, "", patience());
  found.require_ok("read the Lease");
  nlohmann::json lease = nlohmann::json::parse(found.body);
  if (lease["spec"]["holderIdentity"] != identity_) return;
  lease["spec"]["holderIdentity"] = "";
  connection_.send("PUT", path, lease.dump(), patience()).require_ok("give up the Lease");
}

}  // namespace podfit::detail::controller
