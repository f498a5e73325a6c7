#include "controller/isolation.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace podfit::detail::controller {
namespace {

TEST(Isolation, AVerdictComesBackAndAHangOrACrashIsOneToo) {
  const auto outcome = [](const std::function<Verdict()>& work, double seconds) {
    return isolated(work, Seconds(seconds), [] { return true; });
  };
  const std::string text(1 << 18, 'x');
  EXPECT_EQ(outcome([&] { return Verdict{Verdict::Kind::kPlaced, text}; }, 60).text, text);
  EXPECT_THAT(outcome([] { return Verdict{.text = std::to_string(::pause())}; }, 0.1).text,
              testing::HasSubstr("took more than"));
  EXPECT_EQ(outcome([]() -> Verdict { ::_exit(1); }, 60).kind, Verdict::Kind::kTooCostly);
}

TEST(Isolation, ASearchHasNoConnectionAndLeavesNoCore) {
  const int connection = ::socket(AF_UNIX, SOCK_STREAM, 0);
  ASSERT_GE(connection, 0);
  const auto look = [&] {
    return Verdict{.text = std::to_string(::fcntl(connection, F_GETFD)) + " " +
                           std::to_string(::prctl(PR_GET_DUMPABLE))};
  };
  EXPECT_EQ(isolated(look, Seconds(60), [] { return true; }).text, "-1 0");
  ::close(connection);
}

}  // namespace
}  // namespace podfit::detail::controller
