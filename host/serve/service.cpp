#include "serve/service.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "serve/access.hpp"
#include "serve/pipeline.hpp"

namespace podfit::detail::serve {
namespace {

constexpr std::string_view kHealthPath = "/health";
constexpr std::string_view kMetricsPath = "/metrics";
constexpr std::string_view kOpenApiPath = "/openapi.json";
constexpr std::string_view kLeasesPath = "/v1/leases";
constexpr std::string_view kLeasePath = "/v1/leases/{id}";
constexpr std::string_view kRenewalPath = "/v1/leases/{id}/renew";

struct ServiceRoute {
  std::string_view path;     ///< as /openapi.json has it
  std::string_view methods;  ///< as in the header Allow
  std::string_view lease_id;

  [[nodiscard]] bool takes(std::string_view method) const {
    return fmt::format(" {},", methods).find(fmt::format(" {},", method)) != std::string::npos;
  }
};

std::optional<ServiceRoute> lease_route(std::string_view path) {
  if (path == kLeasesPath) return ServiceRoute{kLeasesPath, "GET, HEAD, POST"};
  if (!path.starts_with(std::string(kLeasesPath) + '/')) return std::nullopt;
  path.remove_prefix(kLeasesPath.size() + 1);
  const std::string_view id = path.substr(0, path.find('/'));
  if (id.empty()) return std::nullopt;
  if (id == path) return ServiceRoute{kLeasePath, "DELETE", id};
  if (path.substr(id.size()) == "/renew") return ServiceRoute{kRenewalPath, "POST", id};
  return std::nullopt;
}

LeaseDesk::Errand::Kind errand_at(std::string_view path) {
  using enum LeaseDesk::Errand::Kind;
  if (path == kLeasesPath) return kList;
  return path == kLeasePath ? kRelease : kRenew;
}

class Service final : public HttpHandler {
 public:
  Service(const ServeOptions& options, const MemoryBudget& memory)
      : options_(options), leases_(options), pipeline_(options, memory, metrics_, leases_) {
    for (int kind = 0; const std::string_view name : kCallNames) {
      calls_.emplace("/v1/" + std::string(name), static_cast<CallKind>(kind++));
    }
    calls_.emplace("/v1/batch", std::nullopt);
  }

  std::optional<HttpReply> screen(const HttpRequest& head) override {
    try {
      if (options_.token.empty()) {
        check_is_local(head);
      } else if (head.path != kHealthPath) {  // A probe has no token.
        check_token(head, options_.token);
      }
    } catch (const ServiceRefusal& refusal) {
      return reply_to(refusal);
    }
    const std::optional<ServiceRoute> route = route_of(head.path);
    if (!route) {
      return reply_to({RefusalCode::kNotFound, fmt::format("there is no route {}; {} lists them",
                                                           quote(head.path), kOpenApiPath)});
    }
    if (!route->takes(head.method)) return refuse_method(route->methods);
    return is_page(head.path) ? std::optional(page(head.path)) : std::nullopt;
  }

  Abandon start(HttpRequest request, Respond respond) override {
    const std::optional<ServiceRoute> lease = lease_route(request.path);
    if (lease && (lease->path != kLeasesPath || request.method != "POST")) {
      leases_.submit({errand_at(lease->path), std::string(lease->lease_id), std::move(request),
                      std::move(respond)});
      return [] {};
    }
    const auto call = std::make_shared<ServiceCall>(
        lease ? CallKind::kPlace : calls_.at(request.path), std::move(request.body),
        std::move(request.memory), std::move(respond));
    if (lease) call->ask_for_lease();
    pipeline_.submit(call);
    return [this, call] {
      call->abandon();
      pipeline_.drop_stale();
    };
  }

  void count(const HttpRequest& head, int status) override {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - head.arrival;
    const std::optional<ServiceRoute> route = route_of(head.path);
    metrics_.count_answer(std::string(route ? route->path : "other"), status, time.count());
  }

  void tick() override { pipeline_.drop_stale(); }

 private:
  static bool is_page(std::string_view path) {
    return path == kHealthPath || path == kMetricsPath || path == kOpenApiPath;
  }

  [[nodiscard]] std::optional<ServiceRoute> route_of(const std::string& path) const {
    if (calls_.contains(path)) return ServiceRoute{path, "POST"};
    if (is_page(path)) return ServiceRoute{path, "GET, HEAD"};
    return lease_route(path);
  }

  static HttpReply refuse_method(std::string_view methods) {
    HttpReply reply =
        reply_to({RefusalCode::kMethodNotAllowed, fmt::format("this route takes {}", methods)});
    reply.allow = methods;
    return reply;
  }

  [[nodiscard]] HttpReply page(std::string_view path) const {
    if (path == kHealthPath) return {.body = "{\"status\": \"ok\"}\n"};
    if (path == kOpenApiPath) return {.body = openapi_text()};
    return {.body = metrics_.text(pipeline_.load()),
            .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }

  const ServeOptions& options_;
  std::map<std::string, std::optional<CallKind>> calls_;  // by path
  ServiceMetrics metrics_;
  LeaseDesk leases_;
  CallPipeline pipeline_;
};

}  // namespace

void serve(const ServeOptions& options, const std::atomic<bool>& stop,
           const std::function<void(const std::string&)>& on_listening) {
  MemoryBudget memory(options.memory_bytes);
  Service service(options, memory);
  serve_http(options, memory, service, stop, on_listening);
}

}  // namespace podfit::detail::serve
