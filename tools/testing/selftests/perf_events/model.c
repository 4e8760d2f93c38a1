// SPDX-License-Identifier: GPL-2.0
/*
 * Do random things to events, tasks, cgroups and CPUs, and check every read
 * against a model.
 *
 *	model [-s seed] [-n operations] [-r rarity] [-f]
 *
 * One operation in @rarity is a slow one, on a task, a cgroup or a CPU. The same
 * arguments on the same number of CPUs give the same operations. With -f, an
 * allocation fails in some operations, which must then change nothing.
 *
 * Counts are exact: they come from a tracepoint that only the test's tasks hit.
 * Times are bracketed. Between two reads, an event must gain at least the time
 * for which it certainly counted, at most the time for which it may have, and so
 * nothing at all while it is off or its cgroup is away.
 *
 * A scoped event is modelled as a cgroup event for any CPU.
 */
#include "fault_injection.h"
#include "model_worker.h"

#define NR_EVENTS	24
#define MAX_CPUS	3
#define HISTORY		64

/* Both clocks are read to the nearest cycle or so. */
#define SLACK_NS	1000

static const struct {
	const char *name;
	int parent;
} cgroup_tree[] = { { ".", -1 }, { "a", 0 }, { "a/x", 1 }, { "b", 0 } };

#define NR_CGROUPS	((int)ARRAY_SIZE(cgroup_tree))
#define FIRST_LEAF	2

struct task {
	pid_t	pid;		/* 0 if there is none */
	int	cpu;
	int	cgroup;
};

enum scope { SCOPE_CPU, SCOPE_CGROUP, SCOPE_TASK, NR_SCOPES };

/* A task event has one for each task that it is in; other events have one. */
struct copy {
	bool	exists;
	bool	enabled;
	bool	enable_on_exec;
};

struct event {
	int			fd;		/* 0 if there is none */
	struct perf_event_attr	attr;
	enum scope		scope;
	int			cpu;		/* or -1 */
	int			cgroup;		/* -1 once it is removed */
	int			task;		/* that it was opened on, while that lives */
	struct event		*leader;	/* of a sibling */
	struct copy		copies[NR_TASKS];
	bool			forked;
	bool			offlined;
	int			limit;		/* from PERF_EVENT_IOC_REFRESH */

	/* What the next read must give */
	__u64			count;
	struct reading		last;
	__u64			least_enabled;
	__u64			least_running;
	__u64			most;

	/* As of the start of this operation */
	int			rate;		/* see event_rate() */
	bool			steady;		/* its clocks run without a break */
};

static struct event events[NR_EVENTS];
static struct task tasks[NR_TASKS];
static struct test_cgroups cgs;
static int cgroup_fds[NR_CGROUPS];
static int cpus[MAX_CPUS], nr_cpus, offline_cpu = -1;
static bool can_hotplug = true, has_scoped;
static long tick_id;

static unsigned long long seed = 1, nr_ops, nr_reads, nr_counted;
static __u64 op_start;

static bool with_faults, fault_is_set;
static unsigned long long nr_faults;

static struct {
	const char	*name;
	int		object;
	int		arg;
} history[HISTORY];

/* Not random(), so that a seed means the same with any C library. */
static unsigned int pick(unsigned int n)
{
	static __u64 state;

	state = (state ?: seed) * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 33) % n;
}

static bool one_in(unsigned int n)
{
	return !pick(n);
}

static int pick_task(void)
{
	int task;

	do {
		task = pick(NR_TASKS);
	} while (!tasks[task].pid);
	return task;
}

/* Perhaps fail one of the next @range allocations. */
static void maybe_fault(int range)
{
	fault_is_set = with_faults && one_in(3);
	if (fault_is_set)
		fail_allocation(1 + pick(range));
}

/* Whether the call after maybe_fault(), which returned @ret, failed for that reason. */
static bool faulted(int ret)
{
	bool failed = fault_is_set && allocation_failed() && ret < 0;

	nr_faults += failed;
	return failed;
}

/* Every operation that takes place says so, once. */
static void record(const char *name, int object, int arg)
{
	history[nr_ops % HISTORY].name = name;
	history[nr_ops % HISTORY].object = object;
	history[nr_ops % HISTORY].arg = arg;
	nr_ops++;
}

static void __noreturn fail(struct event *ev, const char *what, __u64 got, __u64 expected)
{
	for (__u64 op = nr_ops > HISTORY ? nr_ops - HISTORY : 0; op < nr_ops; op++)
		ksft_print_msg("%llu: %s %d, %d\n", op + 1, history[op % HISTORY].name,
			       history[op % HISTORY].object, history[op % HISTORY].arg);
	ksft_print_msg("event %td: scope %d, cpu %d, cgroup %d, task %d, leader %td, inherit %d\n",
		       ev - events, ev->scope, ev->cpu, ev->cgroup, ev->task,
		       ev->leader ? ev->leader - events : -1, ev->attr.inherit);
	ksft_print_msg("seed %llu, operation %llu: %s: %lld, against %lld\n",
		       seed, nr_ops, what, got, expected);
	ksft_test_result_fail("model\n");
	ksft_finished();
}

/*
 * The model
 */

static bool cgroup_contains(int ancestor, int cgroup)
{
	while (cgroup >= 0 && cgroup != ancestor)
		cgroup = cgroup_tree[cgroup].parent;
	return cgroup >= 0;
}

static bool copy_is_on(struct event *ev, int copy)
{
	return ev->copies[copy].exists && ev->copies[copy].enabled &&
	       (!ev->leader || ev->leader->copies[copy].enabled);
}

static int copy_for(struct event *ev, int task)
{
	return ev->scope == SCOPE_TASK ? task : 0;
}

static bool runs_for(struct event *ev, int task)
{
	if (!tasks[task].pid || !copy_is_on(ev, copy_for(ev, task)))
		return false;
	if (ev->cpu >= 0 && ev->cpu != tasks[task].cpu)
		return false;
	return ev->scope != SCOPE_CGROUP || cgroup_contains(ev->cgroup, tasks[task].cgroup);
}

/* A task event is enabled on any CPU, even if it runs on only one. */
static bool enabled_for(struct event *ev, int task)
{
	return ev->scope == SCOPE_TASK ? copy_is_on(ev, task) : runs_for(ev, task);
}

/*
 * How many clocks can feed @ev at once. A worker may still be on its way to
 * sleep during later operations, so all that exist count.
 */
static int event_rate(struct event *ev)
{
	int rate = 0;

	if (ev->scope == SCOPE_CPU)
		return copy_is_on(ev, 0);

	for (int task = 0; task < NR_TASKS; task++)
		rate += enabled_for(ev, task);
	return rate;
}

/* An operation changes the rates at some point between its start and its end. */
static void end_operation(void)
{
	__u64 now = now_ns(), time = now - op_start;

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		int rate = ev->fd ? event_rate(ev) : 0;

		ev->most += time * (rate > ev->rate ? rate : ev->rate);
		if (rate && ev->steady) {
			ev->least_enabled += time;
			ev->least_running += time;
		}
		ev->rate = rate;
		ev->steady = rate && ev->scope == SCOPE_CPU;
	}
	op_start = now;
}

static void set_enabled(struct event *ev, bool enabled)
{
	for (int copy = 0; copy < NR_TASKS; copy++)
		ev->copies[copy].enabled = enabled && !ev->offlined;
}

static void model_ticks(int task, int ticks, __u64 time)
{
	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (!ev->fd)
			continue;

		for (int i = 0; i < ticks && runs_for(ev, task); i++) {
			ev->count += ev->attr.type == PERF_TYPE_TRACEPOINT;
			if (ev->limit && !--ev->limit)
				set_enabled(ev, false);
		}

		if (ev->scope != SCOPE_CPU) {
			ev->least_enabled += enabled_for(ev, task) ? time : 0;
			ev->least_running += runs_for(ev, task) ? time : 0;
		}
	}
}

static void check_gain(struct event *ev, const char *what, __s64 gain, __u64 least, __u64 most)
{
	least = at_least(least) > SLACK_NS ? at_least(least) - SLACK_NS : 0;
	most = most ? at_most(most) + SLACK_NS : 0;

	if (gain < (__s64)least)
		fail(ev, what, gain, least);
	if (gain > (__s64)most)
		fail(ev, what, gain, most);
}

static void check(struct event *ev)
{
	struct reading r = read_event(ev->fd);
	__u64 most = ev->most + (now_ns() - op_start) * ev->rate;

	if (ev->attr.type == PERF_TYPE_SOFTWARE && ev->attr.config == PERF_COUNT_SW_CPU_CLOCK)
		check_gain(ev, "gain of the clock", r.count - ev->last.count, 0, most);
	else if (r.count != ev->count)
		fail(ev, "count", r.count, ev->count);

	check_gain(ev, "gain of time_enabled", r.enabled - ev->last.enabled,
		   ev->least_enabled, most);
	check_gain(ev, "gain of time_running", r.running - ev->last.running,
		   ev->least_running, most);

	/* None of these events ever waits for a counter. */
	if (ev->scope == SCOPE_TASK && ev->cpu >= 0 ? r.running > r.enabled :
						      r.running != r.enabled)
		fail(ev, "time_running and time_enabled", r.running, r.enabled);

	nr_reads++;
	nr_counted += r.count != ev->last.count;
	ev->last = r;
	ev->least_enabled = 0;
	ev->least_running = 0;
	ev->most = 0;
	ev->steady = false;
}

/*
 * Operations on events
 */

/*
 * The limits on groups keep the model exact. After a fork, the original events
 * can be in any task. An exec() that removes a leader sets its siblings free. An
 * event that reaches its limit stops a little before the interrupt that stops its
 * siblings.
 */
static bool can_lead(struct event *ev)
{
	return ev->fd && !ev->leader && !ev->forked && !ev->attr.remove_on_exec &&
	       !ev->attr.sample_period && ev->cgroup >= 0 && ev->task >= 0;
}

static bool is_scoped(struct event *ev)
{
	return ev->scope == SCOPE_CGROUP && ev->cpu < 0;
}

static void pick_attr(struct event *ev)
{
	struct perf_event_attr *attr = &ev->attr;

	if (one_in(4))
		*attr = *SW_ATTR(DUMMY);
	else if (one_in(4))
		*attr = *SW_ATTR(CPU_CLOCK);
	else
		*attr = counting_attr(PERF_TYPE_TRACEPOINT, tick_id);

	attr->disabled = one_in(3);
	attr->pinned = !ev->leader && one_in(4);

	if (ev->scope == SCOPE_TASK) {
		attr->inherit = ev->leader ? ev->leader->attr.inherit : !one_in(8);
		attr->inherit_stat = attr->inherit && one_in(3);
		attr->enable_on_exec = one_in(3);
		attr->remove_on_exec = !attr->enable_on_exec && !ev->leader && one_in(4);
	}

	if (attr->type == PERF_TYPE_TRACEPOINT && !attr->inherit && !is_scoped(ev) && one_in(3))
		attr->sample_period = 1;
}

static void pick_target(struct event *ev)
{
	struct event *leader = &events[pick(NR_EVENTS)];

	if (can_lead(leader) && !one_in(3)) {
		ev->leader = leader;
		ev->scope = leader->scope;
		ev->cpu = leader->cpu;
		ev->cgroup = leader->cgroup;
		ev->task = leader->task;
		return;
	}

	ev->scope = pick(NR_SCOPES);
	ev->cpu = cpus[pick(nr_cpus)];
	if (ev->scope == SCOPE_CGROUP)
		ev->cgroup = pick(NR_CGROUPS);
	if (ev->scope == SCOPE_TASK)
		ev->task = pick_task();
	if (ev->scope == SCOPE_TASK && !one_in(3))
		ev->cpu = -1;
	if (ev->scope == SCOPE_CGROUP && has_scoped && one_in(2))
		ev->cpu = -1;
}

static void op_open(struct event *ev)
{
	int pid = -1, flags = 0, fd, expected = 0;

	memset(ev, 0, sizeof(*ev));
	pick_target(ev);
	pick_attr(ev);
	record(ev->leader ? "open sibling" : "open", ev - events,
	       ev->leader ? ev->leader - events : ev->scope);

	if (ev->scope == SCOPE_TASK) {
		pid = tasks[ev->task].pid;
	} else if (is_scoped(ev) || (ev->scope == SCOPE_CGROUP && !(ev->leader && one_in(4)))) {
		/* A sibling may leave the cgroup to its leader. */
		pid = cgroup_fds[ev->cgroup];
		flags = PERF_FLAG_PID_CGROUP;
	}

	if (ev->scope != SCOPE_TASK && ev->cpu >= 0 && ev->cpu == offline_cpu)
		expected = ENODEV;
	if (ev->leader && ev->leader->offlined)
		expected = ENODEV;

	maybe_fault(20);
	fd = perf_event_open(&ev->attr, pid, ev->cpu, ev->leader ? ev->leader->fd : -1, flags);
	if (faulted(fd) && errno == ENOMEM)
		return;
	if ((fd < 0 ? errno : 0) != expected)
		fail(ev, "errno of perf_event_open()", fd < 0 ? errno : 0, expected);
	if (fd < 0)
		return;

	ev->fd = fd;
	ev->copies[copy_for(ev, ev->task)] = (struct copy) {
		.exists		= true,
		.enabled	= !ev->attr.disabled,
		.enable_on_exec	= ev->attr.enable_on_exec,
	};
}

static void op_close(struct event *closed)
{
	record("close", closed - events, 0);
	/* A read brings the event up to date, which can hide a mistake. */
	if (one_in(2))
		check(closed);
	close(closed->fd);
	closed->fd = 0;

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->leader == closed)
			ev->leader = NULL;
	}
}

static void op_toggle(struct event *target, bool enable)
{
	struct event *leader = target->leader ?: target;
	bool group = one_in(4);
	int ret;

	record(enable ? "enable" : "disable", target - events, group);
	maybe_fault(6);
	ret = ioctl(target->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		    group ? PERF_IOC_FLAG_GROUP : 0);
	if (faulted(ret) && enable && errno == ENOMEM)
		return;
	must(ret, "ioctl");

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev == target || (group && (ev == leader || ev->leader == leader)))
			set_enabled(ev, enable);
	}
}

static void op_refresh(struct event *ev)
{
	int n = 1 + pick(4);

	record("refresh", ev - events, n);
	must(ioctl(ev->fd, PERF_EVENT_IOC_REFRESH, n), "PERF_EVENT_IOC_REFRESH");
	ev->limit += n;
	set_enabled(ev, true);
}

static void op_ticks(int task)
{
	int ticks = 1 + pick(3);

	record("ticks", task, ticks);
	if (task)
		send_command(task, DO_TICKS, ticks);
	model_ticks(task, ticks, task ? await_reply() : do_ticks(ticks));
}

static void fast_operation(void)
{
	struct event *ev = &events[pick(NR_EVENTS)];
	unsigned int n = pick(32);

	if (n < 4) {
		op_ticks(0);
	} else if (n < 7) {
		op_ticks(pick_task());
	} else if (!ev->fd) {
		op_open(ev);
	} else if (n < 10) {
		op_close(ev);
	} else if (n < 14) {
		op_toggle(ev, false);
	} else if (n < 17 && ev->attr.sample_period) {
		op_refresh(ev);
	} else if (n < 20) {
		op_toggle(ev, true);
	} else {
		record("read", ev - events, 0);
		check(ev);
	}
}

/*
 * Operations on tasks, cgroups and CPUs
 */

static void op_migrate(int task, int cpu)
{
	cpu_set_t set;

	if (cpu == offline_cpu)
		return;

	record("migrate", task, cpu);
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(tasks[task].pid, sizeof(set), &set), "sched_setaffinity");
	tasks[task].cpu = cpu;
}

static void op_move(int task, int cgroup)
{
	record("move", task, cgroup);
	must(cg_enter(cgroup_path(&cgs, cgroup_tree[cgroup].name), tasks[task].pid) ? -1 : 0,
	     "writing cgroup.procs");
	tasks[task].cgroup = cgroup;
}

static void op_fork(int parent, int child)
{
	pid_t pid;

	record("fork", parent, child);
	maybe_fault(40);
	pid = worker_fork(parent, child);
	if (faulted(pid))
		return;
	tasks[child] = tasks[parent];
	tasks[child].pid = must(pid, "fork");

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->attr.inherit && ev->copies[parent].exists) {
			ev->copies[child] = ev->copies[parent];
			ev->forked = true;
		}
	}
}

static void op_exec(int task)
{
	record("exec", task, 0);
	send_command(task, DO_EXEC, 0);
	await_reply();

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		struct copy *copy = &ev->copies[task];

		copy->enabled |= copy->enable_on_exec;
		copy->enable_on_exec = false;
		copy->exists &= !ev->attr.remove_on_exec;
	}
}

static void op_exit(int task)
{
	/* Elsewhere, it could be on its CPU for a while after waitpid(). */
	if (tasks[task].cpu != tasks[0].cpu) {
		op_migrate(task, tasks[0].cpu);
		end_operation();
	}

	record("exit", task, 0);
	send_command(task, DO_EXIT, 0);
	must(child_succeeds(tasks[task].pid) - 1, "a worker's exit");
	tasks[task].pid = 0;

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		ev->copies[task].exists = false;
		if (ev->task == task)
			ev->task = -1;
	}
}

/* Remove a leaf, and make a new cgroup of the same name. */
static void op_rmdir(int cgroup)
{
	for (int task = 0; task < NR_TASKS; task++) {
		if (tasks[task].pid && tasks[task].cgroup == cgroup) {
			op_move(task, cgroup_tree[cgroup].parent);
			end_operation();
		}
	}

	record("rmdir", cgroup, 0);
	close(cgroup_fds[cgroup]);
	must(cg_destroy(cgroup_path(&cgs, cgroup_tree[cgroup].name)), "rmdir");
	cgroup_fds[cgroup] = must(cgroup_open(&cgs, cgroup_tree[cgroup].name), "mkdir");

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->cgroup == cgroup)
			ev->cgroup = -1;
	}
}

static void op_offline(int cpu)
{
	for (int task = 0; task < NR_TASKS; task++) {
		if (tasks[task].pid && tasks[task].cpu == cpu) {
			op_migrate(task, cpus[0]);
			end_operation();
		}
	}

	can_hotplug = !set_cpu_online(cpu, false);
	if (!can_hotplug)
		return;
	record("offline", cpu, 0);
	offline_cpu = cpu;

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->scope != SCOPE_TASK && ev->cpu == cpu) {
			ev->offlined = true;
			ev->leader = NULL;
			set_enabled(ev, false);
		}
	}
}

/* Whether there are any. This also waits for them to reach a CPU that is just back. */
static bool open_scoped_event(void)
{
	int fd = perf_event_open(SW_ATTR(DUMMY), cgroup_fds[0], -1, -1, PERF_FLAG_PID_CGROUP);

	if (fd < 0 && errno == EINVAL)
		return false;
	close(must(fd, "opening a scoped event"));
	return true;
}

static void op_online(void)
{
	record("online", offline_cpu, 0);
	must(set_cpu_online(offline_cpu, true), "bringing the CPU back");
	offline_cpu = -1;
	open_scoped_event();
}

static void slow_operation(void)
{
	int worker = 1 + pick(NR_TASKS - 1);
	int task = pick_task();
	unsigned int n = pick(64);

	if (offline_cpu >= 0 && one_in(2))
		op_online();
	else if (n < 1 && offline_cpu < 0 && nr_cpus > 1 && can_hotplug)
		op_offline(cpus[nr_cpus - 1]);
	else if (n < 5)
		op_rmdir(FIRST_LEAF + pick(NR_CGROUPS - FIRST_LEAF));
	else if (n < 17)
		op_move(task, pick(NR_CGROUPS));
	else if (n < 29)
		op_migrate(task, cpus[pick(nr_cpus)]);
	else if (!tasks[worker].pid)
		op_fork(task, worker);
	else if (n < 41)
		op_exec(worker);
	else
		op_exit(worker);
}

/*
 * Setup
 */

/*
 * The first and the last event of a kind patch code and wait for grace periods.
 * Keep one of each, where they change nothing for the CPUs or for our tasks.
 */
static void hold_events(void)
{
	struct perf_event_attr ticks = counting_attr(PERF_TYPE_TRACEPOINT, tick_id);
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
		_exit(0);
	}
	open_event(&ticks, pid, -1, -1);
	open_event(SW_ATTR(DUMMY), pid, -1, -1);
}

static void teardown(void)
{
	if (offline_cpu >= 0)
		set_cpu_online(offline_cpu, true);
	cgroups_teardown(&cgs);
	if (with_faults)
		faults_teardown();
}

static void setup(void)
{
	struct sched_param priority = { .sched_priority = 1 };

	tick_id = tracepoint_id(TICK_TRACEPOINT);
	if (tick_id < 0)
		ksft_exit_skip("needs tracefs and system call tracepoints\n");
	if (clock_is_coarse())
		ksft_exit_skip("needs a high-resolution clock\n");
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		ksft_exit_skip("needs SCHED_FIFO\n");
	priority.sched_priority = 0;
	must(sched_setscheduler(0, SCHED_OTHER, &priority), "sched_setscheduler");
	if (with_faults && !faults_setup())
		ksft_exit_skip(NO_FAILSLAB "\n");
	if (cgroups_setup(&cgs))
		ksft_exit_skip("needs root and cgroup2\n");

	hold_events();
	atexit(teardown);
	workers_setup();
	for (int i = 0; i < NR_CGROUPS; i++)
		cgroup_fds[i] = must(cgroup_open(&cgs, cgroup_tree[i].name), "mkdir");
	for (; nr_cpus < MAX_CPUS && nth_cpu(nr_cpus) >= 0; nr_cpus++)
		cpus[nr_cpus] = nth_cpu(nr_cpus);
	has_scoped = open_scoped_event();
	if (!has_scoped)
		ksft_print_msg("this kernel has no scoped events\n");

	tasks[0].pid = getpid();
	op_migrate(0, cpus[0]);
	op_move(0, 0);
}

int main(int argc, char **argv)
{
	unsigned long long total = 2500, rarity = 12;
	__u64 start;
	int opt;

	/* The harness takes no arguments of ours, and would time out a long run. */
	(void)test_harness_run;

	if (!strcmp(argv[0], "worker"))
		worker_main(atoi(argv[1]));

	while ((opt = getopt(argc, argv, "s:n:r:f")) != -1) {
		unsigned long long *value = opt == 's' ? &seed : opt == 'n' ? &total : &rarity;
		char *end = NULL;

		if (opt == 'f') {
			with_faults = true;
			continue;
		}
		if (opt != '?')
			*value = strtoull(optarg, &end, 0);
		if (!end || *end || !*value || rarity > UINT_MAX)
			ksft_exit_fail_msg("usage: %s [-s seed] [-n operations] [-r rarity] [-f]\n",
					   argv[0]);
	}

	ksft_print_header();
	setup();
	ksft_set_plan(1);

	start = now_ns();
	op_start = start;
	while (nr_ops < total) {
		if (one_in(rarity))
			slow_operation();
		else
			fast_operation();
		end_operation();
	}
	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->fd)
			check(ev);
	}

	ksft_print_msg("seed %llu: %llu operations, %llu a second, on %d CPUs%s\n", seed, nr_ops,
		       nr_ops * 1000000 / ((now_ns() - start) / 1000 + 1), nr_cpus,
		       nr_cpus > 1 && can_hotplug ? "" : " without hotplug");
	ksft_print_msg("%llu reads, of which %llu had counted\n", nr_reads, nr_counted);
	if (with_faults)
		ksft_print_msg("%llu operations failed for want of memory\n", nr_faults);
	ksft_test_result(!with_faults || nr_faults, "model\n");
	ksft_finished();
}
