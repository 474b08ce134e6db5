#include "factor/sparse_contraction.hpp"

#include <numeric>

#include <boost/container/small_vector.hpp>

// Contracts a dense table with a factor that is sparse plus rank one. For CPT row r and state s,
//
//     M(r, s) = own(r, s) + spare(r) fallback(s).
//
// The listed cells, `own`, are multiplied in one by one. The rank-one part is never multiplied out:
// it costs one pass over whichever dense table holds the child. Where that is the input,
//
//     output(r) += spare(r) [sum over s of fallback(s) input(s)],
//
// and where it is the output,
//
//     output(s) += fallback(s) [sum over r of spare(r) input(r)].
//
// The outer loops run over that table's other variables, so the bracket is a single number. For a
// maximum, each listed cell competes with its whole value M, which is never below the rank-one
// part.

namespace bayes {
namespace {

template <class Ring>
double on_scale(double probability) {
  return Ring::linear ? probability : std::log(probability);
}

/// M at a listed cell.
template <class Ring>
double whole_cell(const SparseFactor& factor, std::size_t cpt_row, std::size_t place, double own) {
  const double shared = Ring::times(factor.spare[cpt_row], factor.fallback[place]);
  return Ring::linear ? shared + own : log_add(shared, std::log(own));
}

/// Calls `visit(place, own)` for each listed cell of a CPT row that the child may take, and returns
/// how many it looked at.
template <class Visit>
std::size_t for_each_listed(const SparseFactor& factor, std::size_t cpt_row, Visit visit) {
  if (factor.lists[cpt_row] == SparseFactor::unlisted) return 0;
  const auto list = static_cast<std::ptrdiff_t>(factor.lists[cpt_row]);
  const std::size_t end = factor.starts[list + 1];
  for (std::size_t cell = factor.starts[list]; cell < end; ++cell) {
    if (const auto place = place_among(factor.child_states, factor.states[cell])) {
      visit(*place, factor.own[cell]);
    }
  }
  return end - factor.starts[list];
}

using Loops = boost::container::small_vector<Axis, 8>;

template <class Visit>
// NOLINTNEXTLINE(misc-no-recursion): a table has fewer than 64 variables.
void for_each_offset(const Loops& loops, std::size_t depth, Offsets at, const Visit& visit) {
  const Axis loop = loops[depth];
  const bool innermost = depth + 1 == loops.size();
  for (std::uint32_t step = 0; step < loop.size; ++step) {
    innermost ? visit(at) : for_each_offset(loops, depth + 1, at, visit);
    at = {at.output + loop.strides.output, at.first + loop.strides.first,
          at.second + loop.strides.second};
  }
}

template <class Ring>
class SparseContraction {
 public:
  SparseContraction(const SparseFactor& factor, std::span<const Axis> axes, double* output,
                    const double* input, Context& context)
      : factor_(factor), child_(axes.front()), output_(output), input_(input), context_(context) {
    const auto with_child = child_.strides.output != 0 ? &Offsets::output : &Offsets::second;
    for (const Axis& axis : axes.subspan(1)) {
      (axis.strides.*with_child != 0 ? outer_ : inner_).push_back(axis);
    }
    if (outer_.empty()) outer_.emplace_back();
    if (inner_.empty()) inner_.emplace_back();
  }

  void run() {
    if (child_.strides.output != 0) {
      return for_each_offset(outer_, 0, {}, [&](Offsets at) { spread_over_child(at); });
    }
    if (child_.strides.second == 0) {
      fallback_total_ =
          std::accumulate(factor_.fallback.begin(), factor_.fallback.end(), Ring::zero, Ring::plus);
    }
    for_each_offset(outer_, 0, {}, [&](Offsets at) { eliminate_child(at); });
  }

 private:
  static constexpr std::size_t cells_per_poll = 1 << 14;

  /// What a listed cell adds to the rank-one part, or for a maximum sets against it.
  double term(std::size_t cpt_row, std::size_t place, double own) const {
    return Ring::maximises ? whole_cell<Ring>(factor_, cpt_row, place, own) : on_scale<Ring>(own);
  }

  void count_work(std::size_t cells) {
    work_ += cells + 1;
    if (work_ < cells_per_poll) return;
    work_ = 0;
    context_.poll();
  }

  void eliminate_child(Offsets start) {
    const double* input = input_ + start.second;
    const std::size_t stride = child_.strides.second;
    double bracket = stride == 0 ? Ring::times(fallback_total_, *input) : Ring::zero;
    if (stride != 0) {
      for (std::size_t place = 0; place < child_.size; ++place) {
        bracket = Ring::plus(bracket, Ring::times(factor_.fallback[place], input[place * stride]));
      }
      count_work(child_.size);
    }
    for_each_offset(inner_, 0, start, [&](Offsets at) {
      double total = Ring::times(factor_.spare[at.first], bracket);
      count_work(for_each_listed(factor_, at.first, [&](std::size_t place, double own) {
        total = Ring::plus(total, Ring::times(term(at.first, place, own), input[place * stride]));
      }));
      output_[at.output] = Ring::plus(output_[at.output], total);
    });
  }

  void spread_over_child(Offsets start) {
    const auto add = [output = output_ + start.output, stride = child_.strides.output](
                         std::size_t place, double value) {
      output[place * stride] = Ring::plus(output[place * stride], value);
    };
    double bracket = Ring::zero;
    for_each_offset(inner_, 0, start, [&](Offsets at) {
      const double weight = input_[at.second];
      bracket = Ring::plus(bracket, Ring::times(factor_.spare[at.first], weight));
      count_work(for_each_listed(factor_, at.first, [&](std::size_t place, double own) {
        add(place, Ring::times(term(at.first, place, own), weight));
      }));
    });
    for (std::size_t place = 0; place < child_.size; ++place) {
      add(place, Ring::times(factor_.fallback[place], bracket));
    }
    count_work(child_.size);
  }

  const SparseFactor factor_;
  const Axis child_;
  double* output_;
  const double* input_;
  Context& context_;
  Loops outer_;
  Loops inner_;
  /// Stands in for the bracket's sum when neither table holds the child.
  double fallback_total_ = Ring::zero;
  std::size_t work_ = 0;
};

}  // namespace

void SparseFactor::place(std::span<double> cells) {
  const std::size_t cpt_rows = (cells.size() - child_states.size()) / 2;
  lists = cells.first(cpt_rows);
  spare = cells.subspan(cpt_rows, cpt_rows);
  fallback = cells.last(child_states.size());
}

void contract_sparse(const SparseFactor& factor, std::span<const Axis> axes, Scale scale,
                     Reduction reduction, std::span<double> output, const double* input,
                     Context& context) {
  with_semiring(scale, reduction, [&]<class Ring>(Ring) {
    for_each_step(output.size(), context, [&](std::size_t cell) { output[cell] = Ring::zero; });
    SparseContraction<Ring>(factor, axes, output.data(), input, context).run();
  });
}

void write_sparse_cpt_row(const SparseFactor& factor, Scale scale, std::size_t cpt_row,
                          std::span<double> values) {
  with_semiring(scale, Reduction::sum, [&]<class Ring>(Ring) {
    std::ranges::transform(
        factor.fallback, values.begin(),
        [spare = factor.spare[cpt_row]](double share) { return Ring::times(spare, share); });
    for_each_listed(factor, cpt_row, [&](std::size_t place, double own) {
      values[place] = whole_cell<Ring>(factor, cpt_row, place, own);
    });
  });
}

void write_sparse_column(const SparseFactor& factor, Scale scale, std::size_t first_cpt_row,
                         std::size_t cpt_row_stride, std::size_t place, std::span<double> values) {
  const int state = factor.child_states[place];
  with_semiring(scale, Reduction::sum, [&]<class Ring>(Ring) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::size_t cpt_row = first_cpt_row + index * cpt_row_stride;
      values[index] = Ring::times(factor.spare[cpt_row], factor.fallback[place]);
      if (factor.lists[cpt_row] == SparseFactor::unlisted) continue;
      const std::uint32_t* start =
          &factor.starts[static_cast<std::ptrdiff_t>(factor.lists[cpt_row])];
      const auto listed = factor.states.subspan(start[0], start[1] - start[0]);
      if (const auto cell = place_among(listed, state)) {
        values[index] = whole_cell<Ring>(factor, cpt_row, place, factor.own[start[0] + *cell]);
      }
    }
  });
}

}  // namespace bayes
