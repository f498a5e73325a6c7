#pragma once

#include <optional>
#include <vector>

namespace podfit::detail::model {

/// One axis of a mesh of ranks.
struct Dimension {
  int size = 1;
  int stride = 1;

  [[nodiscard]] int position(int rank) const { return rank / stride % size; }
  [[nodiscard]] int span() const { return size * stride; }
  bool operator==(const Dimension&) const = default;
};

/// The ranks of a job in equal groups, whose members differ only along some axes of a mesh.
class Partition {
 public:
  Partition(int ranks, std::vector<Dimension> dimensions);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] int group_size() const;

  /// No group has more members in a task, if tasks have so many ranks.
  [[nodiscard]] int most_in_task(int ranks_per_task) const;

  /// The one axis that the groups lie along, if the axes adjoin and so act as one.
  [[nodiscard]] std::optional<Dimension> as_one_dimension() const;

  /// Ranks ascend in a group, and groups by first rank.
  [[nodiscard]] std::vector<std::vector<int>> groups() const;

  bool operator==(const Partition&) const = default;

 private:
  int ranks_;
  /// By ascending stride. None has size 1, and no two adjoin.
  std::vector<Dimension> dimensions_;
};

}  // namespace podfit::detail::model
