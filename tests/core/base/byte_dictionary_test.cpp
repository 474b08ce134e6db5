#include "base/byte_dictionary.hpp"

#include <map>
#include <string>

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace bayes {
namespace {

TEST(ByteDictionary, AgreesWithAMap) {
  Random random(2);
  ByteDictionary dictionary;
  std::map<std::string, int> expected;
  for (int step = 0; step < 20'000; ++step) {
    std::string bytes(random.below(20), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.below(8) / 7);
    const auto [entry, is_new] = expected.emplace(bytes, step);
    const std::string tagged = static_cast<char>(ByteKey::tag_of(bytes.size())) + bytes +
                               std::string(ByteKey::inline_bytes, 'x');
    const ByteKey key = bytes.size() <= ByteKey::inline_bytes && step % 2 == 0
                            ? ByteKey::of_tagged(tagged.data())
                            : ByteKey::of(bytes);
    ASSERT_EQ(dictionary.find(key), is_new ? ByteDictionary::absent : entry->second);
    if (is_new) dictionary.insert(key, step);
  }
  EXPECT_GT(dictionary.size(), 2000);
  for (const int no_tag : {0, 1, 2, 4, 35, 255}) {
    const std::string bytes = static_cast<char>(no_tag) + std::string(ByteKey::inline_bytes, '\0');
    EXPECT_EQ(dictionary.find(ByteKey::of_tagged(bytes.data())), ByteDictionary::absent);
  }
}

}  // namespace
}  // namespace bayes
