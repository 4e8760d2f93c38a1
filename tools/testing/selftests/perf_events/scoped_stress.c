// SPDX-License-Identifier: GPL-2.0
/*
 * Race all operations on scoped events against each other and against the work
 * that they count, with allocations failing where the kernel allows for that.
 *
 * STRESS_SECONDS in the environment says for how long.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "bpf_helpers.h"
#include "fault_injection.h"

#define NR_WORKERS	3
#define NR_RACERS	3
#define NR_SLOTS	8
#define NR_SCOPES	4

/* The racers share descriptors of fixed numbers, and close one by replacing it. */
#define SLOT(n)		(200 + (n))

static const char * const cgroups[NR_SCOPES] = { ".", "a", "a/x", "b" };

/* Shared with the workers. A unit of work counts one in scopes[0], and in some others. */
static struct {
	atomic_bool	stop;
	atomic_ullong	begun;
	atomic_ullong	done;
} *shared;

static struct perf_event_attr work_event;
static int scopes[NR_SCOPES];
static unsigned long scope_flag;
static atomic_ullong nr_operations, nr_faults, nr_siblings, nr_reads;
static __thread bool with_faults;

FIXTURE(stress)
{
	struct test_cgroups cgs;
	pid_t workers[NR_WORKERS];
};

FIXTURE_VARIANT(stress)
{
	unsigned long flag;
	bool hotplug;
};

FIXTURE_VARIANT_ADD(stress, cgroup)
{
	.flag = PERF_FLAG_PID_CGROUP,
};

FIXTURE_VARIANT_ADD(stress, cgroup_hotplug)
{
	.flag = PERF_FLAG_PID_CGROUP,
	.hotplug = true,
};

FIXTURE_VARIANT_ADD(stress, prog)
{
	.flag = PERF_FLAG_PID_BPF_PROG,
};

FIXTURE_VARIANT_ADD(stress, prog_hotplug)
{
	.flag = PERF_FLAG_PID_BPF_PROG,
	.hotplug = true,
};

#define IS_PROG	(scope_flag == PERF_FLAG_PID_BPF_PROG)

FIXTURE_SETUP(stress)
{
	const char *missing = scoped_cgroups_setup(&self->cgs);

	if (missing)
		SKIP(return, "%s", missing);
	if (variant->hotplug && (set_cpu_online(1, false) || set_cpu_online(1, true))) {
		cgroups_teardown(&self->cgs);
		SKIP(return, "needs CPU hotplug");
	}

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(shared, MAP_FAILED);

	scope_flag = variant->flag;
	work_event = work_attr();
	for (int i = 0; i < NR_SCOPES; i++)
		scopes[i] = cgroup_open(&self->cgs, cgroups[i]);
	if (!IS_PROG)
		return;

	work_event = printk_attr();
	for (int i = 0; i < NR_SCOPES; i++)
		scopes[i] = printk_prog();
	if (scopes[0] < 0) {
		cgroups_teardown(&self->cgs);
		SKIP(return, "needs BPF with tracing");
	}
}

FIXTURE_TEARDOWN(stress)
{
	faults_teardown();
	if (variant->hotplug)
		EXPECT_EQ(set_cpu_online(1, true), 0);
	EXPECT_EQ(cgroups_teardown(&self->cgs), 0);
}

/* The harness's own assertions are not for other threads. */
#define CHECK(condition) do {							\
	if (!(condition)) {							\
		ksft_print_msg("line %d: %s: %m\n", __LINE__, #condition);	\
		abort();							\
	}									\
} while (0)

/* Enters and leaves scopes on the CPU that comes and goes, and does nothing there that counts. */
static void __noreturn idler(void)
{
	int prog = IS_PROG ? PROG_LOAD(prog_attr(BPF_PROG_TYPE_SYSCALL, 0, 0), INSNS_RETURN(0)) : 0;

	CHECK(!IS_PROG || open_on_prog(prog, work_event) >= 0);
	while (!shared->stop) {
		/* This fails while the CPU is offline. */
		pin_to_cpu(1);
		if (IS_PROG)
			prog_run(prog);
		usleep(100);
	}
	_exit(0);
}

static void __noreturn worker(void)
{
	while (!shared->stop) {
		shared->begun++;
		if (IS_PROG) {
			prog_run(scopes[0]);
			prog_run(scopes[shared->done % 2 ? 1 : NR_SCOPES - 1]);
		} else {
			work(1);
		}
		shared->done++;
		sched_yield();
	}
	_exit(0);
}

static int open_on(int scope, struct perf_event_attr attr, int group_fd)
{
	return perf_event_open(&attr, scopes[scope], -1, group_fd, scope_flag);
}

/* The events of a slot all have one scope, and may join the group in another slot. */
static int replace(int slot, unsigned int *seed)
{
	struct perf_event_attr attr = work_event;
	int leader = rand_r(seed) % 2 ? SLOT((slot + NR_SCOPES) % NR_SLOTS) : -1, fd;

	attr.disabled = rand_r(seed) % 2;
	attr.exclude_hv = rand_r(seed) % 2;
	attr.pinned = leader < 0 && rand_r(seed) % 4 == 0;
	fd = open_on(slot % NR_SCOPES, attr, leader);
	if (fd < 0)
		return leader >= 0 && errno == EINVAL ? 0 : -1;	/* not a leader by now */

	nr_siblings += leader >= 0;
	CHECK(dup2(fd, SLOT(slot)) >= 0);
	return close(fd);
}

/* Whatever was done to it, an event cannot have counted more than there was. */
static int read_slot(int slot)
{
	struct reading r;
	ssize_t ret = read(SLOT(slot), &r, sizeof(r));

	/* End-of-file is for an event that a call without a result could not start. */
	CHECK(ret || with_faults);
	if (ret <= 0)
		return ret;
	nr_reads++;
	CHECK(r.count <= shared->begun);
	CHECK(r.running <= r.enabled);
	return 0;
}

/* An event of one's own counts the work between its opening and its reading. */
static int bracket(void)
{
	__u64 done_before = shared->done, begun_since, done_since;
	int fd = open_on(0, work_event, -1), ret;
	struct reading r;

	if (fd < 0)
		return fd;

	begun_since = shared->begun;
	usleep(500);
	done_since = shared->done;
	ret = read(fd, &r, sizeof(r));
	if (ret >= 0) {
		CHECK(ret == sizeof(r));
		CHECK(r.count + begun_since >= done_since);
		CHECK(r.count + done_before <= shared->begun);
	}
	close(fd);
	return ret;
}

static int operation(unsigned int *seed)
{
	static const int requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
	};
	int slot = rand_r(seed) % NR_SLOTS, n = rand_r(seed) % 16;

	if (n < 6)
		return ioctl(SLOT(slot), requests[n / 2], n % 2 ? PERF_IOC_FLAG_GROUP : 0);
	if (n < 10)
		return replace(slot, seed);
	if (n < 14)
		return read_slot(slot);
	if (n < 15)
		return bracket();
	return prctl(rand_r(seed) % 2 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
}

/* An operation fails only for want of memory, and only if that was arranged. */
static void *racer(void *arg)
{
	unsigned int seed = (unsigned long)arg;

	with_faults = faults_setup();
	while (!shared->stop) {
		bool fault = with_faults && rand_r(&seed) % 3 == 0;
		int ret;

		if (fault)
			fail_allocation(1 + rand_r(&seed) % 20);
		ret = operation(&seed);
		fault = fault && allocation_failed();
		CHECK(ret >= 0 || (fault && errno == ENOMEM));
		nr_faults += ret < 0;
		nr_operations++;
	}
	return NULL;
}

/* Events that stay open throughout stay exact. */
TEST_F_TIMEOUT(stress, race, 600)
{
	const char *seconds = getenv("STRESS_SECONDS") ?: "2";
	int all = open_on(0, work_event, -1), parts[] = { 1, NR_SCOPES - 1 };
	pthread_t racers[NR_RACERS];
	unsigned int seed = getpid();
	__u64 end;

	ASSERT_GE(all, 0);
	for (int i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = open_on(parts[i], work_event, -1);
	for (int i = 0; i < NR_SLOTS; i++) {
		int fd = open_on(i % NR_SCOPES, work_event, -1);

		ASSERT_EQ(dup2(fd, SLOT(i)), SLOT(i));
		close(fd);
	}

	for (int i = 0; i < NR_WORKERS; i++) {
		self->workers[i] = fork();
		ASSERT_GE(self->workers[i], 0);
		if (self->workers[i])
			continue;

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		CHECK(!syscall(__NR_close_range, SLOT(0), SLOT(NR_SLOTS), 0));
		CHECK(!cgroup_enter(&self->cgs, cgroups[1]));
		if (!i)
			idler();
		/* A CPU that is just back does not count yet. */
		CHECK(!variant->hotplug || !pin_to_cpu(0));
		worker();
	}
	while (!shared->done)
		usleep(1000);

	for (int i = 0; i < NR_RACERS; i++)
		ASSERT_EQ(pthread_create(&racers[i], NULL, racer, (void *)(long)rand_r(&seed)), 0);

	end = clock_ns(CLOCK_MONOTONIC) + atoi(seconds) * 1000 * NSEC_PER_MSEC;
	for (int round = 0; clock_ns(CLOCK_MONOTONIC) < end || nr_operations < 300; round++) {
		const char *cgroup = cgroups[1 + rand_r(&seed) % (NR_SCOPES - 1)];

		ASSERT_EQ(cg_enter(cgroup_path(&self->cgs, cgroup),
				   self->workers[rand_r(&seed) % NR_WORKERS]), 0);
		if (variant->hotplug && round % 4 == 0)
			ASSERT_EQ(set_cpu_online(1, round % 8), 0);
	}

	shared->stop = true;
	for (int i = 0; i < NR_RACERS; i++)
		ASSERT_EQ(pthread_join(racers[i], NULL), 0);
	for (int i = 0; i < NR_WORKERS; i++)
		ASSERT_TRUE(child_succeeds(self->workers[i]));

	EXPECT_GT(nr_siblings, 0);
	EXPECT_GT(nr_reads, 0);
	EXPECT_EQ(count_of(all), shared->done);
	EXPECT_EQ(count_of(parts[0]) + count_of(parts[1]), shared->done);
	TH_LOG("%llu units of work, and %llu operations, of which %llu failed for want of memory",
	       shared->done, nr_operations, nr_faults);
}

TEST_HARNESS_MAIN
