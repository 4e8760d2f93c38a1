// SPDX-License-Identifier: GPL-2.0
/*
 * A scoped event counts on all CPUs while its scope, a cgroup or a BPF program,
 * is running.
 *
 * Such an evsel has its usual CPUs and a count for each of them, so nothing
 * changes for the code that scales, aggregates, prints or records the counts.
 * But it has a file descriptor only at CPU index 0, and one read of a group's
 * leader loads the counts of all members on all CPUs. For the sum of several
 * programs it has one for each, in the place of threads.
 */
#include "evsel-scoped.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "bpf-progs.h"
#include "counts.h"
#include "cpumap.h"
#include "debug.h"
#include "evlist-copy.h"
#include "evlist.h"
#include "evsel.h"
#include "stat.h"

/* Unlike for_each_group_evsel(), this copes with the gaps in a broken weak group. */
static struct evsel *next_member(struct evsel *evsel)
{
	struct evsel *leader = evsel__leader(evsel);

	if (leader->core.nr_members <= 1)
		return NULL;

	do {
		evsel = evsel__next_peer(evsel);
	} while (evsel && !evsel__has_leader(evsel, leader));
	return evsel;
}

/* EINVAL also means that an event is refused, so ask with one that never is. */
static int probe_scope(int scope_fd, unsigned long flag)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
		.read_format = PERF_FORMAT_PERCPU,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	int fd = sys_perf_event_open(&attr, scope_fd, /*cpu=*/-1, /*group_fd=*/-1,
				     flag | PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

/* Only a kernel with scoped events gets as far as looking for the cgroup. */
bool perf_can_scope_cgroup(void)
{
	return probe_scope(INT_MAX, PERF_FLAG_PID_CGROUP) == -EBADF;
}

bool perf_can_scope_progs(struct bpf_progs *progs)
{
	for (int i = 0; i < progs->nr; i++) {
		struct bpf_prog_ref *ref = &progs->refs[i];

		if (!ref->scope_probed) {
			int err = probe_scope(ref->fd, PERF_FLAG_PID_BPF_PROG);

			if (err)
				pr_debug2("cannot open a scoped event: %s\n", strerror(-err));
			ref->can_scope = !err;
			ref->scope_probed = true;
		}
		if (!ref->can_scope)
			return false;
	}
	return true;
}

/* Why the group of @leader cannot be made of scoped events, or NULL if it may. */
const char *evsel__scope_obstacle(struct evsel *leader)
{
	struct evsel *pos;

	for (pos = leader; pos; pos = next_member(pos)) {
		if (evsel__is_non_perf_event_open_pmu(pos) || evsel__is_retire_lat(pos))
			return "it is not all counted by the kernel";
		if (pos->scope_refused)
			return "the kernel refuses it as a scoped event";
		if (pos->core.is_pmu_uncore)
			return "it is an uncore event";
		if (pos->filter || !list_empty(&pos->bpf_filters))
			return "it has a filter";
		if (pos->cgrp != leader->cgrp)
			return "its group spans cgroups";
		if (!evlist__core(pos->evlist)->has_user_cpus &&
		    !perf_cpu_map__equal(pos->core.cpus, pos->core.pmu_cpus))
			return "it is limited to some CPUs";
	}
	return NULL;
}

/* Choose how the group is to be opened. It is marked for reopening if it was open. */
void evsel__set_group_scoped(struct evsel *leader, bool scoped)
{
	struct evsel *pos;

	for (pos = leader; pos; pos = next_member(pos)) {
		pos->scoped = scoped;
		pos->reset_group = leader->core.fd;
	}
}

/* What goes into the pid argument, unless it is the cgroup. */
static struct perf_thread_map *scope_fds(struct evsel *evsel)
{
	struct perf_thread_map *map;

	if (!evsel->progs)
		return perf_thread_map__get(evsel->core.threads);

	map = perf_thread_map__new_array(evsel->progs->nr, NULL);
	for (int i = 0; map && i < evsel->progs->nr; i++)
		perf_thread_map__set_pid(map, i, evsel->progs->refs[i].fd);
	return map;
}

/* Returns 0 or a negative errno, and sets errno. */
int evsel__open_scoped(struct evsel *evsel)
{
	struct perf_cpu_map *any_cpu = perf_cpu_map__new_any_cpu();
	struct perf_thread_map *fds = scope_fds(evsel);
	struct evsel *leader = evsel__leader(evsel);
	u64 read_format = evsel->core.attr.read_format;
	int err = -ENOMEM;

	/* Keep these out of perf.data, where older versions of perf reject them. */
	evsel->core.attr.read_format |= PERF_FORMAT_PERCPU;
	if (evsel->progs)
		evsel->core.attr.read_format |= PERF_FORMAT_LOST | PERF_FORMAT_RUNS;
	if (any_cpu && fds)
		err = evsel__open(evsel, any_cpu, fds);
	evsel->core.attr.read_format = read_format;
	perf_thread_map__put(fds);
	perf_cpu_map__put(any_cpu);

	evsel->scope_refused = (err == -EINVAL || err == -E2BIG || err == -EOPNOTSUPP) &&
			       (evsel == leader || leader->supported);
	errno = -err;
	return err;
}

/* This is when the kernel allocates the counters, so it can fail. */
int evsel__enable_scoped(struct evsel *evsel)
{
	if (!perf_evsel__enable(&evsel->core))
		return 0;

	evsel->err = -errno;
	pr_err("Cannot enable %s: %m\n", evsel__name(evsel));
	return evsel->err;
}

/*
 * Where the counts of @cpu go, or -1. A CPU that came online after perf started
 * has no place of its own, but still belongs in a total.
 */
static int cpu_to_idx(struct evsel *evsel, struct perf_cpu cpu, u64 enabled)
{
	int idx = perf_cpu_map__idx(evsel->core.cpus, cpu);
	static bool warned;

	if (idx >= 0 || !enabled || evlist__core(evsel->evlist)->has_user_cpus)
		return idx;
	if (stat_config.aggr_mode == AGGR_GLOBAL)
		return 0;

	if (!warned)
		pr_warning("CPU %d was offline at the start, and is left out.\n", cpu.cpu);
	warned = true;
	return -1;
}

/* Add one CPU's record: the CPU, and then the usual read format. */
static int add_record(struct evsel *leader, const u64 *data)
{
	u64 format = leader->core.attr.read_format;
	struct perf_cpu cpu = { .cpu = data[0] };
	bool group = format & PERF_FORMAT_GROUP;
	u64 first = data[1], enabled = data[2], running = data[3];
	struct evsel *pos;
	int idx;

	if (group && first != (u64)leader->core.nr_members)
		return -EINVAL;

	idx = cpu_to_idx(leader, cpu, enabled);
	if (idx < 0)
		return 0;

	data += 4;
	for (pos = leader; pos; pos = next_member(pos)) {
		struct perf_counts_values *count = perf_counts(pos->counts, idx, 0);

		count->val += group ? *data++ : first;
		count->ena += enabled;
		count->run += running;
		if (format & PERF_FORMAT_ID)
			count->id = *data++;
		if (leader->progs) {
			count->lost += *data++;
			pos->stats->runs[idx].total += *data++;
		}
	}
	return 0;
}

/* Add what one file descriptor has counted. */
static int add_records(struct evsel *leader, int fd)
{
	size_t words = 1 + perf_evsel__read_size(&leader->core) / sizeof(u64);
	ssize_t len;
	size_t size;
	u64 *data;
	int err = 0;

	/* Each member also has its lost and its measured runs. */
	if (leader->progs)
		words += 2 * max(leader->core.nr_members, 1);

	size = (1 + cpu__max_cpu().cpu * words) * sizeof(u64);
	data = malloc(size);
	if (!data)
		return -ENOMEM;

	/* A pinned event that lost its counter reads as empty. */
	len = read(fd, data, size);
	if (len <= 0 || (size_t)len != (1 + data[0] * words) * sizeof(u64))
		err = len < 0 ? -errno : -ENODATA;

	for (u64 i = 0; !err && i < data[0]; i++)
		err = add_record(leader, &data[1 + i * words]);
	free(data);
	return err;
}

/* Load the counts of a group. Its read format must have both times. */
int evsel__read_scoped(struct evsel *leader)
{
	struct evsel *pos;

	/* A member is read only if reading its leader failed. */
	if (!evsel__is_group_leader(leader))
		return -EINVAL;

	for (pos = leader; pos; pos = next_member(pos)) {
		perf_counts__reset(pos->counts);
		evsel__reset_runs(pos);
	}

	for (int i = 0; i < xyarray__max_y(leader->core.fd); i++) {
		int err = add_records(leader, *(int *)xyarray__entry(leader->core.fd, 0, i));

		if (err)
			return err;
	}

	for (pos = leader; pos; pos = next_member(pos)) {
		for (int idx = 0; idx < evsel__nr_cpus(pos); idx++)
			perf_counts__set_loaded(pos->counts, idx, 0, true);
	}
	return 0;
}
