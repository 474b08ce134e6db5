#include "pg/settings.hpp"

#include <algorithm>

#include <sched.h>

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr int most_threads = 256;

int memory_limit_setting = 2 * 1024 * 1024;  // In kB.
int max_threads_setting = 0;
int threads_setting = 0;
bool progress_setting = true;

/// Those that this process may run on, which in a container are fewer than the machine's.
int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void define_settings() {
  DefineCustomIntVariable("bn.memory_limit", "Memory that pg_bayes may use in one backend.",
                          nullptr, &memory_limit_setting, memory_limit_setting, 1024, MAX_KILOBYTES,
                          PGC_SUSET, GUC_UNIT_KB, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("bn.max_threads", "The most threads that one pg_bayes call may use.",
                          nullptr, &max_threads_setting, std::min(usable_cores(), 8), 1,
                          most_threads, PGC_SUSET, 0, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("bn.threads", "Threads for one pg_bayes call, up to bn.max_threads.",
                          "0 means bn.max_threads.", &threads_setting, 0, 0, most_threads,
                          PGC_USERSET, 0, nullptr, nullptr, nullptr);
  DefineCustomBoolVariable("bn.progress", "Sends notices while long pg_bayes calls work.", nullptr,
                           &progress_setting, true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
#if PG_VERSION_NUM >= 150000
  MarkGUCPrefixReserved("bn");
#else
  EmitWarningsOnPlaceholders("bn");
#endif
}

MemoryBudget& backend_memory() {
  // Never destroyed: caches give their reservations back while the process exits.
  static auto* const budget = new MemoryBudget(0);
  const std::size_t limit = static_cast<std::size_t>(memory_limit_setting) * 1024;
  if (budget->limit() != limit) budget->set_limit(limit);
  return *budget;
}

int allowed_threads() {
  if (IsParallelWorker()) return 1;
  return threads_setting == 0 ? max_threads_setting
                              : std::min(threads_setting, max_threads_setting);
}

bool progress_wanted() {
  return progress_setting;
}

}  // namespace bayes::pg
