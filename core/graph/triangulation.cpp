#include "graph/triangulation.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/random.hpp"

namespace bayes {
namespace {

constexpr double unbounded_cells = std::numeric_limits<double>::infinity();
/// A variable with more neighbors is not scored: its clique could never be stored.
constexpr int most_neighbors = 48;
/// A search for an order gives up early on graphs whose first orders have more cells.
constexpr double hopeless_cells = 1e14;
constexpr double most_search_work = 1e9;
/// A link of a higher density counts as dense.
constexpr double most_link_density = 0.25;
/// Worse than any heuristic's own score.
constexpr double deferred_score = 1e30;

/// A bit matrix for graphs of the usual sizes, a hash set beyond.
class EdgeSet {
 public:
  explicit EdgeSet(std::size_t nodes)
      : words_((nodes + 63) / 64), bits_(nodes <= 8192 ? nodes * words_ : 0) {}

  bool contains(int first, int second) const {
    if (bits_.empty()) return pairs_.contains(key(first, second));
    return (bits_[first * words_ + second / 64U] >> (second % 64U) & 1) != 0;
  }
  void insert(int first, int second) {
    if (bits_.empty()) {
      pairs_.insert(key(first, second));
      return;
    }
    bits_[first * words_ + second / 64U] |= std::uint64_t{1} << (second % 64U);
    bits_[second * words_ + first / 64U] |= std::uint64_t{1} << (first % 64U);
  }

 private:
  static std::uint64_t key(std::uint64_t first, std::uint64_t second) {
    return std::min(first, second) << 32 | std::max(first, second);
  }

  std::size_t words_;
  std::vector<std::uint64_t> bits_;
  std::unordered_set<std::uint64_t> pairs_;
};

/// A graph part of the way through a greedy elimination. A copy continues independently.
class Eliminator {
 public:
  /// `memory` grows with the edges.
  Eliminator(const Hypergraph& graph, Reservation& memory, Context& context)
      : graph_(&graph),
        memory_(&memory),
        context_(&context),
        edges_(graph.sizes.size()),
        vertices_(graph.sizes.size()) {
    for (int index = 0; index < graph.scopes.size(); ++index) {
      const std::span<const int> scope = graph.scopes[index];
      if (std::ssize(scope) <= most_neighbors + 1) {
        connect(scope);
      } else {
        for (const int vertex : scope) vertices_[vertex].stuck = true;
      }
      context.poll();
    }
    for (const SparseLink& link : graph.links) {
      if (link.density > most_link_density) continue;
      vertices_[link.parent].linked = vertices_[link.child].linked = true;
    }
    touched_.clear();
    scoring_ = true;
    for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) measure(vertex);
  }

  /// Eliminates the variables whose neighbors are all adjacent, which never costs anything.
  void eliminate_simplicial() {
    start(Heuristic::min_fill, 0, 0);
    for (int vertex = pop(); vertex >= 0 && vertices_[vertex].fill == 0; vertex = pop()) {
      eliminate(vertex);
    }
  }

  /// Gives up, with no order, at a finite `bound` of cells.
  Elimination finish(Heuristic heuristic, double noise, std::uint64_t seed, double bound) {
    work_ = 20.0 * static_cast<double>(vertices_.size());
    start(heuristic, noise, seed);
    for (int vertex = pop(); vertex >= 0 && result_.cells < bound; vertex = pop())
      eliminate(vertex);
    lump_the_rest();
    if (result_.cells >= bound && bound != unbounded_cells) return {{}, unbounded_cells};
    return std::move(result_);
  }

  /// Roughly the nanoseconds that `finish` took.
  double work() const { return work_; }

 private:
  struct Vertex {
    /// The list may still hold eliminated variables.
    std::vector<int> neighbors;
    int degree = 0;
    int fill = 0;
    double weighted_fill = 0;
    double cells = 0;
    int version = 0;
    bool gone = false;
    bool stuck = false;
    bool touched = false;
    /// Its clique lies inside an earlier one.
    bool subsumed = false;
    /// It is an end of a sparse link, and so has many states.
    bool linked = false;
    /// Eliminating it would leave a dense table over two such variables.
    bool deferred = false;

    bool wide() const { return stuck || degree > most_neighbors; }
  };

  struct Candidate {
    int stage;
    float score;
    float cells;
    int vertex;
    int version;

    bool operator<(const Candidate& other) const {
      return std::tie(stage, score, cells, vertex) >
             std::tie(other.stage, other.score, other.cells, other.vertex);
    }
  };

  int stage(int vertex) const { return graph_->stages.empty() ? 0 : graph_->stages[vertex]; }
  double size(int vertex) const { return graph_->sizes[vertex]; }

  void connect(std::span<const int> clique) {
    for (std::size_t later = 1; later < clique.size(); ++later) {
      for (const int other : clique.first(later)) {
        if (!edges_.contains(clique[later], other)) add_edge(clique[later], other);
      }
    }
  }

  void add_edge(int first, int second) {
    if (vertices_[first].neighbors.size() > vertices_[second].neighbors.size())
      std::swap(first, second);
    if (scoring_) {
      for (const int common : vertices_[first].neighbors) {
        Vertex& vertex = vertices_[common];
        if (vertex.gone || !edges_.contains(second, common)) continue;
        --vertex.fill;
        vertex.weighted_fill -= size(first) * size(second);
        touch(common);
      }
      work_ += 20 + 3.0 * static_cast<double>(vertices_[first].neighbors.size());
    }
    edges_.insert(first, second);
    for (const auto& [end, other] : {std::pair(first, second), {second, first}}) {
      Vertex& vertex = vertices_[end];
      if (vertex.neighbors.empty()) vertex.neighbors.reserve(6);
      vertex.neighbors.push_back(other);
      ++vertex.degree;
      vertex.subsumed = false;
    }
    if (++edge_count_ % 16384 == 0) memory_->resize(128.0 * edge_count_, "a triangulation");
  }

  void touch(int vertex) {
    if (!std::exchange(vertices_[vertex].touched, true)) touched_.push_back(vertex);
  }

  void measure(int index) {
    Vertex& vertex = vertices_[index];
    if (vertex.wide()) return;
    std::erase_if(vertex.neighbors, [&](int other) { return vertices_[other].gone; });
    const std::span<const int> neighbors = vertex.neighbors;
    int fill = 0;
    vertex.weighted_fill = 0;
    vertex.cells = size(index);
    for (std::size_t later = 0; later < neighbors.size(); ++later) {
      int missing_states = 0;
      for (const int other : neighbors.first(later)) {
        const int missing = edges_.contains(neighbors[later], other) ? 0 : 1;
        fill += missing;
        missing_states += missing * graph_->sizes[other];
      }
      vertex.weighted_fill += size(neighbors[later]) * missing_states;
      vertex.cells *= size(neighbors[later]);
    }
    vertex.fill = fill;
    if (!graph_->links.empty()) apply_links(index);
    work_ += 40 + 0.5 * vertex.degree * vertex.degree;
    context_->poll();
  }

  void apply_links(int index) {
    Vertex& vertex = vertices_[index];
    vertex.deferred = std::ranges::count_if(vertex.neighbors,
                                            [&](int other) { return vertices_[other].linked; }) > 1;
    if (!vertex.linked) return;
    double density = 1;
    for (const SparseLink& link : graph_->links) {
      const bool is_left = !vertices_[link.parent].gone && !vertices_[link.child].gone;
      if (is_left && (link.parent == index || link.child == index))
        density = std::min(density, link.density);
    }
    // The table that the elimination leaves is dense.
    vertex.cells *= std::max(density, 1 / size(index));
  }

  double score(const Vertex& vertex) const {
    if (vertex.wide()) return unbounded_cells;
    if (vertex.deferred) return deferred_score;
    if (heuristic_ == Heuristic::min_degree) return vertex.degree;
    if (heuristic_ == Heuristic::min_fill) return vertex.fill;
    if (heuristic_ == Heuristic::weighted_min_fill) return vertex.weighted_fill;
    return vertex.fill == 0 ? 0 : vertex.cells;
  }

  void push(int index) {
    Vertex& vertex = vertices_[index];
    const double noisy = score(vertex) * (1 + noise_ * random_.uniform());
    const auto narrow = [](double value) { return static_cast<float>(std::min(value, 1e37)); };
    queue_.push({stage(index), vertex.wide() ? 1e38F : narrow(noisy), narrow(vertex.cells), index,
                 ++vertex.version});
    work_ += 50;
    context_->poll();
  }

  /// The best variable to eliminate, or -1 when none is left or the best is too wide.
  int pop() {
    while (!queue_.empty()) {
      const Candidate best = queue_.top();
      queue_.pop();
      const Vertex& vertex = vertices_[best.vertex];
      if (best.version == vertex.version) return vertex.wide() ? -1 : best.vertex;
    }
    return -1;
  }

  void start(Heuristic heuristic, double noise, std::uint64_t seed) {
    heuristic_ = heuristic;
    noise_ = noise;
    random_ = Random(seed);
    queue_ = {};
    for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) {
      if (!vertices_[vertex].gone) push(vertex);
    }
  }

  void eliminate(int index) {
    Vertex& vertex = vertices_[index];
    vertex.gone = true;
    result_.order.push_back(index);
    if (!vertex.subsumed) result_.cells += vertex.cells;
    const std::vector<int> neighbors = std::move(vertex.neighbors);
    if (vertex.fill > 0) connect(neighbors);
    for (const int neighbor : neighbors) {
      if (--vertices_[neighbor].degree == vertex.degree - 1) vertices_[neighbor].subsumed = true;
      measure(neighbor);
      touch(neighbor);
    }
    for (const int changed : touched_) {
      vertices_[changed].touched = false;
      push(changed);
    }
    touched_.clear();
  }

  /// What is left forms one clique.
  void lump_the_rest() {
    const auto done = std::ssize(result_.order);
    double cells = 1;
    for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) {
      if (vertices_[vertex].gone) continue;
      result_.order.push_back(vertex);
      cells *= size(vertex);
    }
    if (done == std::ssize(vertices_)) return;
    result_.cells += cells;
    std::stable_sort(result_.order.begin() + done, result_.order.end(),
                     [&](int first, int second) { return stage(first) < stage(second); });
  }

  const Hypergraph* graph_;
  Reservation* memory_;
  Context* context_;
  EdgeSet edges_;
  std::vector<Vertex> vertices_;
  int edge_count_ = 0;
  bool scoring_ = false;
  std::vector<int> touched_;
  std::priority_queue<Candidate> queue_;
  Heuristic heuristic_ = Heuristic::min_fill;
  double noise_ = 0;
  Random random_{0};
  double work_ = 0;
  Elimination result_;
};

}  // namespace

Hypergraph moralize(const Dag& dag, std::span<const int> states) {
  Hypergraph graph{.sizes = {states.begin(), states.end()}};
  for (VariableId node = 0; node < dag.size(); ++node) {
    for (const VariableId parent : dag.parents(node)) graph.scopes.push(parent);
    graph.scopes.push(node);
    graph.scopes.close();
  }
  return graph;
}

Elimination eliminate_greedily(const Hypergraph& graph, Heuristic heuristic, Context& context) {
  Reservation memory(context.memory());
  return Eliminator(graph, memory, context).finish(heuristic, 0, 0, unbounded_cells);
}

Elimination search_elimination(const Hypergraph& graph, const EliminationEffort& effort,
                               Context& context) {
  constexpr Heuristic heuristics[] = {Heuristic::weighted_min_fill, Heuristic::min_weight,
                                      Heuristic::min_fill};
  Reservation memory(context.memory());
  Eliminator core(graph, memory, context);
  core.eliminate_simplicial();
  Elimination best{{}, effort.to_beat};
  double work = 0;
  for (int attempt = 0; attempt < effort.attempts; ++attempt) {
    Eliminator trial = core;
    const double noise = attempt < 3 ? 0 : 0.5 * (1 + attempt / 3 % 3);
    Elimination found = trial.finish(heuristics[attempt % 3], noise, attempt, best.cells);
    if (!found.order.empty()) best = std::move(found);
    work += trial.work();
    if (work > std::min(best.cells * effort.work_per_cell, most_search_work)) break;
    if (attempt >= 2 && best.cells > hopeless_cells) break;
  }
  return best;
}

double junction_tree_cells(const Dag& dag, std::span<const int> states, Context& context,
                           std::span<const SparseLink> links) {
  Hypergraph graph = moralize(dag, states);
  graph.links.assign(links.begin(), links.end());
  return eliminate_greedily(graph, Heuristic::weighted_min_fill, context).cells;
}

}  // namespace bayes
