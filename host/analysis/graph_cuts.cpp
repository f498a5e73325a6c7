#include "analysis/graph_cuts.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace podfit {
namespace {

struct Link {
  Bytes weight = 0;
  int first = 0;
  int second = 0;
};

/// Kruskal's algorithm.
std::vector<Bytes> heaviest_forest(const Graph& graph) {
  std::vector<Link> links;
  links.reserve(graph.edge_ends() / 2);
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Edge& edge : graph.edges(vertex)) {
      if (edge.to > vertex) links.push_back({edge.weight, vertex, edge.to});
    }
  }
  std::ranges::sort(links, std::greater{}, &Link::weight);

  std::vector<int> parent(graph.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int vertex) {
    while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
    return vertex;
  };
  std::vector<Bytes> forest;
  for (const Link& link : links) {
    const int first = root(link.first);
    const int second = root(link.second);
    if (first == second) continue;
    parent[first] = second;
    forest.push_back(link.weight);
  }
  return forest;
}

}  // namespace

GraphCuts::GraphCuts(const Graph& graph) : graph_(graph), forest_(heaviest_forest(graph)) {}

Bytes GraphCuts::least_cut(int fewest_parts, int largest_part) const {
  return std::max(by_connectivity(fewest_parts), by_degrees(largest_part));
}

/// Of a forest on n vertices, k parts keep at most n - k edges.
Bytes GraphCuts::by_connectivity(int fewest_parts) const {
  const int kept = std::min(graph_.size() - fewest_parts, static_cast<int>(forest_.size()));
  return std::reduce(forest_.begin() + kept, forest_.end());
}

/// A vertex keeps at most one edge for each other vertex of its part.
Bytes GraphCuts::by_degrees(int largest_part) const {
  Bytes twice_the_cut = 0;
  std::vector<Bytes> weights;
  for (int vertex = 0; vertex < graph_.size(); ++vertex) {
    if (graph_.degree(vertex) < largest_part) continue;
    weights.clear();
    for (const Edge& edge : graph_.edges(vertex)) weights.push_back(edge.weight);
    const auto first_lost = weights.begin() + (largest_part - 1);
    std::ranges::nth_element(weights, first_lost, std::greater{});
    twice_the_cut += std::reduce(first_lost, weights.end());
  }
  return divide_up<Bytes>(twice_the_cut, 2);
}

}  // namespace podfit
