#include "storage/stored_model.hpp"

#include <algorithm>
#include <functional>

#include <openssl/sha.h>

#include "format/format_support.hpp"
#include "format/json/json.hpp"
#include "format/written_states.hpp"
#include "storage/byte_reader.hpp"
#include "storage/byte_writer.hpp"
#include "support/errors.hpp"
#include "support/random_network.hpp"

namespace bayes::testing {
namespace {

Digest sha256_of_body(const std::string& bytes) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()) + stored_header_bytes,
         bytes.size() - stored_header_bytes, digest.data());
  return digest;
}

std::string with_repaired_digest(std::string bytes) {
  std::ranges::copy(sha256_of_body(bytes), &bytes[stored_header_bytes - sizeof(Digest)]);
  return bytes;
}

std::string decode_error(const std::string& bytes) {
  TestContext context;
  return error_from([&] { decode_model(bytes, context); });
}

/// These files were stored by the first release. They never change: every release must open them.
class StoredVersion1 : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, StoredVersion1,
                         ::testing::Values("written", "learned", "annotated", "noisy",
                                           "deterministic", "tree", "diagram"),
                         [](const auto& test) { return test.param; });

TEST_P(StoredVersion1, OpensWhole) {
  TestContext context;
  const std::string bytes = fixture("version_1/" + GetParam() + ".bin");
  const Model model = decode_model(bytes, context);
  EXPECT_EQ(model, parse(fixture("version_1/" + GetParam() + ".json")));
  EXPECT_EQ(decode_model(encode_model(model, context), context), model);
  EXPECT_EQ(stored_digest(bytes.substr(0, stored_header_bytes)), sha256_of_body(bytes));
}

/// Models with every kind of record. Their files change only until their version is released.
TEST(StoredVersion2, OpensWhole) {
  TestContext context;
  for (const std::string name : {"version_2/everything", "version_2/regression"})
    EXPECT_EQ(decode_model(fixture(name + ".bin"), context), parse(fixture(name + ".json")));
}

TEST(StoredModel, RefusesARegressionThatWouldReadOutOfBounds) {
  const Model sound = parse(fixture("version_2/regression.json"));
  const auto forest = [](Regression& of) -> Forest& { return of.parts.back().forests.front(); };
  const std::function<void(Regression&)> faults[] = {
      [&](Regression& of) { forest(of).features.back() = 99; },
      [&](Regression& of) { forest(of).leaves.pop_back(); },
      [&](Regression& of) { forest(of).covers.back() = 256; },
      [&](Regression& of) { forest(of).depth = 0; },
      [](Regression& of) { of.features.back().input = 99; },
      [](Regression& of) { of.inputs.back().name = "nobody"; },
      [](Regression& of) { of.blend.network_weights.clear(); },
      [](Regression& of) { of.spread.reset(); },
      [](Regression& of) {
        of.classes = {"a", "b"};
      }};
  TestContext context;
  for (const auto& fault : faults) {
    Model model = sound;
    fault(model.regressions.front());
    EXPECT_THAT(error_text([&] { validate(model, context); }), HasSubstr("regression"));
  }
}

/// What a later release might store: a model of today, and one more section.
std::string with_section(int head, std::string_view content) {
  return with_repaired_digest(fixture("version_2/everything.bin") + static_cast<char>(head) +
                              static_cast<char>(content.size()) + std::string(content));
}

TEST(StoredModel, SkipsAnUnknownSectionUnlessItMustBeUnderstood) {
  TestContext context;
  EXPECT_EQ(decode_model(with_section(2 * 40, "anything"), context),
            decode_model(fixture("version_2/everything.bin"), context));
  const std::string refusal = decode_error(with_section(2 * 40 + 1, "anything"));
  EXPECT_THAT(refusal, HasSubstr("made by a newer release"));
  EXPECT_THAT(refusal, ::testing::Not(HasSubstr("damaged")));
  EXPECT_THAT(decode_error(with_section(2 * 3 + 1, "")), HasSubstr("damaged"));
}

TEST(StoredModel, NamesANewerReleaseForAnUnknownKindOrField) {
  TestContext context;
  const std::string bytes =
      encode_model({Network({{{"v", {"only"}}, {}, Deterministic{{0}}}})}, context);
  // The section of distributions: its head, its length, one node, kind 1, one field, one outcome.
  const std::string_view distributions = "\7\5\1\1\1\1";
  for (const std::string_view later : {"\7\5\1\77\1\1", "\7\5\1\1\2\1"}) {
    EXPECT_THAT(decode_error(with_repaired_digest(edited(bytes, distributions, later))),
                HasSubstr("made by a newer release"));
  }
}

TEST(StoredModel, GivesTheFieldsThatAnEarlierReleaseLackedTheirDefaults) {
  TestContext context;
  ByteWriter writer(0, context);
  writer.count(1);
  writer.field(2.5);
  const std::string bytes = std::move(writer).finish();
  Scaling scaling;
  ByteReader(bytes, context).field(scaling);
  EXPECT_EQ(scaling, (Scaling{.centre = 2.5, .unit = 1}));
}

TEST(StoredModel, RefusesEveryTruncationOfItsSections) {
  const std::string bytes = fixture("version_2/everything.bin");
  for (std::size_t at = stored_header_bytes; at < bytes.size(); ++at) {
    ASSERT_THAT(decode_error(with_repaired_digest(bytes.substr(0, at))), HasSubstr("damaged"))
        << at;
  }
}

TEST(StoredModel, BoundsTheLengthOfItsText) {
  TestContext context;
  Random random(8);
  std::vector<Model> models{parse(fixture("version_2/everything.json")),
                            parse(fixture("version_2/regression.json")),
                            parse(fixture("version_1/annotated.json"))};
  for (int trial = 0; trial < 50; ++trial)
    models.push_back({random_network({.compact = true, .sparse = 0.25}, random)});
  for (const Model& model : models) {
    const std::string text = write_json(model, JsonStyle::one_ascii_line, context);
    // COPY doubles each backslash.
    EXPECT_LE(text.size() + std::ranges::count(text, '\\'), most_json_bytes(model, context));
  }
}

TEST(StoredModel, KeepsRandomNetworks) {
  TestContext context;
  Random random(7);
  for (int trial = 0; trial < 100; ++trial) {
    const Model model{
        random_network({.zeros = trial % 2 * 0.6, .compact = true, .sparse = 0.25}, random)};
    ASSERT_EQ(decode_model(encode_model(model, context), context), model);
  }
}

TEST(StoredModel, CodesRepeatedNumbersInOneOrTwoBytes) {
  TestContext context;
  constexpr int cells = 100'000;
  for (const auto& [distinct, most_bytes] :
       {std::pair{256, 1.2}, {257, 2.2}, {65'536, 7.5}, {65'537, 8.2}}) {
    Node node{{"v", {"low", "high"}}, {}, Table{{0.5, 0.5}}};
    set_written_cuts(node.variable, {0});
    for (int cell = 0; cell < cells; ++cell) {
      node.variable.codec.bins[1].quantiles.push_back(std::min(cell, distinct - 1) / 7.0);
    }
    const Model model{Network({node})};
    const std::string bytes = encode_model(model, context);
    EXPECT_LT(bytes.size(), most_bytes * cells) << distinct;
    EXPECT_TRUE(decode_model(bytes, context) == model) << distinct;
  }
}

TEST(StoredModel, ShortensDecimalsAndCommonNumbersWithoutLoss) {
  TestContext context;
  constexpr int cells = 20'000;
  const std::pair<std::function<double(int)>, double> cases[] = {
      {[](int cell) { return cell - 5000; }, 2.4},
      {[](int cell) { return cell / 100.0; }, 2.7},
      {[](int cell) { return cell == 0 ? -0.0 : cell; }, 8.1},
      {[](int cell) { return 2147483000.0 + cell; }, 8.1},
      {[](int cell) { return (cell < 19'000 ? cell / 100 : cell) / 7.0; }, 1.6}};
  for (const auto& [number_at, most_bytes] : cases) {
    Node node{{"v", {"low", "high"}}, {}, Table{{0.5, 0.5}}};
    set_written_cuts(node.variable, {-1e6});
    for (int cell = 0; cell < cells; ++cell)
      node.variable.codec.bins[1].quantiles.push_back(number_at(cell));
    const Model model{Network({node})};
    const std::string bytes = encode_model(model, context);
    EXPECT_LT(bytes.size(), most_bytes * cells);
    EXPECT_TRUE(decode_model(bytes, context) == model);
    EXPECT_THAT(decode_error(with_repaired_digest(bytes.substr(0, bytes.size() / 2))),
                HasSubstr("damaged"));
  }
}

TEST(StoredModel, StoresAZeroInOneBit) {
  TestContext context;
  constexpr int states = 8003;
  const Model plain{
      Network({{{"v", numbered_states(states)}, {}, Table{std::vector(states, 1.0 / states)}}})};
  std::vector<Node> nodes = plain.network.nodes();
  std::vector<double>& counts = nodes[0].statistics.counts;
  counts.resize(states);
  for (const int occupied : {0, 1, 100}) {
    for (int cell = 0; cell < occupied; ++cell)
      counts[states - 1 - 37 * cell] = cell == 5 ? -0.0 : 1 + cell % 3;
    const Model model{Network(nodes)};
    const std::string bytes = encode_model(model, context);
    EXPECT_LT(bytes.size(), encode_model(plain, context).size() + states / 8 + occupied + 50);
    const Model decoded = decode_model(bytes, context);
    EXPECT_EQ(decoded, model);
    EXPECT_EQ(encode_model(decoded, context), bytes);
  }
  // The last byte of the bits has three in use, of which the highest is set.
  const std::string bytes = encode_model({Network(nodes)}, context);
  std::string stray = bytes;
  stray[bytes.find("\x81\x80\x04") + 3 + states / 8] = 8;
  EXPECT_THAT(decode_error(with_repaired_digest(stray)), HasSubstr("damaged"));
}

TEST(StoredModel, RefusesAnyChangeOrTruncation) {
  const std::string bytes = fixture("version_1/annotated.bin");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 2;
    ASSERT_NE(decode_error(changed), "no error") << at;
    if (at < stored_header_bytes) continue;
    ASSERT_THAT(decode_error(with_repaired_digest(bytes.substr(0, at))), HasSubstr("damaged"))
        << at;
  }
  EXPECT_THAT(decode_error(with_repaired_digest(bytes + '\0')), HasSubstr("damaged"));
  EXPECT_THAT(decode_error(edited(bytes, "PGBAYES\1", "PGBAYES\3")), HasSubstr("format version 3"));
}

TEST(StoredModel, ChecksTheContractsBehindAValidDigest) {
  const std::string bytes = fixture("version_1/annotated.bin");
  const auto forged = [&](std::string_view from, std::string_view to) {
    return decode_error(with_repaired_digest(edited(bytes, from, to)));
  };
  EXPECT_THAT(forged("Hell", "Oslo"), HasSubstr("two states named"));
  EXPECT_THAT(forged("a key", "a \xFF\xFF\xFF"), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(forged("\4town", "\4city"), HasSubstr("target is not one of its variables"));
}

TEST(StoredModel, RefusesAModelThatCouldNotBeDumped) {
  const std::string long_label(max_name_bytes, '\1');
  const Node parent{{"a", numbered_states(500)}, {}, Deterministic{{0}}};
  Node other = parent;
  other.variable.name = "b";
  const Node child{{"c", {long_label}}, {0, 1}, Deterministic{std::vector<State>(500 * 500)}};
  TestContext context;
  EXPECT_THAT(error_from([&] {
                encode_model({Network({parent, other, child})}, context);
              }),
              HasSubstr("too large to store"));
}

}  // namespace
}  // namespace bayes::testing
