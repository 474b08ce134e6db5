// Bins in the formats that hold intervals.

#include <algorithm>
#include <map>

#include "format/format_support.hpp"

namespace bayes::testing {
namespace {

class FormatWithIntervals : public ::testing::TestWithParam<Format> {
 protected:
  /// `rain` has three unnamed states with these bounds, and `mud` depends on it.
  static std::string rain_file(const std::string& bounds) {
    if (GetParam() == Format::net) {
      return R"(node rain { states = ("" "" ""); subtype = interval; state_values = ()" + bounds +
             R"(); } node mud { states = ("no" "yes"); } potential (rain) { data = (0.2 0.3 0.5); }
             potential (mud | rain) { data = ((1 0) (0.6 0.4) (0.1 0.9)); })";
    }
    if (GetParam() == Format::dne) {
      return "bnet n { node rain { discrete = FALSE; numstates = 3; levels = (" + bounds +
             R"(); probs = (0.2, 0.3, 0.5); };
             node mud { states = (no, yes); parents = (rain); probs = (1, 0, 0.6, 0.4, 0.1, 0.9); }; };)";
    }
    return R"(<smile><nodes><cpt id="rain"><state/><state/><state/><intervals>)" + bounds +
           R"(</intervals><probabilities>0.2 0.3 0.5</probabilities></cpt>
           <cpt id="mud"><state id="no"/><state id="yes"/><parents>rain</parents>
           <probabilities>1 0 0.6 0.4 0.1 0.9</probabilities></cpt></nodes></smile>)";
  }

  static std::vector<State> bins_of(const std::string& bounds, const std::vector<double>& values) {
    const Model model = parse(rain_file(bounds));
    std::vector<State> bins(values.size());
    std::ranges::transform(values, bins.begin(), [&](double value) {
      return model.network.variable(0).codec.bin_of(value);
    });
    return bins;
  }

  /// The last variable of a model in JSON must come back with its bins.
  static void expect_bins_kept(const std::string& variables) {
    const Model model = parse(R"({"variables": [)" + variables + "]}");
    const Model copy = parse(written(model, GetParam()));
    EXPECT_EQ(difference_between(model.network, copy.network), "");
    const Variable& original = model.network.nodes().back().variable;
    const Variable& restored = copy.network.nodes().back().variable;
    EXPECT_EQ(restored.kind(), VariableKind::binned);
    EXPECT_EQ(restored.codec.cuts, original.codec.cuts);
    EXPECT_EQ(restored.codec.type, original.codec.type);
    EXPECT_EQ(restored.domain.null_state, original.domain.null_state);
  }
};

INSTANTIATE_TEST_SUITE_P(, FormatWithIntervals,
                         ::testing::Values(Format::net, Format::dne, Format::xdsl),
                         [](const auto& test) {
                           return std::string(name_of(test.param, formats));
                         });

TEST_P(FormatWithIntervals, GivesEqualBoundsAStateOfOneValue) {
  EXPECT_THAT(bins_of("0 0 10 inf", {0, 1e-300, 5, 10}), ElementsAre(0, 1, 1, 2));
  EXPECT_THAT(bins_of("0 5 5 10", {4.999, 5, 5.001}), ElementsAre(0, 1, 2));
  EXPECT_THAT(bins_of("0 5 10 10", {4, 9.999, 10}), ElementsAre(0, 1, 2));
  const Model model = parse(rain_file("0 0 10 inf"));
  EXPECT_EQ(model.network.variable(0).codec.bins[0].mean, 0);
  EXPECT_EQ(model.network.variable(0).codec.bins[1].mean, 5);
}

TEST_P(FormatWithIntervals, ReversesDescendingStates) {
  const Model model = parse(rain_file("inf 30 10 0"));
  EXPECT_THAT(model.network.variable(0).domain.states,
              ElementsAre("0 to 10", "10 to 30", "30 to Infinity"));
  EXPECT_THAT(model.network.variable(0).codec.cuts, ElementsAre(10, 30));
  EXPECT_THAT(table_of(model, "rain"), near_cells({0.5, 0.3, 0.2}));
  EXPECT_THAT(table_of(model, "mud"), near_cells({0.1, 0.9, 0.6, 0.4, 1, 0}));
  EXPECT_THAT(bins_of("30 10 0 0", {0, 1, 10}), ElementsAre(0, 1, 2));
}

TEST_P(FormatWithIntervals, RefusesBoundsThatDoNotFit) {
  EXPECT_THAT(parse_error(rain_file("0 20 10 30")), HasSubstr("neither ascend nor descend"));
  EXPECT_THAT(parse_error(rain_file("0 nan 10 30")), HasSubstr("neither ascend nor descend"));
  EXPECT_THAT(parse_error(rain_file("0 10 30")), HasSubstr("3 bounds for 3 intervals"));
  EXPECT_THAT(parse_error(rain_file("0 10 inf inf")), HasSubstr("starts at infinity"));
}

TEST_P(FormatWithIntervals, KeepsCutsTypeAndNullState) {
  const std::string rest =
      R"("name": "x", "states": ["low", "1-2", "5"], "table": [0.2, 0.3, 0.5]})";
  expect_bins_kept(R"({"cuts": [-0.1, 1e22], )" + rest);
  expect_bins_kept(R"({"cuts": [-1.7e308, 1.7e308], )" + rest);
  expect_bins_kept(R"({"cuts": [0, 5e-324], )" + rest);
  expect_bins_kept(R"({"cuts": [86400, 172800], "type": "date", )" + rest);
  expect_bins_kept(R"({"cuts": [3], "type": "integer", "null_state": "5", )" + rest);
  expect_bins_kept(R"({"name": "x", "states": ["all"], "cuts": [], "table": [1]})");
}

TEST_P(FormatWithIntervals, KeepsTheCutsOfANoisyVariable) {
  expect_bins_kept(R"({"name": "cause", "states": ["no", "yes"], "table": [0.5, 0.5]},
    {"name": "x", "states": ["low", "mid", "high"], "cuts": [1, 2],
     "noisy_max": {"effects": {"cause": {"yes": [0.2, 0.3, 0.5]}}}})");
}

TEST_P(FormatWithIntervals, WritesBoundsAsItsProgramDoes) {
  const std::map<Format, std::string> spellings = {
      {Format::net, "subtype = interval;\n  state_values = ( 0 0 10 infinity );"},
      {Format::dne, "levels = (0, 0, 10, INFINITY);"},
      {Format::xdsl, "<intervals>0 0 10 inf</intervals>"}};
  const Model model = parse(rain_file("0 0 10 inf"));
  EXPECT_THAT(written(model, GetParam()), HasSubstr(spellings.at(GetParam())));
  EXPECT_EQ(parse(written(model, GetParam())), model);
}

TEST(NetIntervals, StartAtAFiniteBoundThatStillCountsAsOpen) {
  const Model model = parse(edited(fixture("formats/levels.net"), "(0 10", "(-infinity 10"));
  EXPECT_THAT(written(model, Format::net), HasSubstr("( -1.0e+38 10 30 infinity )"));
  EXPECT_EQ(parse(written(model, Format::net)), model);
}

TEST(XdslIntervals, NeedNoStatesButKeepTheirIds) {
  const std::string text = fixture("formats/levels.xdsl");
  const std::string states = R"(<state id="shallow" /><state id="middling" /><state id="deep" />)";
  const Model named = parse(text);
  EXPECT_THAT(named.network.variable(0).domain.states, ElementsAre("shallow", "middling", "deep"));
  EXPECT_THAT(named.network.variable(0).codec.cuts, ElementsAre(10, 30));
  EXPECT_THAT(parse(edited(text, states, "")).network.variable(0).domain.states,
              ElementsAre("0 to 10", "10 to 30", "30 to Infinity"));
  EXPECT_THAT(parse_error(edited(text, R"(id="late")", "")),
              HasSubstr("neither an id nor an interval"));
}

TEST(XdslIntervals, PassOverAPropertyThatNoLongerFits) {
  const std::string text = fixture("formats/levels.xdsl");
  EXPECT_EQ(parse(text).network.variable(1).domain.null_state, 2);
  EXPECT_EQ(parse(edited(text, "-inf 86400 inf", "0 1 2 3 4")).network.variable(1),
            (Variable{"day", {"early", "late", "unknown"}}));
}

}  // namespace
}  // namespace bayes::testing
