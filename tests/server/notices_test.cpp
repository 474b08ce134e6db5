#include <gmock/gmock.h>

#include "support/server_test.hpp"

namespace bayes::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Notices : public ServerTest {
 protected:
  void SetUp() override {
    session.run(R"(
      SET bn.progress = off;
      CREATE TABLE loans AS
      SELECT n AS id, (ARRAY['own', 'rent', 'NA'])[1 + n % 3] AS home,
             n % 20 || (ARRAY['%', '$'])[1 + n % 2] AS rate,
             (ARRAY['Aa', 'AA'])[1 + n % 2] AS grade, CASE WHEN n % 4 = 0 THEN 'yes' END AS late,
             n % 2 = 0 AS insured, n % 5 AS term
      FROM generate_series(1, 200) n;
      SELECT bn.fit('terms', 'loans', 'insured -> term'))");
    session.take_notices();
  }

  std::vector<std::string> notices_of(const std::string& statement) {
    session.run(statement);
    return session.take_notices();
  }
};

TEST_F(Notices, LearnNamesAColumnThatMayBeAKey) {
  EXPECT_THAT(
      notices_of("SELECT bn.learn('diets', 'SELECT i % 30 AS chick, i % 30 % 4 AS diet, sin(i) AS "
                 "mass FROM generate_series(1, 600) i', target => 'diet')"),
      ElementsAre(HasSubstr("\"chick\" all but fixes the target")));
}

TEST_F(Notices, LearnNamesEachKindOfDoubtOnce) {
  EXPECT_THAT(notices_of("SELECT bn.learn('all_columns', 'loans', target => 'late')"),
              ElementsAre(HasSubstr(R"(left out "id" (identifier))"),
                          HasSubstr(R"(letter case are kept apart in "grade")"),
                          HasSubstr(R"("NA" is a state in "home")"),
                          HasSubstr(R"("rate" (numbers with no one reading))"),
                          HasSubstr(R"(the target "late" has only the value "yes")")));
  EXPECT_THAT(notices_of("SELECT bn.learn('clean', 'SELECT insured, term FROM loans')"), IsEmpty());
}

TEST_F(Notices, CrossValidationSpeaksOfTheSourceAndNotOfAFold) {
  EXPECT_THAT(notices_of("SELECT bn.cross_validate('SELECT id, term, id = 1 AS a, id = 2 AS b, "
                         "id = 3 AS c, id = 4 AS d FROM loans', folds => 2)"),
              ElementsAre(EndsWith("left out \"id\" (identifier)\n")));
}

TEST_F(Notices, ASourceThatLacksAColumnIsNoticed) {
  for (const std::string function : {"bn.evaluate", "bn.add_rows"}) {
    EXPECT_THAT(notices_of("SELECT " + function + "('terms', 'SELECT term FROM loans')"),
                ElementsAre(HasSubstr(R"(for want of a column: "insured")")));
    EXPECT_THAT(notices_of("SELECT " + function + "('terms', 'loans')"), IsEmpty());
  }
}

TEST_F(Notices, EvaluateWarnsOfUnseenValues) {
  EXPECT_THAT(
      notices_of("SELECT bn.evaluate('terms', 'SELECT insured, ''open'' AS term FROM loans')"),
      ElementsAre(HasSubstr(R"(has not seen some values of "term")")));
}

TEST_F(Notices, LongWorkShowsItsPhaseAndABar) {
  // The source sleeps between two batches, so the work is long on any machine.
  const std::string slow = R"(SELECT bn.learn('slow_' || pg_backend_pid(), $$
      SELECT n % 2 AS x FROM generate_series(1, 600) n
      WHERE CASE WHEN n = 300 THEN pg_sleep(2.1) IS NOT NULL ELSE true END $$))";
  Connection by_default = connect();
  by_default.start(slow);
  EXPECT_THAT(notices_of(slow), IsEmpty());
  by_default.finish();
  EXPECT_THAT(by_default.take_notices(),
              ::testing::Contains(HasSubstr("reading rows [....................] 0%")));
}

}  // namespace
}  // namespace bayes::testing
