#include "cli/progress.hpp"

#include <fmt/format.h>

#include <ostream>
#include <string_view>

#include "cli/interrupt.hpp"
#include "core/text.hpp"

namespace podfit {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";
constexpr double kRedrawSeconds = 0.1;

}  // namespace

ProgressLine::~ProgressLine() {
  if (drawn_) terminal_ << kWipeLine << std::flush;
}

void ProgressLine::show(const Progress& progress) {
  if (progress.seconds < next_seconds_) return;
  next_seconds_ = progress.seconds + kRedrawSeconds;
  drawn_ = true;
  terminal_ << fmt::format("{}{:.1f} s, round {}, cost {} (Ctrl-C takes it)", kWipeLine,
                           progress.seconds, with_commas(progress.rounds),
                           with_commas(progress.cost))
            << std::flush;
}

void watch_search(SearchOptions& options, ProgressLine& line, const Console& console) {
  if (console.err_is_terminal) {
    options.on_progress = [&line](const Progress& progress) { line.show(progress); };
  }
  options.cancel = &InterruptGuard::flag();
}

}  // namespace podfit
