// Highway is headers but for a few functions: the choice of an instruction set, and the sort. Its
// shared library in Debian 12 times the processor's clock as it loads, for a benchmark harness that
// we do not use, and every new connection would wait 3 ms for that. So for that version these
// functions are defined here, and the linker leaves the library out. Other versions use their own.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "base/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/highway_runtime.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH <= 3

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/traits128-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

HWY_BEFORE_NAMESPACE();
namespace hwy::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3_DL && (HWY_TARGETS & HWY_AVX3) != 0

// The sort has no use for the further instructions, and is slow to compile.
using N_AVX3::sort_pairs;
using N_AVX3::sort_words;

#elif HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || \
    HWY_TARGET == HWY_NEON

void sort_words(std::uint64_t* keys, std::size_t count) {
  Sort(SortTag<std::uint64_t>(),
       detail::SharedTraits<detail::TraitsLane<detail::OrderAscending<std::uint64_t> > >(), keys,
       count, static_cast<std::uint64_t*>(nullptr));
}

void sort_pairs(uint128_t* keys, std::size_t count) {
  Sort(SortTag<std::uint64_t>(),
       detail::SharedTraits<detail::Traits128<detail::OrderAscending128> >(),
       reinterpret_cast<std::uint64_t*>(keys), 2 * count, static_cast<std::uint64_t*>(nullptr));
}

#else

void sort_words(std::uint64_t* keys, std::size_t count) {
  std::sort(keys, keys + count);
}

void sort_pairs(uint128_t* keys, std::size_t count) {
  std::sort(keys, keys + count, [](const uint128_t& left, const uint128_t& right) {
    return std::tie(left.hi, left.lo) < std::tie(right.hi, right.lo);
  });
}

#endif

}  // namespace hwy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hwy {
namespace {

std::int64_t disabled_targets = 0;

/// Each target needs the instructions of the one before it too.
std::int64_t detected_targets() {
  std::int64_t targets = HWY_STATIC_TARGET | HWY_BASELINE_SCALAR;
#if HWY_ARCH_X86
  __builtin_cpu_init();
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  if (!(HAS("sse4.2") && HAS("pclmul") && HAS("aes"))) return targets;
  targets |= HWY_SSE4;
  if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("fma"))) return targets;
  targets |= HWY_AVX2;
  if (!(HAS("avx512f") && HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw"))) return targets;
  targets |= HWY_AVX3;
  if (HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni") && HAS("avx512bitalg") &&
      HAS("avx512vpopcntdq") && HAS("vpclmulqdq"))
    targets |= HWY_AVX3_DL;
#undef HAS
#endif
  return targets;
}

HWY_EXPORT(sort_words);
HWY_EXPORT(sort_pairs);

}  // namespace

std::int64_t SupportedTargets() {
  return detected_targets() & ~disabled_targets;
}

void DisableTargets(std::int64_t targets) {
  disabled_targets = targets;
  GetChosenTarget().DeInit();
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): the library declares it so.
void Abort(const char* file, int line, const char* /*format*/, ...) {
  std::fprintf(stderr, "Highway's assertion at %s:%d failed\n", file, line);
  std::abort();
}

Sorter::Sorter() = default;

void Sorter::Delete() {}

void Sorter::operator()(std::uint64_t* keys, std::size_t count, SortAscending /*order*/) const {
  HWY_DYNAMIC_DISPATCH(sort_words)(keys, count);
}

void Sorter::operator()(uint128_t* keys, std::size_t count, SortAscending /*order*/) const {
  HWY_DYNAMIC_DISPATCH(sort_pairs)(keys, count);
}

/// Seeds the choice of pivots. Should they all be bad, the sort turns into heapsort.
void Sorter::Fill24Bytes(const void* keys, std::size_t count, void* bytes) {
  const std::uint64_t first = bayes::scramble(reinterpret_cast<std::uintptr_t>(keys) + count);
  const std::uint64_t words[] = {first, bayes::scramble(first), bayes::scramble(~first)};
  std::memcpy(bytes, words, sizeof words);
}

}  // namespace hwy
#endif  // HWY_ONCE

#endif  // HWY_PATCH
