#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The inner loops of training. Rows are laid out as in regression/lanes.hpp, and their counts are
// padded.

namespace bayes::training_kernels {

float total_of(const float* values, std::size_t rows);

/// A row is drawn with the chance per_size size + per_weight weight, or 1 if that is more.
struct Sampling {
  float per_size;
  float per_weight;
  std::uint32_t seed;
};

/// Draws among `rows` rows from `first` on. Writes the positions of those drawn, and
/// their derivatives over their chances, and returns their count.
std::size_t sample_rows(const Sampling& sampling, std::size_t first, std::size_t rows,
                        const float* sizes, const float* weights, const float* derivatives,
                        int outputs, std::uint32_t* drawn, float* drawn_derivatives);

/// Takes each row one level down: leaf = 2 leaf + (bin > cut).
void descend(const std::uint8_t* bins, int cut, std::size_t rows, std::uint8_t* leaves);

/// A feature as one level of a tree sees it: in groups of bins, (bin + offset) >> shift.
struct Candidate {
  const std::uint8_t* bins;
  int offset;
  int shift;
  int groups;
  /// The best cut, and the sum of G^2 / (H + ridge) over the leaves that it makes.
  int cut = 0;
  float gain = 0;
};

/// Histograms of several features are filled side by side, so that no addition waits for the last.
inline constexpr std::size_t candidates_per_pass = 4;

struct Level {
  const std::uint8_t* leaves;
  const float* derivatives;
  std::size_t rows;
  int leaf_count;
  int outputs;
  float ridge;
};

/// The floats of scratch space that `find_cuts` needs.
std::size_t histogram_floats(int leaf_count, int groups, int outputs);
void find_cuts(const Level& level, std::span<Candidate> candidates, float* histograms);

/// Adds each row's gradients, and then the curvature of each, to the 2 `score_width` floats of its
/// leaf. The spare lane of several outputs gets the rows' shared curvature.
void total_leaves(const std::uint8_t* leaves, const float* derivatives, const float* weights,
                  std::size_t rows, int outputs, float* totals);
/// Adds each row's derivatives to those of its level.
void total_levels(const std::uint16_t* levels, const float* derivatives, std::size_t rows,
                  int outputs, float* totals);

/// Adds to each row's scores those of its leaf, or of its level.
void add_leaves(const std::uint8_t* leaves, const float* values, std::size_t rows, int outputs,
                float* scores);
void add_levels(const std::uint16_t* levels, const float* values, std::size_t rows, int outputs,
                float* scores);

/// Adds the column times each slope to the scores.
void add_slopes(const float* column, const float* slopes, std::size_t rows, int outputs,
                float* scores);
/// Adds the sum of the column times each gradient to `totals`, which has a `score_width`.
void total_products(const float* column, const float* derivatives, std::size_t rows, int outputs,
                    float* totals);

}  // namespace bayes::training_kernels
