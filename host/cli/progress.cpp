#include "cli/progress.hpp"

#include <fmt/format.h>

#include <ostream>
#include <string>
#include <string_view>

#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "core/text.hpp"

namespace podfit::detail::cli {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";
constexpr double kRedrawSeconds = 0.1;
constexpr int kBarCells = 24;

}  // namespace

ProgressLine::~ProgressLine() {
  if (drawn_) terminal_ << kWipeLine << std::flush;
}

void ProgressLine::show(const Progress& progress) {
  if (!is_due(progress.seconds)) return;
  draw(fmt::format("{:.1f} s, round {}, cost {} (Ctrl-C takes it)", progress.seconds,
                   with_commas(progress.rounds), with_commas(progress.cost)));
}

void ProgressLine::show(std::string_view policy, const ReplayProgress& progress, double seconds) {
  if (progress.jobs == 0 || !is_due(seconds)) return;
  const std::string bar(kBarCells * progress.done / progress.jobs, '#');
  draw(fmt::format("{} [{:{}}] {} of {}, {:.0f} s", policy, bar, kBarCells,
                   with_commas(progress.done), counted(progress.jobs, "job"), seconds));
}

bool ProgressLine::is_due(double seconds) {
  if (seconds < next_seconds_) return false;
  next_seconds_ = seconds + kRedrawSeconds;
  return true;
}

void ProgressLine::draw(std::string_view text) {
  drawn_ = true;
  terminal_ << fmt::format("{}{}", kWipeLine, text) << std::flush;
}

void watch(SearchOptions& options, const Console& console, const std::function<bool()>& search) {
  bool is_cancelled = false;
  {
    ProgressLine line(console.err);
    if (console.err_is_terminal) {
      options.on_progress = [&line](const Progress& progress) { line.show(progress); };
    }
    options.cancel = &InterruptGuard::flag();
    is_cancelled = search();
    options.on_progress = nullptr;
  }
  if (is_cancelled) console.err << "podfit: interrupted; this is the best so far\n";
}

Reply run_watched(int threads, Call call, const Console& console) {
  warn(console, call.warnings);
  Reply reply;
  watch(call.options.search, console, [&] {
    Solver solver(threads);
    reply = run(solver, call);
    return reply.report()->cancelled;
  });
  return reply;
}

}  // namespace podfit::detail::cli
