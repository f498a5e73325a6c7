#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "cuda/launches.cuh"

namespace podfit::detail::gpu {

/// Gives `move(pointer, count)` each array of a batch and of its `epochs`, to change the pointer.
void for_each_array(RunBatch& batch, std::span<Epoch> epochs, const auto& move) {
  GraphView& graph = batch.graph;
  move(graph.followers, graph.first_follower[graph.size]);
  move(graph.first_follower, graph.size + 1);
  move(graph.first_before, graph.size + 1);
  move(graph.steps, graph.size);
  for (Epoch& epoch : epochs) {
    LinkView& links = epoch.links;
    move(links.uses, links.first_use[links.entries + links.links]);
    move(links.first_use, links.entries + links.links + 1);
    move(links.alone, links.entries);
  }
  batch.epochs = epochs.data();
  move(batch.epochs, batch.epoch_count);
  move(batch.runs, batch.run_count);
}

/// One copy in, one launch and one wait. As many runs go at once as `room` has scratch for.
inline void simulate_on_device(RunBatch batch, std::span<double> seconds, std::size_t room,
                               Arena& arena, const Stream& stream) {
  if (batch.run_count == 0) return;
  std::vector<Epoch> epochs(batch.epochs, batch.epochs + batch.epoch_count);
  const std::size_t each =
      Arena::bytes_for<std::byte>(Simulation::bytes_for(batch, epochs.front().links.entries) + 1);
  std::size_t twinned = Arena::bytes_for<double>(batch.run_count);
  for_each_array(batch, epochs, [&]<typename Value>(const Value*&, int count) {
    twinned += Arena::bytes_for<Value>(count);
  });
  const std::size_t blocks =
      std::clamp<std::size_t>((std::max(room, twinned) - twinned) / each, 1, batch.run_count);
  arena.reset(twinned, blocks * each);
  for_each_array(batch, epochs,
                 [&](auto*& values, int count) { values = arena.stage(values, count); });
  arena.upload(stream);
  auto* results = arena.take<double>(batch.run_count);
  launch_simulations(batch, results, arena.take<std::byte>(blocks * each), each,
                     static_cast<int>(blocks), stream);
  const double* found = arena.download(results, batch.run_count, stream);
  stream.wait();
  std::copy_n(found, batch.run_count, seconds.begin());
}

}  // namespace podfit::detail::gpu
