#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/clusters/listing.hpp"
#include "formats/json.hpp"

// What Kubernetes' node lists and pod lists have in common.
namespace podfit::detail::formats {

/// The resources that count whole devices. A MIG slice, `nvidia.com/mig-*`, is not one.
inline constexpr std::string_view kDeviceResources[] = {
    "nvidia.com/gpu",  "amd.com/gpu",           "huawei.com/Ascend910", "huawei.com/npu",
    "habana.ai/gaudi", "aws.amazon.com/neuron", "google.com/tpu"};

/// The end of the annotation in which HAMi lists the GPUs that it shares out.
inline constexpr std::string_view kSharedGpusAnnotation = "/node-nvidia-register";

/// The value of a quantity such as "8", "8000m" or "1Ki", if it is whole and not negative.
[[nodiscard]] std::optional<std::int64_t> parse_quantity(std::string_view text);

/// The same for one that need not be whole, such as "500m".
[[nodiscard]] std::optional<double> parse_amount(std::string_view text);

/// The amount that `resources` gives under a name such as "cpu".
[[nodiscard]] std::optional<double> amount_of(const std::optional<JsonValue>& resources,
                                              std::string_view name);

/// How many devices `resources`, such as a container's limits, gives under this name.
[[nodiscard]] std::optional<int> device_count(const std::optional<JsonValue>& resources,
                                              std::string_view name);

/// What the containers of a pod's `spec` have set aside of a resource.
[[nodiscard]] double containers_request(const JsonValue& spec, std::string_view resource);

/// Why a pod may hold devices that its requests do not count, or nothing.
[[nodiscard]] std::string hidden_use(const JsonValue& spec, bool requests_devices);

struct KubernetesObjects {
  std::vector<JsonValue> nodes;
  std::vector<JsonValue> pods;
  bool is_one_page = false;  ///< the server had more to give
};

/// The nodes and pods of a list, or a single one. Nothing if `root` is not from Kubernetes.
[[nodiscard]] std::optional<KubernetesObjects> kubernetes_objects(const JsonValue& root);

/// Sets the levels and each host's path from `labels`, which has the labels of each host, if any.
/// `keys` are the user's, the widest first; with none, the known sets are tried. Errors blame
/// `root`.
void place_by_labels(Listing& listing, const JsonValue& root,
                     std::span<const std::optional<JsonValue>> labels,
                     std::span<const std::string> keys);

}  // namespace podfit::detail::formats
