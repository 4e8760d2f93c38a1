// SPDX-License-Identifier: GPL-2.0
/*
 * count legacy|scoped|prog EVENTS LIST COMMAND...
 *
 * Run COMMAND while EVENTS count for each cgroup or pinned program in the file LIST,
 * as ordinary events on each CPU (legacy) or as scoped events. Prints what each
 * operation costs for one of them, and fails if the first has no count on CPU 0.
 */
#include "bench.h"

#define FORMAT_PERCPU	(1U << 5)
#define FORMAT_RUNS	(1U << 6)
#define PID_BPF_PROG	(1UL << 4)
#define MAX_TARGETS	16384

static int targets[MAX_TARGETS], nr_targets;
static int cpus[CPU_SETSIZE], nr_cpus;
static struct events events;
static bool legacy, prog;
static int *all_fds, nr_fds;	/* nr_fds for each target */
static bool counted;

static long kernel_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	long kib, sum = 0;
	char line[128];

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "Slab: %ld", &kib) || sscanf(line, "Percpu: %ld", &kib))
			sum += kib;
	}
	fclose(file);
	return sum * 1024;
}

static void find_targets(const char *list)
{
	FILE *file = fopen(list, "r");
	char path[4096];

	if (!file)
		err(1, "%s", list);
	while (nr_targets < MAX_TARGETS && fscanf(file, "%4095s", path) == 1)
		targets[nr_targets++] = prog ? pinned(path) :
					checked(open(path, O_RDONLY | O_CLOEXEC), path);
	fclose(file);
}

static void find_cpus(void)
{
	cpu_set_t allowed;

	check(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			cpus[nr_cpus++] = cpu;
	}
}

static void open_target(int target, int *fds)
{
	for (int i = 0; i < nr_cpus; i++)
		open_events(&events, targets[target], cpus[i],
			    prog ? PID_BPF_PROG : PERF_FLAG_PID_CGROUP, fds + i * events.nr);
}

static void enable_target(int target, int *fds)
{
	for (int i = 0; i < nr_fds; i += events.group ? events.nr : 1)
		check(ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0));
}

static void read_target(int target, int *fds)
{
	/* The first count follows nr and cpu if per CPU, and nr and the times in a group. */
	int value = (legacy ? 0 : 2) + (events.group ? 3 : 0);
	static uint64_t data[65536];

	for (int i = 0; i < nr_fds; i += events.group ? events.nr : 1) {
		check(read(fds[i], data, sizeof(data)));
		counted |= !target && data[value];
	}
}

static void close_target(int target, int *fds)
{
	for (int i = nr_fds - 1; i >= 0; i--)
		close(fds[i]);
}

static void time_each(const char *name, void (*call)(int target, int *fds))
{
	static uint64_t times[MAX_TARGETS];

	for (int i = 0; i < nr_targets; i++) {
		uint64_t start = now_ns();

		call(i, all_fds + i * nr_fds);
		times[i] = now_ns() - start;
	}
	printf("%s %lu\n", name, first_decile(times, nr_targets));
}

int main(int argc, char **argv)
{
	long bytes;

	if (argc < 5)
		errx(1, "usage: count legacy|scoped|prog EVENTS LIST COMMAND...");

	legacy = !strcmp(argv[1], "legacy");
	prog = !strcmp(argv[1], "prog");
	events = parse_events(argv[2]);
	events.attr.disabled = 1;
	events.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
				  (events.group ? PERF_FORMAT_GROUP : 0) |
				  (legacy ? 0 : FORMAT_PERCPU) | (prog ? FORMAT_RUNS : 0);
	find_targets(argv[3]);
	if (legacy)
		find_cpus();
	else
		cpus[nr_cpus++] = -1;
	nr_fds = nr_cpus * events.nr;
	all_fds = calloc(nr_targets, nr_fds * sizeof(int));
	move_to_cpu0();

	bytes = kernel_bytes();
	time_each("open", open_target);
	time_each("enable", enable_target);
	printf("bytes %ld\n", (kernel_bytes() - bytes) / nr_targets);

	spawn(argv + 4);
	reap(argv[4]);

	time_each("read", read_target);
	time_each("close", close_target);
	if (!counted)
		errx(1, "nothing was counted");
	return 0;
}
