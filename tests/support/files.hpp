#pragma once

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>

namespace podfit {

/// A fresh folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "podfit-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), pattern);
    }
    path_ = pattern;
  }
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Writes a file, making any folders in its name, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) {
    std::filesystem::path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }

 private:
  std::filesystem::path path_;
};

inline std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A file of this repository.
inline std::filesystem::path source_path(const std::filesystem::path& relative) {
  return PODFIT_SOURCE_DIR / relative;
}

/// A file of the reference data, which is kept beside the repository and may be absent.
inline std::filesystem::path shared_path(const std::filesystem::path& relative = {}) {
  return (source_path("../shared") / relative).lexically_normal();
}

}  // namespace podfit

#define PODFIT_SKIP_WITHOUT_SHARED()                     \
  if (!std::filesystem::exists(::podfit::shared_path())) \
  GTEST_SKIP() << "no reference data at " << ::podfit::shared_path()
