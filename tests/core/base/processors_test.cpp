#include "base/processors.hpp"

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

namespace bayes {
namespace {

/// A directory that stands for the root of a machine.
class CpuQuota : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << content << '\n';
  }

  const std::string root = ::testing::TempDir() + "cpu_quota_" + std::to_string(getpid());
};

TEST_F(CpuQuota, IsTheLowestOfAGroupAndThoseAboveItRoundedUp) {
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("/proc/self/mountinfo",
        "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("/proc/self/cgroup", "0::/pod/database");
  write("/sys/fs/cgroup/pod/database/cpu.max", "max 100000");
  write("/sys/fs/cgroup/other/cpu.max", "100000 100000");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("/sys/fs/cgroup/pod/cpu.max", "250000 100000");
  EXPECT_EQ(cpu_quota(root), 3);
  write("/sys/fs/cgroup/pod/database/cpu.max", "5000 50000");
  EXPECT_EQ(cpu_quota(root), 1);
}

TEST_F(CpuQuota, IsFoundInAContainersOwnNamespace) {
  write("/proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw");
  write("/proc/self/cgroup", "0::/");
  write("/sys/fs/cgroup/cpu.max", "200000 100000");
  EXPECT_EQ(cpu_quota(root), 2);
}

TEST_F(CpuQuota, IsFoundUnderVersionOneWhereOnlyTheContainersGroupIsMounted) {
  write("/proc/self/mountinfo",
        "31 22 0:27 /docker/a1 /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 22 0:28 /docker/a1 /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "33 22 0:29 / /sys/fs/cgroup/unified ro - cgroup2 cgroup2 rw");
  write("/proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/a1\n0::/");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000");
  EXPECT_EQ(cpu_quota(root), 4);
  write("/proc/self/cgroup", "4:cpu,cpuacct:/docker/a12");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
}

TEST(UsableCores, KeepToTheAffinityMask) {
  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
  ASSERT_EQ(sched_setaffinity(0, sizeof before, &before), 0);
  EXPECT_EQ(usable_cores(), std::min(CPU_COUNT(&before), cpu_quota().value_or(CPU_SETSIZE)));
}

}  // namespace
}  // namespace bayes
