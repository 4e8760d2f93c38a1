// SPDX-License-Identifier: GPL-2.0
/*
 * ops EVENTS CGROUP TRACEPOINT: print what operations on ordinary events take.
 * EVENTS is a group of four, and TRACEPOINT the ID of sys_enter_getppid.
 */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "../bench.h"

#define NR	4
#define TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define BASIC	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static struct events four, events;
static int pid, cpu, flags, fds[NR], procs[2];

static void open_fds(void)
{
	open_events(&events, pid, cpu, flags, fds);
}

static void close_fds(void)
{
	for (int i = events.nr - 1; i >= 0; i--)
		close(fds[i]);
}

static void open_close(void)
{
	open_fds();
	close_fds();
}

static void disable_enable(void)
{
	check(ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0));
	check(ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void read_leader(void)
{
	uint64_t data[3 + NR];

	check(read(fds[0], data, sizeof(data)));
}

static void fork_exit(void)
{
	if (!check(fork()))
		_exit(0);
	reap("the child");
}

static void call_getppid(void)
{
	syscall(SYS_getppid);
}

static void set_name(void)
{
	check(prctl(PR_SET_NAME, "ops"));
}

static void mkdir_rmdir(void)
{
	check(mkdir("child", 0700));
	check(rmdir("child"));
}

static void move_and_back(void)
{
	check(write(procs[1], "0", 1));
	check(write(procs[0], "0", 1));
}

static void report(const char *kind, const char *name, void (*call)(void), int batch)
{
	printf("%s.%s.time %.1f\n", kind, name, time_ns(call, batch));
}

static void descriptor(const char *kind, int nr)
{
	events = four;
	events.nr = nr;
	events.attr.read_format = TIMES | (nr > 1 ? PERF_FORMAT_GROUP : 0);
	report(kind, "open", open_close, 1);
	open_fds();
	report(kind, "enable", disable_enable, 10);
	report(kind, "read", read_leader, 20);
	close_fds();
}

/* A read-only buffer is overwritten, so it never fills. */
static void record(const char *name, struct perf_event_attr attr, void (*call)(void))
{
	size_t size = 17 * getpagesize();
	struct perf_event_mmap_page *page;
	int fd;

	attr.size = sizeof(attr);
	attr.sample_period = 1;
	fd = open_event(&attr, 0, -1, -1, 0);
	page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	report("record", name, call, 20);
	if (!page->data_head)
		errx(1, "no record for %s", name);
	munmap(page, size);
	close(fd);
}

static void sample(const char *name, int tracepoint, uint64_t type)
{
	record(name, (struct perf_event_attr) {
		.type = PERF_TYPE_TRACEPOINT,
		.config = tracepoint,
		.sample_type = BASIC | type,
		.sample_regs_user = type & PERF_SAMPLE_REGS_USER ? 0xfff : 0,
		.sample_regs_intr = type & PERF_SAMPLE_REGS_INTR ? 0xfff : 0,
		.sample_stack_user = type & PERF_SAMPLE_STACK_USER ? 512 : 0,
	}, call_getppid);
}

int main(int argc, char **argv)
{
	struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.comm = 1,
	};
	int tracepoint;

	if (argc != 4)
		errx(1, "usage: ops EVENTS CGROUP TRACEPOINT");

	four = parse_events(argv[1]);
	if (four.nr != NR || !four.group)
		errx(1, "%s is not a group of four", argv[1]);
	tracepoint = atoi(argv[3]);
	take_cpu0();

	check(chdir(argv[2]));
	procs[0] = check(open("cgroup.procs", O_WRONLY));
	procs[1] = check(open("1/cgroup.procs", O_WRONLY));
	check(write(procs[0], "0", 1));
	report("none", "fork", fork_exit, 2);
	report("none", "mkdir", mkdir_rmdir, 1);
	report("none", "move", move_and_back, 5);

	cpu = -1;
	descriptor("task", 1);
	descriptor("group", NR);
	events = four;
	events.attr.inherit = 1;
	open_fds();
	report("group", "fork", fork_exit, 2);
	close_fds();

	sample("plain", tracepoint, 0);
	sample("callchain", tracepoint, PERF_SAMPLE_CALLCHAIN);
	sample("regs", tracepoint, PERF_SAMPLE_REGS_INTR);
	sample("stack", tracepoint, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	sample("cgroup", tracepoint, PERF_SAMPLE_CGROUP);
	record("comm", dummy, set_name);

	pid = -1;
	cpu = 0;
	descriptor("cpu", 1);
	pid = check(open(".", O_RDONLY));
	flags = PERF_FLAG_PID_CGROUP;
	descriptor("cgroup", 1);
	open_fds();
	report("cgroup", "move", move_and_back, 5);
	return 0;
}
