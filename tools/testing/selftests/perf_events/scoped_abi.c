// SPDX-License-Identifier: GPL-2.0
/*
 * The file descriptor of a scoped event, which is the same for every kind of scope.
 */
#include <poll.h>
#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "bpf_helpers.h"
#include "fault_injection.h"

FIXTURE(abi)
{
	struct test_cgroups cgs;
	struct perf_event_attr attr;
	int scope, other_scope;
	char paranoid[16];
};

FIXTURE_VARIANT(abi)
{
	unsigned long flag;
};

FIXTURE_VARIANT_ADD(abi, cgroup)
{
	.flag = PERF_FLAG_PID_CGROUP,
};

FIXTURE_VARIANT_ADD(abi, prog)
{
	.flag = PERF_FLAG_PID_BPF_PROG,
};

#define IS_PROG	(variant->flag == PERF_FLAG_PID_BPF_PROG)

FIXTURE_SETUP(abi)
{
	const char *missing = scoped_cgroups_setup(&self->cgs);

	if (missing)
		SKIP(return, "%s", missing);

	ASSERT_GT(read_text(PARANOID, self->paranoid, sizeof(self->paranoid)), 0);
	if (IS_PROG) {
		self->attr = printk_attr();
		self->scope = printk_prog();
		self->other_scope = printk_prog();
		if (self->scope < 0) {
			cgroups_teardown(&self->cgs);
			SKIP(return, "needs BPF with tracing");
		}
		return;
	}

	self->attr = work_attr();
	self->scope = cgroup_open(&self->cgs, "a");
	self->other_scope = cgroup_open(&self->cgs, "b");
	ASSERT_EQ(cgroup_enter(&self->cgs, "a"), 0);
}

FIXTURE_TEARDOWN(abi)
{
	EXPECT_EQ(seteuid(0), 0);
	EXPECT_EQ(write_string(PARANOID, self->paranoid), 0);
	EXPECT_EQ(cgroups_teardown(&self->cgs), 0);
}

/* Open self->attr, and make it count @n. */
#define OPEN(group_fd)	perf_event_open(&self->attr, self->scope, -1, group_fd, variant->flag)
#define WORK(n)		scope_work(IS_PROG ? self->scope : -1, n)

static void scope_work(int prog, int n)
{
	if (prog < 0)
		work(n);
	while (prog >= 0 && n--)
		prog_run(prog);
}

/* ENABLE, DISABLE and RESET act on one descriptor, whoever else shares its counter. */
TEST_F(abi, ioctls)
{
	int other = OPEN(-1), fd;
	__u64 enabled;

	self->attr.disabled = 1;
	fd = OPEN(-1);
	ASSERT_GE(fd, 0);
	WORK(1);
	EXPECT_EQ(read_event(fd).enabled, 0);

	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
	WORK(20);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0), 0);
	enabled = read_event(fd).enabled;
	EXPECT_GT(enabled, 0);
	WORK(300);
	EXPECT_EQ(count_of(fd), 20);

	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_RESET, 0), 0);
	EXPECT_EQ(count_of(fd), 0);
	EXPECT_EQ(read_event(fd).enabled, enabled);
	EXPECT_EQ(read_event(fd).running, enabled);
	close(fd);
	WORK(1);
	EXPECT_EQ(count_of(other), 322);
}

/* The prctl pair reaches the scoped events that a task has opened. */
TEST_F(abi, prctl)
{
	int fd = OPEN(-1);

	WORK(1);
	ASSERT_EQ(prctl(PR_TASK_PERF_EVENTS_DISABLE), 0);
	WORK(20);
	ASSERT_EQ(prctl(PR_TASK_PERF_EVENTS_ENABLE), 0);
	WORK(300);
	EXPECT_EQ(count_of(fd), 301);
}

/* Siblings count while they and their leader are enabled, and alone once it is closed. */
TEST_F(abi, groups)
{
	int leader, a, b;

	self->attr.disabled = 1;
	leader = OPEN(-1);
	b = OPEN(leader);
	self->attr.disabled = 0;
	a = OPEN(leader);
	ASSERT_GE(a, 0);
	WORK(1);

	ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), 0);
	WORK(2);
	ASSERT_EQ(ioctl(a, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP), 0);
	WORK(4);
	ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0), 0);
	WORK(8);
	EXPECT_EQ(count_of(leader), 6);
	EXPECT_EQ(count_of(a), 6);
	EXPECT_EQ(count_of(b), 4);

	ASSERT_EQ(ioctl(b, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP), 0);
	close(leader);
	WORK(16);
	ASSERT_EQ(ioctl(a, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP), 0);
	WORK(32);
	EXPECT_EQ(count_of(a), 16);
	EXPECT_EQ(count_of(b), 48);
}

/* Every read_format has the layout of an ordinary event, for each CPU or their sum. */
TEST_F(abi, read_formats)
{
	int cpus = sysconf(_SC_NPROCESSORS_CONF), cpu = sched_getcpu();
	__u64 *data = calloc(16 * (cpus + 1), sizeof(*data));

	ASSERT_EQ(pin_to_cpu(cpu), 0);
	for (int format = 0; format < 2 * PERF_FORMAT_PERCPU; format++) {
		bool percpu = format & PERF_FORMAT_PERCPU, group = format & PERF_FORMAT_GROUP;
		int times = __builtin_popcount(format & FORMAT_TIMES), fds[2];
		__u64 *word = data, ids[2];
		ssize_t size;

		self->attr.read_format = format;
		for (int i = 0; i < 2; i++) {
			fds[i] = OPEN(i ? fds[0] : -1);
			ASSERT_EQ(ioctl(fds[i], PERF_EVENT_IOC_ID, &ids[i]), 0);
			WORK(1);
		}
		EXPECT_NE(ids[0], ids[1]);
		size = read(fds[0], data, 16 * (cpus + 1) * sizeof(*data));

		if (percpu)
			ASSERT_EQ(*word++, cpus);
		for (int record = 0; record < (percpu ? cpus : 1); record++) {
			bool counted = !percpu || *word++ == cpu;

			if (group)
				ASSERT_EQ(*word++, 2);
			for (int i = 0; i <= group; i++) {
				if (!group)
					EXPECT_EQ(*word++, counted * 2);
				for (int time = 0; time < times && !i; time++)
					EXPECT_TRUE(*word++ || !counted);
				if (group)
					EXPECT_EQ(*word++, counted * (2 - i));
				if (format & PERF_FORMAT_ID)
					EXPECT_EQ(*word++, ids[i]);
				if (format & PERF_FORMAT_LOST)
					EXPECT_EQ(*word++, 0);
			}
		}
		ASSERT_EQ(size, (word - data) * sizeof(*word));
		EXPECT_EQ(ERRNO(read(fds[0], data, size - 1)), ENOSPC);

		/* The first pair stays, to spare the others the wait for the tracepoint. */
		for (int i = 0; i < 2 && format; i++)
			close(fds[i]);
	}
}

/* Anything but counting is refused. */
TEST_F(abi, refused_attributes)
{
	struct perf_event_attr good = self->attr;

#define EXPECT_REFUSED(field, value) do {	\
	self->attr = good;			\
	self->attr.field = value;		\
	EXPECT_EQ(ERRNO(OPEN(-1)), EINVAL);	\
} while (0)
	EXPECT_REFUSED(sample_period, 1);
	EXPECT_REFUSED(freq, 1);
	EXPECT_REFUSED(enable_on_exec, 1);
	EXPECT_REFUSED(remove_on_exec, 1);
	EXPECT_REFUSED(mmap, 1);
	EXPECT_REFUSED(context_switch, 1);
	EXPECT_REFUSED(use_clockid, 1);
	EXPECT_REFUSED(wakeup_events, 1);
	EXPECT_REFUSED(sig_data, 1);
	EXPECT_REFUSED(read_format, PERF_FORMAT_MAX);
	if (!IS_PROG)
		EXPECT_REFUSED(read_format, PERF_FORMAT_RUNS);

	self->attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_MAX);
	EXPECT_EQ(ERRNO(OPEN(-1)), ENOENT);

	self->attr = good;
	self->attr.inherit = 1;
	self->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
	EXPECT_GE(OPEN(-1), 0);
}

/* The key of the kprobe and uprobe PMUs would be a pointer. */
TEST_F(abi, refused_probes)
{
	long kprobe = read_number("/sys/bus/event_source/devices/kprobe/type");
	long uprobe = read_number("/sys/bus/event_source/devices/uprobe/type");

	if (kprobe < 0 || uprobe < 0)
		SKIP(return, "needs the kprobe and uprobe PMUs");

	self->attr = counting_attr(kprobe, 0);
	self->attr.kprobe_func = (unsigned long)"vfs_read";
	EXPECT_EQ(ERRNO(OPEN(-1)), EINVAL);
	self->attr = counting_attr(uprobe, 0);
	self->attr.uprobe_path = (unsigned long)"/proc/self/exe";
	EXPECT_EQ(ERRNO(OPEN(-1)), EINVAL);
}

/* A group has one scope and one way of reading, and is no place for ordinary events. */
TEST_F(abi, refused_groups)
{
	int leader = OPEN(-1), sibling = OPEN(leader), nr = 2;
	int ordinary = perf_event_open(&self->attr, 0, -1, -1, 0);
	unsigned long flag = variant->flag;

	ASSERT_GE(ordinary, 0);
	EXPECT_EQ(ERRNO(OPEN(sibling)), EINVAL);
	EXPECT_EQ(ERRNO(OPEN(ordinary)), EINVAL);
	EXPECT_EQ(ERRNO(OPEN(self->scope)), EBADF);
	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, 0, -1, leader, 0)), EBADF);
	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, self->other_scope, -1, leader, flag)), EINVAL);
	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, self->scope, -1, leader,
					flag | PERF_FLAG_FD_OUTPUT)), EINVAL);
	EXPECT_GE(perf_event_open(&self->attr, self->other_scope, -1, leader,
				  flag | PERF_FLAG_FD_NO_GROUP), 0);

	self->attr.pinned = 1;
	EXPECT_EQ(ERRNO(OPEN(leader)), EINVAL);
	self->attr.pinned = 0;
	self->attr.read_format = PERF_FORMAT_PERCPU;
	EXPECT_EQ(ERRNO(OPEN(leader)), EINVAL);
	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, 0, -1, -1, 0)), EINVAL);

	WORK(3);
	EXPECT_EQ(count_of(sibling), 3);

	ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0), 0);
	self->attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	while (OPEN(leader) >= 0)
		nr++;
	EXPECT_EQ(errno, E2BIG);
	EXPECT_EQ(nr, 64);
}

/* There is no buffer, and nothing may change a counter that others share. */
TEST_F(abi, refused_operations)
{
	int fd = OPEN(-1), ordinary = perf_event_open(&self->attr, 0, -1, -1, 0);
	struct pollfd pollfd = { .fd = fd };
	__u64 period = 1;

	EXPECT_EQ(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0), MAP_FAILED);
	EXPECT_EQ(errno, ENODEV);
	EXPECT_EQ(ERRNO(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ordinary)), EINVAL);
	EXPECT_EQ(ERRNO(ioctl(ordinary, PERF_EVENT_IOC_SET_OUTPUT, fd)), EBADF);
	EXPECT_EQ(ERRNO(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "common_pid == 1")), EINVAL);
	EXPECT_EQ(ERRNO(ioctl(fd, PERF_EVENT_IOC_SET_BPF, self->scope)), EINVAL);
	EXPECT_EQ(ERRNO(ioctl(fd, PERF_EVENT_IOC_REFRESH, 1)), EINVAL);
	EXPECT_EQ(ERRNO(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period)), EINVAL);
	EXPECT_EQ(ERRNO(ioctl(fd, TCGETS, NULL)), ENOTTY);
	EXPECT_EQ(ERRNO(syscall(__NR_read, fd, NULL, 64)), EFAULT);
	EXPECT_EQ(poll(&pollfd, 1, 0), 1);
	EXPECT_EQ(pollfd.revents, POLLHUP);
}

/* Nor can BPF programs get at it. */
TEST_F(abi, refused_in_bpf_map)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
		.key_size = sizeof(int),
		.value_size = sizeof(int),
		.max_entries = 1,
	};
	int map = syscall(__NR_bpf, BPF_MAP_CREATE, &attr, sizeof(attr)), key = 0, fd = OPEN(-1);

	if (map < 0)
		SKIP(return, "needs BPF");

	ASSERT_GE(fd, 0);
	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&fd;
	EXPECT_EQ(ERRNO(syscall(__NR_bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr))), EBADF);
}

/* The scope must be an open descriptor of the right kind, and need not stay open. */
TEST_F(abi, scope_fd)
{
	int fd, copy = dup(self->scope);

	fd = perf_event_open(&self->attr, copy, -1, -1, variant->flag | PERF_FLAG_FD_CLOEXEC);
	EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	close(copy);
	WORK(1);
	EXPECT_EQ(count_of(fd), 1);

	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, copy, -1, -1, variant->flag)), EBADF);
	EXPECT_EQ(ERRNO(perf_event_open(&self->attr, fd, -1, -1, variant->flag)),
		  IS_PROG ? EINVAL : EBADF);
}

/* It takes what a CPU-wide event takes, even where another has the counter open. */
TEST_F(abi, permission)
{
	int shared = OPEN(-1);

	ASSERT_GE(shared, 0);
	ASSERT_EQ(write_string(PARANOID, "1"), 0);
	ASSERT_EQ(seteuid(NOBODY), 0);
	EXPECT_EQ(ERRNO(OPEN(-1)), EACCES);

	ASSERT_EQ(seteuid(0), 0);
	ASSERT_EQ(write_string(PARANOID, "0"), 0);
	ASSERT_EQ(seteuid(NOBODY), 0);

	/* A program takes CAP_PERFMON in any case. */
	EXPECT_EQ(ERRNO(OPEN(-1)), IS_PROG ? EACCES : 0);
}

/* A driver's own check applies to each opener, and to the opener rather than the enabler. */
TEST_F(abi, driver_permission)
{
	int fd;

	self->attr = counting_attr(PERF_TYPE_BREAKPOINT, 0);
	self->attr.bp_type = HW_BREAKPOINT_W;
	self->attr.bp_addr = -4096UL;
	self->attr.bp_len = HW_BREAKPOINT_LEN_1;
	self->attr.disabled = 1;
	fd = OPEN(-1);
	if (fd < 0)
		SKIP(return, "needs a kernel watchpoint: %m");

	ASSERT_EQ(write_string(PARANOID, "-1"), 0);
	ASSERT_EQ(seteuid(NOBODY), 0);
	EXPECT_EQ(ERRNO(OPEN(-1)), IS_PROG ? EACCES : EPERM);
	EXPECT_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
}

/* Each allocation may fail, and then the group is as it was. */
TEST_F(abi, allocation_failure)
{
	struct perf_event_attr attr = self->attr;
	int leader, sibling, failures = 0;
	bool more = true;
	struct reading r;

	if (!faults_setup())
		SKIP(return, NO_FAILSLAB);

	/* Keep the tracepoint itself set up. */
	ASSERT_GE(perf_event_open(&attr, 0, -1, -1, 0), 0);

	for (int nth = 1; more; nth++) {
		bool failed;

		fail_allocation(nth);
		self->attr.disabled = 1;
		leader = OPEN(-1);
		self->attr.disabled = 0;
		failed = leader < 0 || ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
		sibling = failed ? -1 : OPEN(leader);
		if (sibling < 0 || read(sibling, &r, sizeof(r)) < 0) {
			EXPECT_EQ(errno, ENOMEM);
			failures++;
		}
		more = allocation_failed();

		WORK(2);
		if (leader >= 0)
			EXPECT_EQ(count_of(leader), failed ? 0 : 2);
		close(sibling);
		close(leader);
	}
	EXPECT_GT(failures, 15);
	faults_teardown();
}

TEST_HARNESS_MAIN
