#include "factor/contraction.hpp"

#include <utility>

#include <gtest/gtest.h>

#include "base/random.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

struct RandomContraction {
  explicit RandomContraction(Random& random) {
    while (cells < 3000 && random.below(7) != 0) {
      Axis axis{2 + random.below(random.below(3) == 0 ? 90U : 4U)};
      const int holders = 1 + random.below(7);
      const auto take = [&](int bit, std::uint32_t& size) {
        return (holders & bit) == 0 ? 0 : std::exchange(size, size * axis.size);
      };
      axis.strides = {take(1, sizes.output), take(2, sizes.first), take(4, sizes.second)};
      axes.insert(axes.begin(), axis);
      cells *= axis.size;
    }
  }

  Offsets offsets_of(std::uint32_t cell) const {
    Offsets at;
    for (auto axis = axes.rbegin(); axis != axes.rend(); cell /= axis++->size) {
      at.output += cell % axis->size * axis->strides.output;
      at.first += cell % axis->size * axis->strides.first;
      at.second += cell % axis->size * axis->strides.second;
    }
    return at;
  }

  std::vector<Axis> axes;
  Offsets sizes{1, 1, 1};
  std::uint32_t cells = 1;
};

TEST(Contractor, AgreesWithPlainLoopsAndWritesNothingPastTheOutput) {
  constexpr std::size_t padding = Contractor::padding;
  testing::TestContext context;
  Contractor contractor;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const RandomContraction shape(random);
    std::vector<double> first(shape.sizes.first + padding);
    std::vector<double> second(shape.sizes.second + padding);
    for (double& cell : first) cell = random.uniform();
    for (double& cell : second) cell = random.uniform();
    const Scale scale = seed % 5 == 0 ? Scale::logarithmic : Scale::linear;
    const Reduction reduction = seed % 3 == 0 ? Reduction::max : Reduction::sum;

    std::vector<double> expected;
    with_semiring(scale, reduction, [&]<class Ring>(Ring) {
      expected.assign(shape.sizes.output, Ring::zero);
      for (std::uint32_t cell = 0; cell < shape.cells; ++cell) {
        const Offsets at = shape.offsets_of(cell);
        expected[at.output] =
            Ring::plus(expected[at.output], Ring::times(first[at.first], second[at.second]));
      }
    });
    expected.resize(expected.size() + padding, 7);
    std::vector<double> found(expected.size(), 7);
    contractor.contract(shape.axes, scale, reduction, {found.data(), TableRole::result},
                        {first.data(), TableRole::first}, {second.data(), TableRole::second},
                        context);
    for (std::size_t cell = 0; cell < found.size(); ++cell) {
      ASSERT_NEAR(found[cell], expected[cell], 1e-11 * expected[cell]) << seed;
    }
  }
}

}  // namespace
}  // namespace bayes
