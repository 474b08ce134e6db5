// What is particular to one format of another program.

#include <fmt/core.h>

#include "format/format_support.hpp"
#include "format/name_mapping.hpp"

namespace bayes::testing {
namespace {

TEST(Bif, ReadsUnquotedLabelsWithBlanksAndBrackets) {
  const Model model = parse(R"(
    VARIABLE size { TYPE DISCRETE [ 3 ] { very small, (0_5], [5_9) }; }
    variable b { type discrete [ 2 ] { <5, Asy/Patch }; }
    probability ( size ) { table 0.2, 0.3, 0.5; }
    probability ( b | size ) {
      ([5_9)) 0.3, 0.7;
      (very small) 0.1, 0.9;
      ((0_5]) 0.2, 0.8;
    })");
  EXPECT_THAT(model.network.variable(0).domain.states, ElementsAre("very small", "(0_5]", "[5_9)"));
  EXPECT_THAT(model.network.variable(1).domain.states, ElementsAre("<5", "Asy/Patch"));
  EXPECT_THAT(table_of(model, "b"), near_cells({0.1, 0.9, 0.2, 0.8, 0.3, 0.7}));
}

TEST(Bif, TakesNoBreakSpacesForBlanks) {
  const std::string text = fixture("formats/garden.bif");
  EXPECT_EQ(
      parse(edited(edited(text, "variable lawn", "variable\u00A0lawn"), "0.3, ", "0.3\u00A0")),
      parse(text));
}

TEST(Bif, ReadsAPropertyAsFreeText) {
  const std::string text = fixture("formats/garden.bif");
  for (const std::string value : {"http://example.org/a", "files/*.txt", "a } b", "{",
                                  "5\" of rain", "\"a; b\"", "(\"a;\", \"b;\") c", "\"unclosed"}) {
    for (const std::string before : {"property \"drawn", "type discrete [ 3 ]", "(wet, no)"}) {
      const std::string note = "property note = " + value + ";\n";
      EXPECT_EQ(parse(edited(text, before, note + before)), parse(text))
          << value << " before " << before;
    }
  }
}

TEST(Bif, ReadsBlocksInsideTheNetwork) {
  const std::string text = fixture("formats/garden.bif");
  EXPECT_EQ(parse(edited(text, ";\n}", ";") + "}"), parse(text));
  EXPECT_THAT(parse_error(edited(text, ";\n}", ";")), HasSubstr("the text ends"));
}

TEST(Bif, NamesEachFault) {
  EXPECT_THAT(garden_error("bif", "(wet, no)", "(dry, no)"),
              HasSubstr(R"(line 18, column 3: variable "lawn": the row for "season" = "dry", )"
                        R"("rain" = "no" is given twice)"));
  EXPECT_THAT(garden_error("bif", "default 1, 0;", ""), HasSubstr(R"("rain" = "yes" is missing)"));
  EXPECT_THAT(garden_error("bif", "(wet, no)", "(damp, no)"), HasSubstr(R"(no state "damp")"));
  EXPECT_THAT(garden_error("bif", "0.7, 0.3", "0.7, 0.2, 0.1"),
              HasSubstr("3 numbers for 2 states"));
  EXPECT_THAT(garden_error("bif", "0.7, 0.3", "nan, 0.3"), HasSubstr("holds nan"));
  EXPECT_THAT(garden_error("bif", "[ 3 ]", "[ 4 ]"), HasSubstr("expected 4 states"));
  EXPECT_THAT(garden_error("bif", "green, brown", "green, green"), HasSubstr("two states named"));
  EXPECT_THAT(garden_error("bif", "variable coin", "variable lawn"), HasSubstr("declared twice"));
  EXPECT_THAT(garden_error("bif", "( coin )", "( lawn )"), HasSubstr("a second distribution"));
  EXPECT_THAT(garden_error("bif", "( coin )", "( coin | rain, rain )"), HasSubstr("listed twice"));
  EXPECT_THAT(garden_error("bif", "( coin )", "( coin | coin )"),
              HasSubstr(R"(cycle: "coin" -> "coin")"));
  EXPECT_THAT(garden_error("bif", "( coin )", "( con )"), HasSubstr(R"("con" is not declared)"));
  EXPECT_THAT(garden_error("bif", "discrete [ 3 ]", "continuous"),
              HasSubstr(R"(node "season" is of type "continuous")"));
}

TEST(Bif, RefusesAHugeTableBeforeAllocating) {
  std::string text;
  std::string parents;
  for (int id = 0; id <= 70; ++id) {
    text += fmt::format("variable v{} {{ type discrete [2] {{ a, b }}; }}\n", id);
    if (id > 0) parents += fmt::format(" v{}", id);
  }
  EXPECT_THAT(parse_error(text + "probability (v0 |" + parents + ") { default 0.5 0.5; }"),
              HasSubstr("variable \"v0\": it brings the model to 2.36"));
}

TEST(Net, ReadsAClassWithIntervalsAndNumbers) {
  const Model model = parse(fixture("formats/levels.net"));
  EXPECT_THAT(model.network.variable(0).domain.states,
              ElementsAre("0 to 10", "10 to 30", "30 to Infinity"));
  EXPECT_THAT(model.network.variable(0).codec.cuts, ElementsAre(10, 30));
  EXPECT_THAT(model.network.variable(1).domain.states, ElementsAre("0", "2.5"));
}

TEST(Net, MakesARowOfZeroCountsUniform) {
  const std::string text = edited(fixture("formats/garden.net"), "(2 3 5)", "(0 0 0)");
  EXPECT_THAT(table_of(parse(text), "season"), near_cells({1.0 / 3, 1.0 / 3, 1.0 / 3}));
  EXPECT_THAT(notices_from(text),
              ElementsAre(HasSubstr(R"(uniform where the file gives none, in "season")")));
}

TEST(Net, RefusesWhatItCannotHold) {
  for (const std::string type : {"function", "temporal", "instance"}) {
    EXPECT_THAT(garden_error("net", "node coin", type + " coin"),
                HasSubstr("node \"coin\" is of type \"" + type.substr(0, 7)));
  }
  EXPECT_THAT(garden_error("net", "(coin) { }", "(coin) { model_data = (Binomial(1, 0.5)); }"),
              HasSubstr("expressions are not supported"));
  EXPECT_THAT(garden_error("net", "(2 3 5)", std::string(100'000, '(')), HasSubstr("200 deep"));
}

TEST(Uai, NumbersWhatHasNoName) {
  const std::string text = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.5 0.5\n\n4\n0.1 0.9\n1 0\n";
  const Model model = parse(text);
  EXPECT_EQ(model.network.variable(1), (Variable{"1", {"0", "1"}}));
  EXPECT_EQ(written(model, Format::uai), text);
  EXPECT_THAT(parse_error(edited(text, "BAYES", "MARKOV")), HasSubstr("Markov network"));
  EXPECT_THAT(parse_error(edited(text, "2 0 1", "2 0 2")), HasSubstr("from 0 to 1, not 2"));
  EXPECT_THAT(parse_error(text + "0.5"), HasSubstr("nothing after the last table"));
}

TEST(Uai, ReadsTheOrderOfAgrumOnlyWhenEveryScopeHasAComment) {
  const std::string text = fixture("formats/agrum.uai");
  EXPECT_THAT(table_of(parse(text), "2"), near_cells(leak_table()));
  EXPECT_THAT(notices_from(text), ElementsAre(HasSubstr("aGrUM's order")));
  const auto as_listed = near_cells({0.9, 0.1, 0.7, 0.3, 0.5, 0.5, 0.8, 0.2, 0.6, 0.4, 0.4, 0.6});
  EXPECT_THAT(table_of(parse(edited(text, "# pipe", "")), "2"), as_listed);
  EXPECT_THAT(table_of(parse(edited(text, "# pipe", "\n# pipe")), "2"), as_listed);
}

TEST(Uai, ReadsTheScopesOfAnOldAgrum) {
  const std::string text = fixture("formats/agrum.uai");
  EXPECT_EQ(parse(edited(text, "3 0 1 2", "3 2 0 1")), parse(text));
}

TEST(XmlBif, ReadsTheOlderVersion) {
  const std::string text = fixture("formats/version_0_2.xmlbif");
  EXPECT_THAT(table_of(parse(text), "leak"), near_cells(leak_table()));
  EXPECT_THAT(table_of(parse(text), "pipe"), near_cells({0.4, 0.6, 0.1, 0.9, 0.4, 0.6}));
  EXPECT_THAT(parse_error(edited(text, "<ENTRY><VALUE>20</VALUE>", "<ENTRY>")),
              HasSubstr("an entry has 0 states for 1 parents"));
  EXPECT_THAT(parse_error(edited(text, "discrete", "continuous")),
              HasSubstr(R"(type "continuous")"));
}

TEST(Xml, ResolvesNoEntity) {
  EXPECT_THAT(
      garden_error("xmlbif", "<!ELEMENT BIF ( NETWORK )*>", "<!ENTITY a SYSTEM \"garden.bif\">"),
      HasSubstr("declares an entity"));
  EXPECT_THAT(garden_error("xmlbif", "&#97;", "&#xD800;"), HasSubstr("names no character"));
}

TEST(Xml, TakesAnyDepthWithoutRecursion) {
  std::string deep;
  for (int depth = 0; depth < 200'000; ++depth) deep += "<a>";
  for (int depth = 0; depth < 200'000; ++depth) deep += "</a>";
  EXPECT_EQ(garden_error("xdsl", "</nodes>", "</nodes>" + deep), "no error");
  EXPECT_THAT(parse_error("<BIF>" + std::string(4'000'000, '<')), HasSubstr("XML is limited"));
}

TEST(Xml, RefusesOtherNodesByName) {
  EXPECT_THAT(garden_error("xmlbif", "nature", "explanation"),
              HasSubstr(R"(node "season" is of type "explanation")"));
  for (const std::string type : {"equation", "noisyadder"}) {
    EXPECT_THAT(garden_error("xdsl", "</nodes>", "<" + type + " id=\"x\"/></nodes>"),
                HasSubstr("node \"x\" is of type \"" + type));
  }
}

TEST(Xdsl, KeepsNoisyAndDeterministicNodesCompact) {
  for (const std::string name : {"noisy", "deterministic"}) {
    const Model model = parse(fixture("version_1/" + name + ".json"));
    EXPECT_EQ(parse(written(model, Format::xdsl)), model) << name;
  }
  EXPECT_THAT(garden_error("xdsl", "2 1 0 0 1", "2 2 0 0 1"), HasSubstr("its strengths must list"));
}

TEST(Xdsl, ReadsTheOrderOfAgrumOnlyInItsFiles) {
  const std::string text = fixture("formats/agrum.xdsl");
  EXPECT_THAT(table_of(parse(text), "leak"), near_cells(leak_table()));
  EXPECT_THAT(table_of(parse(edited(text, "aGrUM", "GeNIe")), "leak"),
              near_cells({0.9, 0.1, 0.7, 0.3, 0.5, 0.5, 0.8, 0.2, 0.6, 0.4, 0.4, 0.6}));
}

TEST(NameMapping, ChangesOnlyWhatAFormatCannotHold) {
  EXPECT_EQ(encode_name("Asy_Patch", Alphabet::identifier), "Asy_Patch");
  EXPECT_EQ(encode_name("Asy/Patch", Alphabet::identifier), "Asy_x002F_Patch");
  EXPECT_EQ(encode_name("12", Alphabet::identifier), "x__12");
  EXPECT_EQ(encode_name("12", Alphabet::identifier_or_integer), "12");
  EXPECT_EQ(decode_name("x__plain", Alphabet::identifier), "x__plain");
  EXPECT_EQ(decode_name("a_x0062_", Alphabet::identifier), "a_x0062_");
}

TEST(NameMapping, IsReversible) {
  const std::vector<std::string> pieces = {"x", "_", "x__", "_x", "00", "20",         "5F",
                                           " ", "é", "net", "/",  ",",  "probability"};
  Random random(5);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string name;
    for (int left = 1 + random.below(7); left > 0; --left)
      name += pieces[random.below(pieces.size())];
    const auto alphabet = static_cast<Alphabet>(trial % 7);
    ASSERT_EQ(decode_name(encode_name(name, alphabet), alphabet), name);
  }
}

}  // namespace
}  // namespace bayes::testing
