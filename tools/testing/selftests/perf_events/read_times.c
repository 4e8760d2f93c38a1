// SPDX-License-Identifier: GPL-2.0
/*
 * An event's two times are of one moment, in read() and in the user page.
 */
#include <sys/mman.h>

#include "times.h"

/* A software event, which never waits, on a task that another CPU keeps switching. */
FIXTURE(switched)
{
	pid_t pids[2];
	int fd;
};

FIXTURE_SETUP(switched)
{
	if (pin_to_cpu(1))
		SKIP(return, "needs two CPUs");
	for (int i = 0; i < 2; i++) {
		self->pids[i] = must(fork(), "fork");
		while (!self->pids[i])
			sched_yield();
	}
	EXPECT_EQ(pin_to_cpu(0), 0);
	self->fd = open_event(SW_ATTR(DUMMY, .exclude_kernel = 1), self->pids[0], -1, -1);
}

FIXTURE_TEARDOWN(switched)
{
	for (int i = 0; i < 2; i++)
		kill(self->pids[i], SIGKILL);
}

TEST_F(switched, while_read)
{
	__u64 end = now_ns() + 3000 * NSEC_PER_MSEC;
	struct reading r;

	do {
		r = read_event(self->fd);
	} while (r.running == r.enabled && now_ns() < end);
	EXPECT_EQ(r.running, r.enabled);
	EXPECT_GT(r.enabled, 0);
}

static struct perf_event_mmap_page *map_user_page(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	must(page == MAP_FAILED ? -1 : 0, "mmap");
	return page;
}

TEST_F(switched, while_mapped)
{
	long tainted = read_number("/proc/sys/kernel/tainted");
	__u64 end = now_ns() + 1000 * NSEC_PER_MSEC;
	struct reading r;

	do {
		munmap(map_user_page(self->fd), getpagesize());
	} while (now_ns() < end);
	r = read_event(self->fd);
	EXPECT_EQ(r.running, r.enabled);

	/* The race is narrow, but a debug kernel warns about the missing lock. */
	EXPECT_EQ(read_number("/proc/sys/kernel/tainted"), tainted);
}

TEST(new_user_page_is_current)
{
	int fd = open_event(SW_ATTR(DUMMY, .exclude_kernel = 1), 0, -1, -1);
	__u64 least, enabled;

	if (clock_is_coarse())
		SKIP(return, "needs a precise clock");

	least = run_ms(5);
	enabled = map_user_page(fd)->time_enabled;
	EXPECT_GE(enabled, least);
	EXPECT_LE(enabled, read_event(fd).enabled);
}

TEST_HARNESS_MAIN
