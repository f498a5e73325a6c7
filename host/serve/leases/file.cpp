#include "serve/leases/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <limits>
#include <system_error>

#include "core/digest.hpp"
#include "core/text.hpp"
#include "formats/json.hpp"
#include "formats/json_literal.hpp"
#include "formats/text_file.hpp"
#include "serve/refusal.hpp"

namespace podfit::detail::serve {
namespace {

namespace fs = std::filesystem;

constexpr int kLeaseFileVersion = 1;

void check_system_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

SharedGrant read_record(const formats::JsonValue& record) {
  Grant grant{
      .id = record.at("id").string(),
      .key = record.at("key").string(),
      .answer = record.at("answer").string(),
      .expires_ms = record.at("expires_ms").integer(0, std::numeric_limits<std::int64_t>::max())};
  for (const auto& name : record.at("nodes").elements()) grant.nodes.push_back(name.string());
  for (const auto& [name, value] : record.at("holdings").members()) {
    HeldDevices& held = grant.holdings[std::string(name)];
    held.count = value.at("count").count(1);
    for (const auto& id : value.at("ids").elements()) held.ids.push_back(id.count(0));
  }
  grant.record = record_of(grant);
  return std::make_shared<const Grant>(std::move(grant));
}

std::string lease_file_text(const Grants& grants) {
  std::string text = fmt::format(R"({{"podfit_leases": {}, "leases": [)", kLeaseFileVersion);
  for (const char* separator = "\n"; const SharedGrant& grant : grants) {
    text += std::exchange(separator, ",\n") + grant->record;
  }
  text += fmt::format("\n], \"checksum\": \"{}\"}}\n", digest(text));
  return text;
}

}  // namespace

std::string json_names(std::span<const std::string> names) {
  std::string text = "[";
  for (const char* separator = ""; const std::string& name : names) {
    text += std::exchange(separator, ", ") + formats::json_literal(name);
  }
  return text + "]";
}

std::string record_of(const Grant& grant) {
  std::vector<std::string> holdings;
  holdings.reserve(grant.holdings.size());
  for (const auto& [name, held] : grant.holdings) {
    holdings.push_back(fmt::format(R"({}: {{"count": {}, "ids": [{}]}})",
                                   formats::json_literal(name), held.count,
                                   fmt::join(held.ids, ", ")));
  }
  return fmt::format(
      R"({{"id": {}, "key": {}, "expires_ms": {}, "nodes": {}, "holdings": {{{}}}, "answer": {}}})",
      formats::json_literal(grant.id), formats::json_literal(grant.key), grant.expires_ms,
      json_names(grant.nodes), fmt::join(holdings, ", "), formats::json_literal(grant.answer));
}

LeaseFile::Handle::Handle(const fs::path& path, int flags)
    : number_(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  check_system_call(number_ >= 0);
}

LeaseFile::Handle::~Handle() {
  if (number_ >= 0) ::close(number_);
}

LeaseFile::LeaseFile(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("--leases names no file");
  try {
    const fs::file_status status = fs::symlink_status(path_);
    if (fs::is_symlink(status)) refuse("is a symbolic link; name the file itself");
    if (fs::exists(status) && !fs::is_regular_file(status)) refuse("is not a regular file");
    check_system_call(::access(folder().c_str(), W_OK) == 0);
    fs::exists(status) ? lock() : create();
  } catch (const std::system_error& error) {
    const bool is_taken =
        error.code() == std::errc::operation_would_block || error.code() == std::errc::file_exists;
    refuse(is_taken ? "is in use by another service"
                    : "cannot be written: " + error.code().message());
  }
}

void LeaseFile::create() {
  const fs::path draft = beside(std::to_string(::getpid()));
  locked_ = write_draft(draft, {});
  // Unlike a rename, this fails if another service has just made the file.
  std::error_code error;
  fs::create_hard_link(draft, path_, error);
  fs::remove(draft);
  if (error) throw std::system_error(error);
  sync_folder();
}

void LeaseFile::lock() {
  locked_ = Handle(path_, O_RDWR | O_NOFOLLOW);
  check_system_call(::flock(locked_.number(), LOCK_EX | LOCK_NB) == 0);
  struct stat opened{};
  struct stat named{};
  check_system_call(::fstat(locked_.number(), &opened) == 0 && ::stat(path_.c_str(), &named) == 0);
  // Its owner has replaced it since it was opened, and holds the lock of the new one.
  if (opened.st_ino != named.st_ino) refuse("is in use by another service");
}

Grants LeaseFile::read() const {
  const std::string text = formats::read_earlier_output(path_);
  const formats::JsonDocument document(text, printable(path_.string()));
  const formats::JsonValue root = document.root();
  const auto version = root.is_object() ? root.find("podfit_leases") : std::nullopt;
  if (!version) refuse("is not a file of podfit's leases");
  if (version->count(1) != kLeaseFileVersion) version->fail("is the format of a later podfit");
  Grants grants;
  for (const auto& record : root.at("leases").elements()) grants.push_back(read_record(record));
  if (lease_file_text(grants) != text) refuse("is damaged: it does not match its checksum");
  return grants;
}

void LeaseFile::write(const Grants& grants) {
  try {
    const fs::path draft = beside("draft");
    Handle written = write_draft(draft, grants);
    fs::rename(draft, path_);
    locked_ = std::move(written);
    sync_folder();
  } catch (const std::system_error& error) {
    throw ServiceRefusal(RefusalCode::kNotStored,
                         "the file of leases cannot be written: " + error.code().message());
  }
}

LeaseFile::Handle LeaseFile::write_draft(const fs::path& draft, const Grants& grants) const {
  const std::string text = lease_file_text(grants);
  fs::remove(draft);  // which a crash may have left
  Handle file(draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    check_system_call(::flock(file.number(), LOCK_EX | LOCK_NB) == 0);
    if (struct stat old{}; ::fstat(locked_.number(), &old) == 0) {
      check_system_call(::fchmod(file.number(), old.st_mode & ACCESSPERMS) == 0);
    }
    for (std::string_view left = text; !left.empty();) {
      const ssize_t written = ::write(file.number(), left.data(), left.size());
      check_system_call(written >= 0 || errno == EINTR);
      if (written > 0) left.remove_prefix(written);
    }
    check_system_call(::fsync(file.number()) == 0);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
  return file;
}

fs::path LeaseFile::beside(std::string_view ending) const {
  return folder() / fmt::format(".{}.podfit-{}", path_.filename().string(), ending);
}

void LeaseFile::sync_folder() const {
  check_system_call(::fsync(Handle(folder(), O_RDONLY | O_DIRECTORY).number()) == 0);
}

void LeaseFile::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", printable(path_.string()), cause));
}

}  // namespace podfit::detail::serve
