#include "structure/arc_text.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace bayes::testing {
namespace {

std::string spelled_arcs(std::string_view text) {
  const ArcList list = parse_arcs(text, "structure");
  std::string spelled;
  for (const Arc& arc : list.arcs) {
    spelled += "(" + list.names[arc.parent] + ">" + list.names[arc.child] + ")";
  }
  return spelled;
}

TEST(ArcText, ReadsChainsInBothDirections) {
  EXPECT_EQ(spelled_arcs("a->b -> c <- d, a -> b"), "(a>b)(b>c)(d>c)");
  EXPECT_EQ(spelled_arcs("a -> b;\n c ->\n d\n e\n -> f,"), "(a>b)(c>d)(e>f)");
  EXPECT_EQ(spelled_arcs(" \n"), "");
}

TEST(ArcText, ReadsOddNames) {
  EXPECT_EQ(spelled_arcs("hours-per-week -> X ray, größe -> a:b"),
            "(hours-per-week>X ray)(größe>a:b)");
  EXPECT_EQ(spelled_arcs(R"("a, ""b"" -> c" -> "[d]")"), R"((a, "b" -> c>[d]))");
}

TEST(ArcText, KeepsVariablesWithoutArcs) {
  EXPECT_THAT(parse_arcs("c, a -> b, d", "").names, ::testing::ElementsAre("c", "a", "b", "d"));
  EXPECT_THAT(parse_arcs("[c][a]", "").names, ::testing::ElementsAre("c", "a"));
}

TEST(ArcText, ReadsModelStrings) {
  EXPECT_EQ(spelled_arcs(R"([A] [B|A][C|A:"B"])"), "(A>B)(A>C)(B>C)");
}

TEST(ArcText, RefusesMalformedText) {
  for (const char* text : {"a ->", "-> b", "a,,b", "a <-> b", "\"a", "\"a\" b", "\"a\"\"", "[a",
                           "[a|]", "[a]b", "[]", "[a:b]"}) {
    EXPECT_THAT([&] { parse_arcs(text, "required"); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr("arcs in required")))
        << text;
  }
}

TEST(ArcText, ResolvesNamesAndNamesCycles) {
  const NameIndex names({"Smoke", "lung", "xray"});
  const auto arcs = [&](const char* text) { return resolve_arcs(parse_arcs(text, ""), names); };
  EXPECT_EQ(arcs("smoke -> LUNG, Smoke -> lung"), (std::vector<Arc>{{0, 1}}));
  EXPECT_THROW(arcs("smoke -> lung, tub"), Error);
  EXPECT_THAT(
      [&] { make_dag(arcs("lung -> xray -> lung"), names, "structure"); },
      ::testing::ThrowsMessage<Error>(::testing::HasSubstr(R"("lung" -> "xray" -> "lung")")));
  EXPECT_THROW(make_dag(arcs("lung -> lung"), names, "structure"), Error);
}

}  // namespace
}  // namespace bayes::testing
