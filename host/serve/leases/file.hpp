#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "serve/leases/grant.hpp"

namespace podfit::detail::serve {

/// A JSON list of names.
[[nodiscard]] std::string json_names(std::span<const std::string> names);
/// What `Grant::record` must be before the lease is written.
[[nodiscard]] std::string record_of(const Grant& grant);

/// The file of `--leases`, locked for as long as this lives. Each change replaces it whole, so
/// after a crash it has the leases from before that change or from after it.
class LeaseFile {
 public:
  /// Makes the file if there is none. This and `read` throw InputError, and leave a file alone.
  explicit LeaseFile(std::filesystem::path path);

  [[nodiscard]] Grants read() const;
  /// Returns once they are on the disk. Throws ServiceRefusal.
  void write(const Grants& grants);

 private:
  class Handle {
   public:
    Handle() = default;
    /// Throws `std::system_error`.
    Handle(const std::filesystem::path& path, int flags);
    ~Handle();
    Handle(Handle&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Handle& operator=(Handle&& other) noexcept {
      std::swap(number_, other.number_);
      return *this;
    }

    [[nodiscard]] int number() const { return number_; }

   private:
    int number_ = -1;
  };

  void create();
  void lock();
  /// A new file at `draft`, locked and on the disk.
  [[nodiscard]] Handle write_draft(const std::filesystem::path& draft, const Grants& grants) const;
  [[nodiscard]] std::filesystem::path beside(std::string_view ending) const;
  [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path() / "."; }
  void sync_folder() const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::filesystem::path path_;
  Handle locked_;
};

}  // namespace podfit::detail::serve
