#include "format/format_support.hpp"
#include "storage/stored_model.hpp"

namespace bayes::testing {
namespace {

const std::string places = R"({"variables": [
  {"name": "zip", "states": ["z1", "z2", "z3", "z4"], "table": [0.25, 0.25, 0.25, 0.25]},
  {"name": "city", "states": ["Aix", "Bex"], "parents": ["zip"], "sparse": {
    "rows": [{"given": {"zip": "z4"}, "probabilities": {"Bex": 0.25, "Aix": 0.25}},
             {"given": {"zip": ["z2", "z1"]}, "probabilities": "Bex"}],
    "fallback": [0.75, 0.25]}}]})";

TEST(SparseJson, WhatARowLeavesGoesToTheFallback) {
  EXPECT_THAT(table_of(parse(places), "city"), ElementsAre(0, 1, 0, 1, 0.75, 0.25, 0.625, 0.375));
  EXPECT_THAT(table_of(parse(edited(places, "[0.75, 0.25]", "null")), "city"),
              ElementsAre(0, 1, 0, 1, 0.5, 0.5, 0.5, 0.5));
}

TEST(SparseJson, NamesEachFault) {
  const auto error = [](std::string_view from, std::string_view to) {
    return parse_error(edited(places, from, to));
  };
  EXPECT_THAT(error(R"("z2", "z1")", R"("z4")"), HasSubstr(R"("zip" = "z4" is given twice)"));
  EXPECT_THAT(error(R"("Bex": 0.25)", R"("Aix": 0.25)"), HasSubstr(R"(has "Aix" twice)"));
  EXPECT_THAT(error(R"("Bex": 0.25)", R"("Bex": 0.95)"), HasSubstr("sums to 1.2"));
  EXPECT_THAT(error(R"("Bex": 0.25)", R"("Bex": -0.25)"), HasSubstr("not a probability"));
  EXPECT_THAT(error("0.25}}", R"(0.25}, "spare": 0.1})"), HasSubstr("sums to 0.6"));
  EXPECT_THAT(error("[0.75, 0.25]", "[1]"), HasSubstr("the fallback has 1 numbers"));
  EXPECT_THAT(error("[0.75, 0.25]}", R"([0.75, 0.25]}, "statistics": {"prior": [1, 1]})"),
              HasSubstr("do not fit"));
}

TEST(SparseJson, KeepsStatisticsAndTheLargestConfigurationNumbers) {
  constexpr int parents = 53;
  std::vector<Node> nodes;
  Node child{{"child", {"a", "b"}},
             {},
             SparseTable{
                 {5, (1ULL << parents) - 1}, {0, 1, 2}, {1, 0}, {0.5, 0.9}, {0.5, 0.1}, {0.5, 0.5}},
             {.counts = {1, 9}, .concentrations = {2, 10}, .design_effects = {1, 3}}};
  for (int parent = 0; parent < parents; ++parent) {
    nodes.push_back({{'p' + std::to_string(parent), {"no", "yes"}}, {}, Table{{0.5, 0.5}}});
    child.parents.push_back(parent);
  }
  nodes.push_back(child);
  const Model model{Network(nodes)};
  TestContext context;
  EXPECT_EQ(decode_model(encode_model(model, context), context).network, model.network);
  EXPECT_EQ(parse(write_text_form(model, context)).network, model.network);
}

}  // namespace
}  // namespace bayes::testing
