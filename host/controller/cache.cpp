#include "controller/cache.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/clusters/inventories/fields.hpp"

namespace podfit::detail::controller {
namespace {

constexpr int kPageItems = 500;
constexpr int kWatchSeconds = 240;

/// Versions are decimal numbers of any length.
bool is_later(const std::string& version, const std::string& other) {
  return version.size() != other.size() ? version.size() > other.size() : version > other;
}

std::string version_in(const formats::JsonValue& object) {
  return object.at("metadata").at("resourceVersion").string();
}

}  // namespace

template <typename Object>
struct Cache::Feed {
  std::string path;
  Object (*read)(const formats::JsonValue&);
  Objects<Object>* objects;
  std::string version;  // up to which `objects` are known
};

Cache::Cache(const Credentials& credentials, const std::function<bool()>& is_wanted)
    : credentials_(credentials) {
  Connection connection(credentials, is_wanted);
  try {
    start<NodeObject>({"/api/v1/nodes", read_node_object, &state_.nodes}, connection);
    start<JobObject>({"/apis/batch/v1/jobs", read_job_object, &state_.jobs}, connection);
    start<PodObject>({"/api/v1/pods", read_pod_object, &state_.pods}, connection);
  } catch (...) {
    is_closing_ = true;
    throw;
  }
}

Cache::~Cache() {
  is_closing_ = true;
}

template <typename Object>
void Cache::start(Feed<Object> feed, Connection& connection) {
  std::string next;
  do {
    const Response page = connection.send(
        "GET", fmt::format("{}?limit={}&continue={}", feed.path, kPageItems, url_escaped(next)));
    page.require_ok("list " + feed.path);
    const formats::JsonDocument list(page.body, feed.path);
    for (const auto& item : formats::list_field(list.root(), "items"))
      store(*feed.objects, feed.read(item), true);
    feed.version = version_in(list.root());
    next = formats::text_field(list.root().at("metadata"), "continue");
  } while (!next.empty());
  watchers_.emplace_back([this, feed] { follow(feed); });
}

template <typename Object>
void Cache::follow(Feed<Object> feed) {
  const auto take = [&](std::string_view line) {
    const formats::JsonDocument event(line, feed.path);
    const std::string& type = event.root().at("type").string();
    const formats::JsonValue object = event.root().at("object");
    if (type == "ERROR")
      throw ApiError(fmt::format("the watch of {} has ended: {}", feed.path,
                                 printable(formats::text_field(object, "message"))));
    feed.version = version_in(object);
    if (type == "ADDED" || type == "MODIFIED") store(*feed.objects, feed.read(object), true);
    if (type != "DELETED") return;
    const std::scoped_lock lock(mutex_);
    feed.objects->erase(object.at("metadata").at("uid").string());
    has_news_ = true;
    changed_.notify_all();
  };
  try {
    Connection connection(credentials_, [this] { return !is_closing_; });
    while (true) {
      const std::string path =
          fmt::format("{}?watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                      feed.path, kWatchSeconds, url_escaped(feed.version));
      connection.stream(path, Seconds(kWatchSeconds + 10), take).require_ok("watch " + feed.path);
      std::this_thread::sleep_for(Seconds(0.1));  // in case a server ends every watch at once
    }
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    if (failure_.empty()) failure_ = error.what();
    has_news_ = true;
    changed_.notify_all();
  }
}

template <typename Object>
void Cache::store(Objects<Object>& objects, Object object, bool may_be_new) {
  const auto stored = std::make_shared<const Object>(std::move(object));
  const std::scoped_lock lock(mutex_);
  const auto known = objects.find(stored->meta.uid);
  if (known == objects.end() ? !may_be_new
                             : !is_later(stored->meta.version, known->second->meta.version))
    return;
  objects[stored->meta.uid] = stored;
  has_news_ = true;
  changed_.notify_all();
}

void Cache::await_change(Seconds limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, limit, [this] { return has_news_; });
}

Snapshot Cache::snapshot() {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) throw ApiError(failure_);
  has_news_ = false;
  return state_;
}

void Cache::note_pod(std::string_view json) {
  store(state_.pods, read_pod_object(formats::JsonDocument(json, "a pod").root()), false);
}

void Cache::note_job(std::string_view json) {
  store(state_.jobs, read_job_object(formats::JsonDocument(json, "a Job").root()), false);
}

}  // namespace podfit::detail::controller
