#include "base/memory.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {

Reservation::Reservation(Reservation&& other) noexcept
    : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Reservation::~Reservation() {
  if (bytes_ > 0) budget_->used_ -= bytes_;
}

void Reservation::resize(double bytes, std::string_view purpose) {
  const auto held = static_cast<double>(bytes_);
  if (bytes <= held) {
    const auto kept = static_cast<std::size_t>(std::max(bytes, 0.0));
    if (kept < bytes_) budget_->used_ -= bytes_ - kept;
    bytes_ = kept;
    return;
  }
  budget_->claim(bytes - held, purpose);
  bytes_ += static_cast<std::size_t>(bytes - held);
}

Reservation MemoryBudget::reserve(double bytes, std::string_view purpose) {
  Reservation reservation(*this);
  reservation.resize(bytes, purpose);
  return reservation;
}

std::size_t MemoryBudget::available(double wanted) {
  const auto room = [this] { return limit_ - std::min<std::size_t>(used_, limit_); };
  if (wanted > static_cast<double>(room()) && reclaim_ && std::this_thread::get_id() == owner_) {
    reclaim_();
  }
  return room();
}

void MemoryBudget::claim(double bytes, std::string_view purpose) {
  if (bytes <= static_cast<double>(available(bytes))) {
    const auto whole = static_cast<std::size_t>(bytes);
    if (used_.fetch_add(whole) + whole <= limit_) return;
    used_ -= whole;  // Another thread took the room first.
  }
  const std::string needed = format_bytes(bytes + static_cast<double>(used_));
  const std::string allowed = format_bytes(static_cast<double>(limit_));
  throw Error(ErrorKind::out_of_memory,
              fmt::format("not enough memory for {}: {}{} is needed and {} is allowed", purpose,
                          needed == allowed ? "over " : "", needed, allowed),
              "Use fewer columns, states or parents, or ask a superuser to raise bn.memory_limit.");
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"bytes", "kB", "MB", "GB"}) {
    if (bytes < 1024) return fmt::format("{:.4g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.4g} TB", bytes);
}

}  // namespace bayes
