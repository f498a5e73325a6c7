#include "controller/controller.hpp"

#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "controller/cache.hpp"
#include "controller/clock.hpp"
#include "controller/isolation.hpp"
#include "controller/leadership.hpp"
#include "controller/writer.hpp"
#include "core/text.hpp"

namespace podfit::detail::controller {
namespace {

constexpr Seconds kGlance{0.05};
/// Timers are looked at this often while nothing changes.
constexpr Seconds kLongestPause{0.5};

class Controller {
 public:
  Controller(const Credentials& credentials, const ControllerOptions& options,
             const std::atomic<bool>& stop, Log& log)
      : credentials_(credentials),
        stop_(stop),
        log_(log),
        planner_(
            options.planner,
            [this, &settings = options.search](const Survey& survey, const Question& question) {
              return isolated([&] { return answer(survey, question, settings); },
                              Seconds(2 * settings.seconds + 2), [this] { return goes_on(); });
            }),
        leadership_(credentials, options.leader_namespace, options.leader_seconds, log) {}

  void run() {
    while (!stop_) {
      term_ = leadership_.term();
      if (term_ != 0) lead();
      std::this_thread::sleep_for(kGlance);
    }
  }

 private:
  [[nodiscard]] bool leads() const { return leadership_.term() == term_; }
  [[nodiscard]] bool goes_on() const { return leads() && !stop_; }

  /// Each spell starts from a new list, since another leader or a lost answer may have changed
  /// anything.
  void lead() {
    try {
      Cache cache(credentials_, [this] { return goes_on(); });
      Writer writer(credentials_, [this] { return leads(); }, cache, log_);
      log_.say("holding the Lease, and watching the cluster");
      while (goes_on()) pass(cache, writer);
    } catch (const std::exception& error) {
      if (goes_on()) log_.complain(fmt::format("{}; listing again", error.what()));
      if (goes_on()) std::this_thread::sleep_for(kLongestPause);
    }
    if (!leads()) log_.complain("the Lease is lost, so nothing is placed until it is regained");
  }

  void pass(Cache& cache, Writer& writer) {
    const Snapshot snapshot = cache.snapshot();
    writer.forget_all_but(snapshot.jobs);
    planner_.plan(snapshot, {wall_now(), steady_now()}, [&](const Decision& decision) {
      if (!stop_) writer.carry_out(decision);
    });
    std::this_thread::sleep_for(kGlance);  // Changes come in bursts.
    cache.await_change(kLongestPause);
  }

  const Credentials& credentials_;
  const std::atomic<bool>& stop_;
  Log& log_;
  Planner planner_;
  Leadership leadership_;
  int term_ = 0;
};

}  // namespace

void run_controller(const Credentials& credentials, const ControllerOptions& options,
                    const std::atomic<bool>& stop, Log& log) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // which TLS raises on a closed connection
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // or no search's end could be told
  Controller(credentials, options, stop, log).run();
}

}  // namespace podfit::detail::controller
