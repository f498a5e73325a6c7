#include "formats/profile/kineto.hpp"

#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <span>
#include <system_error>

#include "podfit/error.hpp"
#include "podfit/limits.hpp"

namespace podfit::detail::formats::profile {
namespace {

/// RapidJSON's stream of bytes. zlib passes a plain file through.
class InflatedBytes {
 public:
  using Ch = char;

  explicit InflatedBytes(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rb")) {
    if (!file_) throw InputError("cannot be read: " + std::generic_category().message(errno));
    refill();
  }

  // NOLINTBEGIN(readability-identifier-naming): the library's names
  [[nodiscard]] char Peek() const { return block_[at_]; }
  [[nodiscard]] std::size_t Tell() const { return passed_ + at_; }
  char Take() {
    const char byte = block_[at_];
    if (++at_ >= size_) refill();
    return byte;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  void refill() {
    const int read = gzread(file_.get(), block_.data(), block_.size());
    if (read < 0) throw InputError("cannot be read, or is a damaged gzip file");
    passed_ += size_;
    size_ = read;
    at_ = 0;
    if (read == 0) block_[0] = '\0';
  }

  std::unique_ptr<gzFile_s, Close> file_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16);
  std::size_t passed_ = 0;
  std::size_t size_ = 0;
  std::size_t at_ = 0;
};

struct EventKey {
  std::string_view name;
  std::string Event::* member;
};

constexpr EventKey kEventKeys[] = {{"name", &Event::name},
                                   {"cat", &Event::category},
                                   {"ts", &Event::start},
                                   {"dur", &Event::duration}};
constexpr EventKey kArgumentKeys[] = {{"finished", &Event::finished},
                                      {"Collective name", &Event::collective},
                                      {"dtype", &Event::type},
                                      {"In msg nelems", &Event::elements_in},
                                      {"Out msg nelems", &Event::elements_out},
                                      {"In split size", &Event::splits},
                                      {"Process Group Name", &Event::group},
                                      {"Process Group Description", &Event::description},
                                      {"Group size", &Event::size},
                                      {"Process Group Ranks", &Event::members},
                                      {"Dst Rank", &Event::peer},
                                      {"Rank", &Event::peer_in_group}};
constexpr EventKey kGroupKeys[] = {{"pg_name", &Event::group}, {"ranks", &Event::members}};

/// Holds one event at a time, and keeps those that matter.
class EventSieve : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventSieve> {
 public:
  KinetoTrace finish() {
    if (!has_events_) throw InputError("is no PyTorch profiler trace: it has no 'traceEvents'");
    return std::move(trace_);
  }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method): the
  // library's names
  bool StartObject() { return descend(); }
  bool StartArray() { return descend(); }
  bool EndArray(unsigned /*size*/) { return ascend(); }
  bool EndObject(unsigned /*size*/) {
    if (section_ == Section::kEvents && depth_ == kEventDepth) end_event();
    if (section_ == Section::kRun && depth_ == kInnerDepth) end_group();
    return ascend();
  }
  bool Bool(bool value) { return add(value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) { return add({text, size}); }
  bool String(const char* text, unsigned size, bool /*copy*/) { return add({text, size}); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    const std::string_view key(text, size);
    if (depth_ == 1) enter(key);
    value_ = value_for(key);
    value_depth_ = depth_;
    if (value_) value_->clear();
    return true;
  }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

 private:
  enum class Section : std::uint8_t { kOther, kEvents, kRun };
  static constexpr int kRunDepth = 2;
  static constexpr int kEventDepth = 3;
  static constexpr int kInnerDepth = 4;  ///< an event's arguments, or a group of `pg_config`

  bool descend() {
    if (++depth_ <= limits::kNesting) return true;
    throw InputError(fmt::format("is nested deeper than {} levels", limits::kNesting));
  }

  bool ascend() {
    if (--depth_ < value_depth_) value_ = nullptr;
    return true;
  }

  bool add(std::string_view text) {
    if (!value_) return true;
    if (!value_->empty()) value_->push_back(',');
    value_->append(text);
    return true;
  }

  void enter(std::string_view key) {
    section_ = Section::kOther;
    if (key == "traceEvents") section_ = Section::kEvents;
    if (key == "distributedInfo") section_ = Section::kRun;
    has_events_ |= section_ == Section::kEvents;
  }

  std::string* among(std::span<const EventKey> keys, std::string_view key) {
    for (const auto& [name, member] : keys) {
      if (name == key) return &(event_.*member);
    }
    return nullptr;
  }

  std::string* value_for(std::string_view key) {
    if (section_ == Section::kEvents) {
      if (depth_ == kEventDepth) return among(kEventKeys, key);
      if (depth_ == kInnerDepth) return among(kArgumentKeys, key);
    } else if (section_ == Section::kRun) {
      if (depth_ == kRunDepth && key == "rank") return &trace_.rank;
      if (depth_ == kRunDepth && key == "world_size") return &trace_.world_size;
      if (depth_ == kInnerDepth) return among(kGroupKeys, key);
    }
    return nullptr;
  }

  void end_group() {
    if (!event_.group.empty()) trace_.members[event_.group] = event_.members;
    event_ = {};
  }

  void end_event() {
    const std::string& name = event_.name;
    if (name == "record_param_comms") {
      trace_.calls.push_back(event_);
    } else if (name.starts_with("ProfilerStep#")) {
      if (event_.category != "gpu_user_annotation") trace_.steps.push_back(event_);
    } else if (name.starts_with("nccl:") && name.ends_with("_tensor_coalesced")) {
      trace_.batch_markers.insert(name);
    } else if (name.starts_with("cudaGraphLaunch") || name.starts_with("hipGraphLaunch")) {
      trace_.has_cuda_graphs = true;
    } else if (event_.category == "kernel" && name.find("deep_ep::") != std::string::npos) {
      trace_.has_deep_ep = true;
    }
    event_ = {};
  }

  KinetoTrace trace_;
  Event event_;
  Section section_ = Section::kOther;
  bool has_events_ = false;
  int depth_ = 0;
  std::string* value_ = nullptr;  ///< where the value of the last key goes, if it is wanted
  int value_depth_ = 0;
};

}  // namespace

KinetoTrace read_kineto(const std::filesystem::path& path) {
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  InflatedBytes bytes(path);
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, InflatedBytes> stream(bytes);
  EventSieve sieve;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, sieve);
  if (!result.IsError()) return sieve.finish();
  std::string_view cause = rapidjson::GetParseError_En(result.Code());
  cause.remove_suffix(1);
  throw InputError(
      fmt::format("byte {}: not valid JSON in UTF-8, or cut short ({})", result.Offset(), cause));
}

}  // namespace podfit::detail::formats::profile
