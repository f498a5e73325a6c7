#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <ostream>
#include <thread>

#include "cli/call_flags.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "core/sequences.hpp"
#include "core/text.hpp"
#include "formats/json_literal.hpp"
#include "formats/text_file.hpp"
#include "submit/slurm_job.hpp"

namespace podfit::detail::cli {
namespace {

/// While this lives, the signals that end a session are only noted.
class SessionSignals {
 public:
  SessionSignals() {
    is_raised = is_interrupt = false;
    struct sigaction action{};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int number) {
      if (number == SIGINT) is_interrupt = true;
      if (number != SIGPIPE) is_raised = true;
    };
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      ::sigaction(number, nullptr, &previous_[number]);
      const bool is_under_nohup = number == SIGHUP && previous_[number].sa_handler == SIG_IGN;
      if (!is_under_nohup) ::sigaction(number, &action, nullptr);
    }
  }
  ~SessionSignals() {
    for (const auto& [number, action] : previous_) ::sigaction(number, &action, nullptr);
  }
  SessionSignals(const SessionSignals&) = delete;
  SessionSignals& operator=(const SessionSignals&) = delete;

  static inline std::atomic<bool> is_raised;
  static inline std::atomic<bool> is_interrupt;

 private:
  std::map<int, struct sigaction> previous_;
};

class SubmitTerminal final : public submit::Attendant {
 public:
  SubmitTerminal(const submit::SlurmJob& job, const Console& console, bool is_json)
      : job_(job), console_(console), is_json_(is_json) {}

  double now() override {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  void sleep(double seconds) override {
    const submit::Signal before = signal();
    for (const double end = now() + seconds; now() < end && signal() == before;)
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(end - now(), 0.05)));
  }

  submit::Signal signal() override {
    if (SessionSignals::is_interrupt) return submit::Signal::kInterrupt;
    return SessionSignals::is_raised ? submit::Signal::kLeave : submit::Signal::kNone;
  }

  void report_start(const submit::NodeSet& nodes) override {
    submit::Order order;
    try {
      order = job_.order(nodes);
    } catch (const NoFitError& error) {
      throw submit::JobError(fmt::format("job {} fails on the nodes that Slurm gave it, {}: {}",
                                         job_.id(), submit::hostlist_of(nodes), error.what()));
    }
    report(
        "running",
        fmt::format(R"(, "nodes": [{}], "cost": {})",
                    fmt::join(transformed(order.nodes, formats::json_literal), ", "), order.cost),
        fmt::format("on {}, at a cost of {}", submit::hostlist_of(nodes), with_commas(order.cost)));
  }

  void report_hand_over() override { report("queued", "", "for the nodes that Slurm chooses"); }

  void warn(const std::string& warning) override { cli::warn(console_, {&warning, 1}); }

 private:
  void report(std::string_view state, std::string_view members, std::string_view words) const {
    const std::optional<int> segment = job_.segment();
    if (is_json_) {
      console_.out << fmt::format(R"({{"job_id": {}, "state": "{}", "segment": {}{}}})", job_.id(),
                                  state, segment ? std::to_string(*segment) : "null", members);
    } else {
      console_.out << fmt::format("Job {} is {} {}{}.", job_.id(), state, words,
                                  segment ? fmt::format(", in segments of {}", *segment) : "");
    }
    console_.out << '\n' << std::flush;
  }

  const submit::SlurmJob& job_;
  const Console& console_;
  bool is_json_;
};

OptionGroup slurm_cluster_options() {
  OptionGroup group = cluster_options().reworded("resource", "The GRES that counts devices (gpu)");
  std::erase_if(group.options, [](const Option& option) {
    return !scan::is_among(option.name, "pod-tier tier-costs resource");
  });
  return group;
}

submit::Patience read_patience(const Arguments& arguments) {
  const auto seconds = [&](std::string_view option, double least, double usual) {
    constexpr double kYear = 365 * 86'400;
    const double value = arguments.number(option).value_or(usual);
    if (value >= least && value <= kYear) return value;
    throw InputError(fmt::format("--{}: must be from {} seconds to a year", option, least));
  };
  const submit::Patience usual;
  return {.max_wait = seconds("max-wait", 0, usual.max_wait),
          .poll = seconds("poll", 0.01, usual.poll),
          .follows = arguments.is_on("follow")};
}

/// The same program with the same options, less those that name a file.
submit::Ordering ordering_of(const Arguments& arguments) {
  submit::Ordering ordering{{std::filesystem::read_symlink("/proc/self/exe"), "submit"}};
  const auto carry = [&](const std::string& option) {
    for (const std::string& value : arguments.texts(option))
      ordering.command.push_back(fmt::format("--{}={}", option, value));
  };
  carry("resource");
  for (const OptionGroup& group :
       {search_options(), rule_options(), time_options().without({"hardware"})}) {
    for (const Option& option : group.options) carry(option.name);
  }
  const std::optional<std::string> hardware = arguments.text("hardware");
  if (!hardware || find_hardware(*hardware)) {
    carry("hardware");
  } else if (std::filesystem::is_regular_file(*hardware)) {
    ordering.hardware = formats::read_text(*hardware);
  } else {
    throw InputError("--hardware: submit needs a preset or a regular file");
  }
  return ordering;
}

void order_own_allocation(const std::filesystem::path& folder, const Arguments& arguments) {
  const char* allocation = std::getenv("SLURM_JOB_NODELIST");  // NOLINT(concurrency-mt-unsafe)
  if (allocation == nullptr) throw InputError("--inside is for submit's own script, inside a job");
  Solver solver(read_threads(arguments));
  const submit::Order order = submit::order_allocation(
      solver, formats::read_text(folder / submit::kCargoFile), read_call_flags(arguments),
      submit::nodes_in(allocation), arguments.text("resource").value_or(""));
  write_file(folder / submit::kLaunchFile, order.launch);
  write_file(folder / submit::kNodesFile, fmt::format("{}\n", fmt::join(order.nodes, ",")));
}

submit::Submission read_submission(const Arguments& arguments, const Console& console) {
  ClusterOptions cluster;
  read_flags(arguments, requests::cluster_rows(cluster));
  CallOptions options = read_call_flags(arguments);
  options.search.cancel = &SessionSignals::is_raised;
  JobSpec job = load_job(arguments.text("job"), arguments, console);
  if (job.roles) {
    throw InputError(job.source +
                     ": has roles, but 'submit' starts one program; place it, then launch each "
                     "role with --role NAME --format slurm");
  }
  return {std::move(job),         std::move(options),
          std::move(cluster),     submit::BatchScript(arguments.texts(kPassedOn)),
          ordering_of(arguments), read_patience(arguments)};
}

void run_submit(const Arguments& arguments, const Console& console) {
  if (const auto folder = arguments.text("inside")) {
    order_own_allocation(*folder, arguments);
    return;
  }
  constexpr std::string_view kLineForms[] = {"table", "json"};
  const bool is_json = arguments.word<bool>("format", kLineForms).value_or(false);
  submit::Submission submission = read_submission(arguments, console);

  const bool heeds_order = submission.script.heeds_order();

  const SessionSignals signals;
  Solver solver(read_threads(arguments));
  std::optional<submit::SlurmJob> job;
  try {
    job.emplace(solver, std::move(submission));
  } catch (const Error&) {
    if (!SessionSignals::is_raised) throw;
  }
  if (SessionSignals::is_raised) throw InterruptedError("interrupted; nothing was submitted");
  warn(console, job->warnings());
  console.err << job->submit();
  console.err << fmt::format("podfit: submitted job {}\n", job->id());

  SubmitTerminal terminal(*job, console, is_json);
  if (!heeds_order) {
    terminal.warn(
        "the script names neither PODFIT_LAUNCH nor PODFIT_NODES, so its ranks may not start in "
        "podfit's order; put sh \"$PODFIT_LAUNCH\" in place of srun and torchrun");
  }
  const submit::Parting parting = submit::shepherd(*job, terminal, job->patience());
  if (parting == submit::Parting::kDone) return;
  throw InterruptedError(
      fmt::format("interrupted; job {} is {}", job->id(),
                  parting == submit::Parting::kCancelled ? "cancelled" : "left running"));
}

}  // namespace

Command submit_command() {
  const submit::Patience usual;
  const OptionGroup own{
      "Submit",
      {{"max-wait", "SECONDS",
        with_default("Then let Slurm choose, or cancel a job that has rules", usual.max_wait)},
       {"poll", "SECONDS", with_default("Between looks at the cluster", usual.poll)},
       {"follow", "", "Stay until the job ends, and place it again if it is requeued"},
       {"format", "NAME", "table (default), or json: a line for each start or hand-over"},
       {"inside", "FOLDER", "For submit's own script: order the allocation that it runs in"}}};
  return {.name = "submit",
          .summary = "Submit a batch script to Slurm, and start it on well-placed nodes",
          .usage = "--job FILE [OPTION...] -- [SBATCH_OPTION...] SCRIPT [ARG...]",
          .examples = R"(  podfit submit --job job.json --keep ep -- --time=4:00:00 train.sh
  podfit submit --job job.json --follow --format json -- --partition=h100 train.sh --lr=3e-4
)",
          .groups = {own, slurm_cluster_options(), job_options(), search_options(),
                     rule_options().reworded("nodes", "Use only these nodes"), time_options()},
          .run = run_submit,
          .passes_words_on = true};
}

}  // namespace podfit::detail::cli
