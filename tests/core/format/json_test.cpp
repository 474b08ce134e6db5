#include <algorithm>
#include <cmath>

#include "format/format_support.hpp"
#include "storage/stored_model.hpp"
#include "support/random_network.hpp"

namespace bayes::testing {
namespace {

Model version_1(const std::string& name) {
  return parse(fixture("version_1/" + name + ".json"));
}

std::string json_error(const std::string& name, std::string_view from, std::string_view to) {
  return parse_error(edited(fixture("version_1/" + name + ".json"), from, to));
}

TEST(Json, KeepsEveryBitOfEveryPart) {
  TestContext context;
  std::vector<Model> models = {version_1("annotated")};
  models[0].provenance.settings["undefined"] = -std::nan("7");
  Random random(11);
  while (models.size() < 50)
    models.push_back({random_network({.sharpness = 40, .compact = true, .sparse = 0.25}, random)});
  for (const Model& model : models) {
    const std::string stored = encode_model(model, context);
    const std::string text = write_text_form(model, context);
    EXPECT_TRUE(std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; }));
    EXPECT_EQ(encode_model(parse(text), context), stored);
    EXPECT_EQ(encode_model(parse(written(model, Format::json)), context), stored);
  }
}

TEST(Json, ReadsWhatWasLearned) {
  const Model model = version_1("annotated");
  const Node& node = model.network.node(0);
  EXPECT_EQ(node.variable.name, "Größe 😀");
  EXPECT_EQ(node.variable.kind(), VariableKind::binned);
  EXPECT_EQ(node.variable.domain.null_state, 3);
  EXPECT_TRUE(std::signbit(node.variable.codec.bins[0].mean));
  EXPECT_EQ(table_of(model, "Größe 😀").back(), 0.4000000001);
  EXPECT_THAT(node.statistics.counts, ElementsAre(1, 2, 3, 4.5));
  EXPECT_THAT(model.provenance.fixed_arcs, ElementsAre(Arc{0, 1}));
  EXPECT_EQ(model.provenance.settings.at("score"), Setting(-HUGE_VAL));
}

TEST(Json, NoisyOrInhibitsEachActiveCauseIndependently) {
  const Model model = parse(R"({"variables": [
    {"name": "c1", "states": [0, 1], "table": [0.5, 0.5]},
    {"name": "c2", "states": [0, 1], "table": [0.5, 0.5]},
    {"name": "c3", "states": [0, 1], "table": [0.5, 0.5]},
    {"name": "e", "states": [0, 1], "noisy_or": {"effects": {"c1": 0.9, "c2": 0.9, "c3": 0.9}}}]})");
  EXPECT_THAT(table_of(model, "e"), near_cells({1, 0, 0.1, 0.9, 0.1, 0.9, 0.01, 0.99, 0.1, 0.9,
                                                0.01, 0.99, 0.01, 0.99, 0.001, 0.999}));
}

TEST(Json, OtherGatesMeanWhatTheManualSays) {
  const Model model = version_1("noisy");
  // Parents: flu (yes, no), then fever (no, yes). Each absent condition may block.
  const std::vector<double> bedridden = table_of(model, "bedridden");
  EXPECT_THAT((std::vector{bedridden[0], bedridden[2], bedridden[4], bedridden[6]}),
              near_cells({0.8 * 0.1, 0.8, 0.8 * 0.4 * 0.1, 0.8 * 0.4}));
  // Flu and a heavy cold: the chance of at most a level is the product over the causes.
  const std::vector<double> cough = table_of(model, "cough");
  EXPECT_NEAR(cough[6], 0.2 * 0.1 * 0.95, 1e-15);
  EXPECT_NEAR(cough[8], 1 - 0.7 * 0.4 * 0.99, 1e-15);
  EXPECT_THAT(table_of(model, "energy"), near_cells({0.2, 0.8, 0, 0.3, 0, 0.7}));
}

TEST(Json, ReadsFunctionsTreesAndDiagrams) {
  EXPECT_THAT(table_of(version_1("deterministic"), "odd"), ElementsAre(1, 0, 0, 1, 1, 0));
  EXPECT_THAT(table_of(version_1("tree"), "skid"),
              ElementsAre(0, 1, 0.02, 0.98, 0.5, 0.5, 0, 1, 0.2, 0.8, 0.5, 0.5));
  const Model diagram = version_1("diagram");
  EXPECT_THAT(table_of(diagram, "lamp"),
              ElementsAre(0.99, 0.01, 0, 1, 0.99, 0.01, 0, 1, 0.99, 0.01, 0, 1, 0, 1, 0, 1));
  EXPECT_EQ(std::get<DecisionGraph>(diagram.network.node(3).distribution).leaves.size(), 4);
}

TEST(Json, NamesEachFaultOfATable) {
  EXPECT_THAT(json_error("written", "\"parents\"", "\"parent\""),
              HasSubstr("line 5, column 45: unknown key \"parent\""));
  EXPECT_THAT(json_error("written", "[0.4, 0.6], ", ""),
              HasSubstr(R"("season" = "wet" is missing)"));
  EXPECT_THAT(json_error("written", "[0.4, 0.6]", "[0.4, 0.6], [1, 0]"),
              HasSubstr("more than 3 rows"));
  EXPECT_THAT(json_error("written", "[\"wet\"]", "[\"wet\", \"dry\"]"),
              HasSubstr(R"("season" = "dry", "rain" = "no" is given twice)"));
  EXPECT_THAT(json_error("written", "{\"rain\": true}", "{\"coin\": \"heads\"}"),
              HasSubstr(R"("coin" is not among its parents)"));
  EXPECT_THAT(json_error("written", "0.5]}\n", "\"half\"]}\n"),
              HasSubstr(R"(expected a number in "table", found a string)"));
  EXPECT_THAT(json_error("written", "\"table\": [0.5", "\"tree\": \"heads\", \"table\": [0.5"),
              HasSubstr(R"(both "table" and "tree")"));
  EXPECT_THAT(json_error("written", "heads", "a\\u0000"), HasSubstr("\\u0000"));
  EXPECT_THAT(json_error("annotated", "\"version\": 1", "\"version\": 3"), HasSubstr("version 3"));
  EXPECT_THAT(parse_error("{\"variables\": " + std::string(100'000, '[')), HasSubstr("200 deep"));
}

TEST(Json, NamesEachFaultOfACompactForm) {
  EXPECT_THAT(json_error("noisy", "[\"no\", \"yes\"]", "[\"hot\", \"cool\"]"),
              HasSubstr("do not say which one means present"));
  EXPECT_THAT(json_error("noisy", "{\"mild\": 0.1, \"heavy\": 0.4}", "0.3"),
              HasSubstr(R"(the states of "cold" do not say which one acts)"));
  EXPECT_THAT(json_error("noisy", "\"flu\": 0.8", "\"flu\": 1.8"),
              HasSubstr(R"(the effect of "flu" is 1.8)"));
  EXPECT_THAT(json_error("noisy", "noisy_max", "noisy_or"), HasSubstr("needs two states, not 3"));
  EXPECT_THAT(json_error("tree", ", \"worn\": [0.2, 0.8]", ""),
              HasSubstr(R"(no branch for "worn")"));
  EXPECT_THAT(json_error("diagram", "\"on\": \"working\"", "\"on\": \"start\""),
              HasSubstr(R"(no leaf or later split "start")"));
  EXPECT_THAT(json_error("deterministic", "[0, 1, 1, 2]", "[0, 1, 1]"),
              HasSubstr("3 outcomes for 4"));
}

}  // namespace
}  // namespace bayes::testing
