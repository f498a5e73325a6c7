#include "controller/isolation.hpp"

#include <gmock/gmock.h>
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

}  // namespace
}  // namespace podfit::detail::controller
