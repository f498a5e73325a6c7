#include "submit/slurm_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "core/with_context.hpp"

namespace podfit::detail::submit {
namespace {

std::string start_time(double seconds) {
  return seconds > 0 ? fmt::format("now+{}", std::llround(std::ceil(seconds))) : "now";
}

Phase phase_of(std::string_view state) {
  if (state == "PENDING") return Phase::kPending;
  if (state == "COMPLETED") return Phase::kCompleted;
  if (scan::is_among(state, "RUNNING CONFIGURING SUSPENDED STOPPED SIGNALING RESIZING"))
    return Phase::kRunning;
  if (scan::is_among(state, "COMPLETING STAGE_OUT REQUEUED REQUEUE_FED")) return Phase::kEnding;
  const bool is_held = scan::is_among(state, "REQUEUE_HOLD SPECIAL_EXIT RESV_DEL_HOLD");
  return is_held ? Phase::kPending : Phase::kFailed;
}

bool is_unanswered(const Finished& finished) {
  return finished.says("Unable to contact slurm controller") || finished.says("timed out") ||
         finished.says("Zero Bytes") || finished.says("Communication connection failure");
}

NodeSet nodes_of_reservation(const std::string& name, const std::atomic<bool>* cancel) {
  const std::string all = output_of({"scontrol", "--oneliner", "show", "reservation"}, cancel);
  const std::vector<std::string_view> wanted = scan::split(name, ',');
  NodeSet nodes;
  for (std::string_view rest = all; !rest.empty();) {
    std::string_view line = scan::take_line(rest);
    if (!scan::take(line, "ReservationName=")) continue;
    if (std::ranges::count(wanted, scan::take_item(line, ' ')) == 0) continue;
    while (!line.empty() && !scan::take(line, "Nodes=")) scan::take_item(line, ' ');
    nodes.merge(nodes_in(scan::take_item(line, ' ')));
  }
  return nodes;
}

}  // namespace

SlurmJob::SlurmJob(Solver& solver, Submission submission)
    : solver_(solver),
      submission_(std::move(submission)),
      trial_(try_sbatch({"--verbose"})),
      asked_(trial_, submission_.cluster.resource.empty() ? "gpu" : submission_.cluster.resource) {
  asked_.refuse_clashes(patience().follows);
  if (is_unanswered(trial_)) trial_.check();
  read_site();
  // sbatch best explains a GRES, a partition or a feature that does not exist.
  try {
    snapshot_.emplace(site_, output_of(Snapshot::command(), cancel()));
  } catch (const InputError&) {
    if (trial_.is_success) throw;
    throw InputError(trial_.complaint());
  }
  if (!trial_.is_success && snapshot_->pools(asked_).empty()) throw InputError(trial_.complaint());

  const Cluster& cluster = snapshot_->cluster();
  JobSpec& spec = submission_.job;
  spec.assume_ranks_per_node(cluster.usual_node_size());
  const SharedJob job(spec);
  CallOptions options = submission_.options;
  const bool has_rules = !options.search.rules.empty();
  const Call call = place_call(std::make_shared<Cluster>(cluster), job, options);
  warnings_ = call.warnings;
  options.search.rules.nodes.clear();  // `Site::only` has them, and heeds what is in use
  submission_.patience.has_rules =
      has_rules ||
      std::ranges::any_of(call.jobs.front().settled->job.traffic, &Traffic::stays_in_pod);
  chooser_.emplace(solver_, job, std::move(options), asked_);
  shape_ = chooser_->shape(*snapshot_, site_.block_size());
  submission_.ordering.cargo = pack_cargo(spec, cluster, shape_.ranks);
}

void SlurmJob::read_site() {
  site_.topology = output_of({"scontrol", "show", "topology"}, cancel());
  if (trimmed(site_.topology).empty())
    throw InputError("'scontrol show topology' shows nothing; submit needs topology/tree or block");
  site_.options = submission_.cluster;
  site_.options.resource = asked_.typed_resource();
  if (site_.block_size() && !site_.options.pod_tier.empty())
    throw InputError("--pod-tier is for topology/tree: under blocks, a Pod is a base block");
  site_.excluded = with_context("--exclude", [&] { return nodes_in(asked_.text("exclude")); });
  if (asked_.has("reservation"))
    site_.reservation = nodes_of_reservation(asked_.text("reservation"), cancel());
  if (const Words& only = submission_.options.search.rules.nodes; !only.empty())
    site_.only.emplace(only.begin(), only.end());
}

Finished SlurmJob::try_sbatch(Words added) const {
  added.emplace_back("--test-only");
  return run_program(submission_.script.sbatch(added), submission_.script.header(), cancel());
}

std::string SlurmJob::submit() {
  const BatchScript& script = submission_.script;
  Words added = asked_.completion(shape_);
  added.push_back("--begin=" + start_time(patience().deferral(patience().max_wait)));
  added.emplace_back("--parsable");
  if (!asked_.has("job-name")) added.push_back("--job-name=" + script.name());
  // No signal ends this command, or the job's id would be lost.
  const Finished sbatch = run_program(script.sbatch(added), script.wrapper(submission_.ordering));
  if (!sbatch.is_success && is_unanswered(sbatch))
    throw SlurmError(sbatch.complaint() + "; if squeue shows the job, Slurm will start it");
  if (!sbatch.is_success) throw InputError(sbatch.complaint());
  for (std::string_view rest = sbatch.out; !rest.empty();) {
    std::string_view line = scan::take_line(rest);
    const std::string_view number = scan::take_item(line, ';');
    if (scan::are_digits(number)) id_ = number;
  }
  if (id_.empty()) throw InputError("sbatch gave no job's id, as under --test-only");
  return sbatch.err;
}

Order SlurmJob::order(const NodeSet& allocation) const {
  return order_allocation(solver_, submission_.ordering.cargo, submission_.options, allocation,
                          submission_.cluster.resource);
}

JobStatus SlurmJob::status() {
  const Finished squeue =
      run_program({"squeue", "--noheader", "--all", "--states=all", "--jobs=" + id_,
                   "--Format=State:|,RestartCnt:|,Requeue:|,Partition:|,NodeList:|,Reason:|"});
  if (squeue.says("Invalid job id"))
    throw JobError(fmt::format("job {} has left the queue, and how it ended is not known", id_));
  squeue.check();
  std::string_view row = squeue.out;
  const auto next = [&] { return trimmed(scan::take_item(row, '|')); };
  const std::string_view state = next();
  const auto restarts = parse_whole_number(next());
  if (!restarts)
    throw SlurmError(fmt::format("squeue: shows job {} as {}", id_, quote(squeue.out)));
  may_requeue_ = next() == "1";
  partitions_ = next();
  return {phase_of(state), std::string(state), static_cast<int>(*restarts), nodes_in(next()),
          next() == "BadConstraints"};
}

void SlurmJob::look() {
  const std::string listing = output_of(Snapshot::command(), cancel());
  try {
    snapshot_ = Snapshot(site_, listing);
  } catch (const InputError& error) {
    throw SlurmError(error.what());  // It could be read before, so it may be again.
  }
  snapshot_->set_partitions(partitions_);
}

std::optional<NodeSet> SlurmJob::choose() {
  // podfit does not count features, and nor does sbatch's trial.
  if (asked_.text("constraint").find('*') != std::string::npos) return std::nullopt;
  look();
  NodeSet nodes = chooser_->nodes(*snapshot_, shape_);
  // The queue is read only once there is room, and after the search, to see the latest pins.
  if (snapshot_->note_claims(output_of(Snapshot::claims_command(), cancel()), nodes))
    nodes = chooser_->nodes(*snapshot_, shape_);
  // Slurm holds a job whose pin it finds impossible, and only it knows all the reasons.
  Words added = asked_.completion(shape_);
  added.push_back("--partition=" + partitions_);
  if (!shape_.segment) {
    added.push_back("--nodelist=" + hostlist_of(nodes));
  } else if (const NodeSet others = snapshot_->all_but(nodes); !others.empty()) {
    added.push_back("--exclude=" + hostlist_of(others));
  }
  if (!try_sbatch(added).says("node configuration is not available")) return nodes;
  if (has_room_on(nodes)) return std::nullopt;
  throw NoFitError("a node was lost while the job was being placed");
}

bool SlurmJob::has_room_on(const NodeSet& nodes) {
  look();
  return snapshot_->with_room(nodes, asked_, shape_, Moment::kNow) == nodes;
}

Finished SlurmJob::update(const Words& settings) const {
  Words words = {"scontrol", "update", "JobId=" + id_};
  words.insert(words.end(), settings.begin(), settings.end());
  return run_program(words);
}

bool SlurmJob::begin_in(double seconds) {
  const Finished scontrol = update({"StartTime=" + start_time(seconds)});
  if (scontrol.says("no longer pending") || scontrol.says("already finished")) return false;
  scontrol.check();
  return true;
}

void SlurmJob::pin(const NodeSet& nodes, bool forbids_requeue) {
  // Under blocks, a list of required nodes that spans more blocks than it must never starts.
  Words settings = {shape_.segment ? "ExcNodeList=" + hostlist_of(snapshot_->all_but(nodes))
                                   : "ReqNodeList=" + hostlist_of(nodes),
                    "StartTime=now"};
  if (forbids_requeue && may_requeue_) {
    owes_requeue_ = true;
    settings.emplace_back("Requeue=0");
  }
  update(settings).check();
}

void SlurmJob::unpin() {
  Words settings = {shape_.segment ? "ExcNodeList=" + hostlist_of(site_.excluded) : "ReqNodeList="};
  if (owes_requeue_) settings.emplace_back("Requeue=1");
  update(settings).check();
  may_requeue_ = may_requeue_ || std::exchange(owes_requeue_, false);
}

void SlurmJob::forbid_requeue() {
  update({"Requeue=0"}).check();
}

void SlurmJob::cancel_if_pending() {
  const Finished scancel = run_program({"scancel", "--state=PENDING", id_});
  if (!scancel.is_success && status().phase == Phase::kPending) scancel.check();
}

}  // namespace podfit::detail::submit
