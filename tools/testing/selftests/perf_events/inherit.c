// SPDX-License-Identifier: GPL-2.0
/*
 * An inherited event reads as the sum over all tasks, however they leave, and
 * what is done to it reaches all of them.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "times.h"

#define CHILD_MS	30

FIXTURE(inherit)
{
	int cpu;
	int other_cpu;
};

FIXTURE_SETUP(inherit)
{
	int fd = perf_event_open(SW_ATTR(DUMMY), 0, -1, -1, 0);

	if (fd < 0)
		SKIP(return, "needs the right to count in the kernel");
	close(fd);

	if (clock_is_coarse())
		SKIP(return, "needs a high-resolution clock");

	self->cpu = nth_cpu(0);
	self->other_cpu = nth_cpu(1);
	ASSERT_EQ(pin_to_cpu(self->cpu), 0);
}

FIXTURE_TEARDOWN(inherit)
{
}

static void exec_true(void)
{
	execl("/proc/self/exe", "true", NULL);
	_exit(1);
}

/* What a child that ran for CHILD_MS adds at least. */
static __u64 child_time(void)
{
	return at_least(CHILD_MS * NSEC_PER_MSEC);
}

/*
 * Run a child for CHILD_MS, and return what @fd has gained from it. That may
 * include a little of this task's time, which a twin of the event takes off.
 */
static struct reading child_share(int fd, int cpu, bool exec)
{
	int twin = open_event(SW_ATTR(TASK_CLOCK), 0, cpu, -1);
	pid_t pid = must(fork(), "fork");
	struct reading own, all;

	if (!pid) {
		/* If it may: each preemption brings the event up to date. */
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { .sched_priority = 1 });
		run_ms(CHILD_MS);
		if (exec)
			exec_true();
		_exit(0);
	}
	must(child_succeeds(pid) - 1, "the child");

	own = read_event(twin);
	all = read_event(fd);
	return (struct reading) {
		.count		= all.count - own.count,
		.enabled	= all.enabled - own.enabled,
		.running	= all.running - own.running,
	};
}

/* A child that exits while its event waits on another CPU was enabled all along. */
TEST_F(inherit, exit_inactive)
{
	struct reading child;
	int fd;

	if (self->other_cpu < 0)
		SKIP(return, "needs two CPUs");
	fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1), 0, self->other_cpu, -1);

	child = child_share(fd, self->other_cpu, false);
	EXPECT_GE(child.enabled, child_time());
	EXPECT_EQ(child.running, 0);
}

/* What a child counted up to its exec() stays. */
TEST_F(inherit, remove_on_exec)
{
	int fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .remove_on_exec = 1), 0, -1, -1);
	struct reading child = child_share(fd, -1, true);

	EXPECT_GE(child.count, child_time());
	EXPECT_GE(child.running, child_time());
}

struct read_record {
	struct perf_event_header header;
	__u32 pid, tid;
	struct reading values;
};

/* Make @fd write to a buffer that outlasts it. */
static struct perf_event_mmap_page *redirect(int fd, int cpu)
{
	int owner = open_event(SW_ATTR(DUMMY), 0, cpu, -1);
	void *page = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, owner, 0);

	must(page == MAP_FAILED ? -1 : 0, "mmap");
	must(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner), "PERF_EVENT_IOC_SET_OUTPUT");
	return page;
}

static void expect_child_record(struct __test_metadata *_metadata,
				struct perf_event_mmap_page *page, pid_t pid)
{
	struct read_record *record = (void *)page + page->data_offset;

	ASSERT_EQ(page->data_head, sizeof(*record));
	EXPECT_EQ(record->header.type, PERF_RECORD_READ);
	EXPECT_EQ(record->tid, pid);
	EXPECT_GE(record->values.enabled, child_time());
}

/* With inherit_stat, a child's exit writes its final values. */
TEST_F(inherit, exit_writes_record)
{
	int fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .inherit_stat = 1),
			    0, self->cpu, -1);
	struct perf_event_mmap_page *page = redirect(fd, self->cpu);
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		run_ms(CHILD_MS);
		_exit(0);
	}
	ASSERT_TRUE(child_succeeds(pid));
	expect_child_record(_metadata, page, pid);
}

/* So does closing the event, here while the child's waits for another CPU. */
TEST_F(inherit, close_inactive)
{
	struct perf_event_mmap_page *page;
	int fd, status;
	pid_t pid;

	if (self->other_cpu < 0)
		SKIP(return, "needs two CPUs");
	fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .inherit_stat = 1),
			0, self->other_cpu, -1);
	page = redirect(fd, self->other_cpu);

	pid = must(fork(), "fork");
	if (!pid) {
		close(fd);
		run_ms(CHILD_MS);
		raise(SIGSTOP);
		_exit(0);
	}
	ASSERT_EQ(waitpid(pid, &status, WUNTRACED), pid);
	ASSERT_EQ(pin_to_cpu(self->other_cpu), 0);
	close(fd);
	kill(pid, SIGCONT);
	ASSERT_TRUE(child_succeeds(pid));
	expect_child_record(_metadata, page, pid);
}

/* Swapping contexts moves no count to another event, in either order of opening. */
TEST_F(inherit, stat_keeps_events_apart)
{
	int first = open_event(SW_ATTR(DUMMY, .inherit = 1, .inherit_stat = 1), 0, -1, -1);
	int clock = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .inherit_stat = 1), 0, -1, -1);
	int last = open_event(SW_ATTR(DUMMY, .inherit = 1, .inherit_stat = 1), 0, -1, -1);
	__u64 least = run_ms(2);

	for (int i = 0; i < 5; i++) {
		pid_t pid = must(fork(), "fork");

		if (!pid)
			_exit(0);
		ASSERT_TRUE(child_succeeds(pid));
		ASSERT_EQ(read_event(first).count, 0);
		ASSERT_EQ(read_event(last).count, 0);
	}
	EXPECT_GE(read_event(clock).count, least);
}

static bool exec_child(void)
{
	pid_t pid = must(fork(), "fork");

	if (!pid)
		exec_true();
	return child_succeeds(pid);
}

static bool counts(int fd)
{
	__u64 before = read_event(fd).count;

	run_ms(1);
	return read_event(fd).count > before;
}

/* The exec() of a child takes nothing out of the opener's group. */
TEST_F(inherit, remove_on_exec_keeps_group)
{
	int leader = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1), 0, -1, -1);
	int sibling = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .remove_on_exec = 1),
				 0, -1, leader);

	for (int i = 0; i < 8; i++) {
		ASSERT_TRUE(exec_child());
		ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP), 0);

		/* The sibling was disabled with its group, and stays so. */
		enable_event(leader);
		ASSERT_FALSE(counts(sibling));
		enable_event(sibling);
		ASSERT_TRUE(counts(sibling));
	}
}

/* Nor does it take the event from its owner. */
TEST_F(inherit, remove_on_exec_keeps_owner)
{
	int fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .remove_on_exec = 1), 0, -1, -1);

	for (int i = 0; i < 8; i++) {
		ASSERT_TRUE(exec_child());
		ASSERT_EQ(prctl(PR_TASK_PERF_EVENTS_DISABLE), 0);
		ASSERT_FALSE(counts(fd));
		ASSERT_EQ(prctl(PR_TASK_PERF_EVENTS_ENABLE), 0);
		ASSERT_TRUE(counts(fd));
	}
}

/* An event opened on oneself counts every child that calls exec(). */
TEST_F(inherit, enable_on_exec_every_child)
{
	int fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .disabled = 1, .enable_on_exec = 1),
			    0, -1, -1);

	for (int i = 0; i < 8; i++) {
		__u64 before = read_event(fd).count;

		ASSERT_TRUE(exec_child());
		ASSERT_GT(read_event(fd).count, before);
	}
}

/* A child's exec() does not use up enable_on_exec, even if it had nothing to enable. */
TEST_F_TIMEOUT(inherit, enable_on_exec_while_enabled, 100)
{
	int fd = open_event(SW_ATTR(TASK_CLOCK, .inherit = 1, .enable_on_exec = 1), 0, -1, -1);

	for (int i = 0; i < 8; i++) {
		pid_t pid = must(fork(), "fork");
		__u64 before;

		/* It switches back to us after the exec(), which can swap contexts. */
		if (!pid)
			_exit(execl("/proc/self/exe", "stop", NULL));
		ASSERT_EQ(waitpid(pid, NULL, WUNTRACED), pid);

		disable_event(fd);
		before = read_event(fd).count;
		EXPECT_TRUE(exec_child());
		EXPECT_GT(read_event(fd).count, before);
		enable_event(fd);

		kill(pid, SIGCONT);
		ASSERT_TRUE(child_succeeds(pid));
	}
}

#define RACE_EVENTS	32
#define RACE_THREADS	3
#define RACE_ROUNDS	31
#define RACE_MS		8000	/* a slow machine does fewer rounds */

struct race {
	pthread_barrier_t forked;
	pthread_barrier_t done;
	pthread_rwlock_t gate;
};

static void *race_sleeper(void *arg)
{
	struct race *race = arg;

	pthread_rwlock_rdlock(&race->gate);
	pthread_rwlock_unlock(&race->gate);
	return NULL;
}

static void *race_forker(void *arg)
{
	pthread_t threads[RACE_THREADS];
	struct race *race = arg;

	pthread_barrier_wait(&race->forked);
	for (int i = 0; i < RACE_THREADS; i++)
		must(-pthread_create(&threads[i], NULL, race_sleeper, race), "pthread_create");
	pthread_barrier_wait(&race->done);
	for (int i = 0; i < RACE_THREADS; i++)
		pthread_join(threads[i], NULL);
	return NULL;
}

static __u64 total_enabled(const int *fds)
{
	__u64 total = 0;

	for (int i = 0; i < RACE_EVENTS; i++)
		total += read_event(fds[i]).enabled;
	return total;
}

/*
 * A disable reaches the task that a descendant is forking. With this many
 * events, a fork spends much of its time inheriting one; wake up in it.
 */
TEST_F(inherit, disable_during_fork)
{
	struct race race = { .gate = PTHREAD_RWLOCK_INITIALIZER };
	struct sched_param fifo = { .sched_priority = 1 };
	__u64 end = now_ns() + RACE_MS * NSEC_PER_MSEC;
	__u64 start, period = 0, before;
	int fds[RACE_EVENTS];
	pthread_t forker;

	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &fifo))
		SKIP(return, "needs SCHED_FIFO");
	pthread_barrier_init(&race.forked, NULL, 2);
	pthread_barrier_init(&race.done, NULL, 2);
	/* Not inherited, so that the forker does not get the original events. */
	open_event(SW_ATTR(DUMMY), 0, -1, -1);
	for (int i = 0; i < RACE_EVENTS; i++)
		fds[i] = open_event(SW_ATTR(DUMMY, .inherit = 1), 0, -1, -1);

	for (int round = 0; round < RACE_ROUNDS && now_ns() < end; round++) {
		for (int i = 0; i < RACE_EVENTS; i++)
			enable_event(fds[i]);
		pthread_rwlock_wrlock(&race.gate);
		ASSERT_EQ(pthread_create(&forker, NULL, race_forker, &race), 0);

		/* The first round measures how long the forks take. */
		pthread_barrier_wait(&race.forked);
		start = now_ns();
		usleep(period * (round * 12 % RACE_ROUNDS) / RACE_ROUNDS / 1000);
		for (int i = 0; i < RACE_EVENTS; i++)
			disable_event(fds[i]);
		pthread_barrier_wait(&race.done);
		period = period ?: now_ns() - start;

		before = total_enabled(fds);
		pthread_rwlock_unlock(&race.gate);
		pthread_join(forker, NULL);
		ASSERT_EQ(total_enabled(fds), before);
	}
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "true"))
		return 0;
	if (!strcmp(argv[0], "stop"))
		return raise(SIGSTOP);
	return test_harness_run(argc, argv);
}
