/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_TEST_PMU_H
#define _KERNEL_EVENTS_TEST_PMU_H

#include <kunit/test.h>
#include <linux/perf_event.h>

#define PERF_TEST_PMU_COUNTERS	4

/* For attr.config2: an event with PERF_EV_CAP_SIBLING. */
#define PERF_TEST_NEEDS_LEADER	1

/**
 * struct perf_test_pmu - a hardware-like PMU with exact values
 * @pmu:	events open with @pmu.type; any config is valid
 * @cpus:	where it exists; events for other CPUs get -ENOENT
 * @fail_init:	when set to n, the nth event_init() from now gets -ENOMEM
 * @nr_events:	events that exist
 * @nr_adds:	calls of add()
 * @nr_reads:	calls of read()
 * @registered:	whether the core knows @pmu
 * @cpu:	the state of each CPU
 */
struct perf_test_pmu {
	struct pmu	pmu;
	cpumask_t	cpus;
	atomic_t	fail_init;
	atomic_t	nr_events;
	atomic_t	nr_adds;
	atomic_t	nr_reads;
	bool		registered;
	struct perf_test_pmu_cpu __percpu *cpu;
};

struct perf_test_pmu *perf_test_pmu_create(struct kunit *test, int capabilities);
void perf_test_pmu_unregister(struct perf_test_pmu *tp);
void perf_test_pmu_tick(struct perf_test_pmu *tp, u64 ticks);
int perf_test_pmu_used(struct perf_test_pmu *tp, int cpu);

#endif /* _KERNEL_EVENTS_TEST_PMU_H */
