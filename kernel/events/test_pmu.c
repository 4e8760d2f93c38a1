// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for the KUnit tests of the perf core.
 *
 * Each CPU has PERF_TEST_PMU_COUNTERS counters, which move only when a test says
 * so: an event that is on the PMU counts attr.config for every tick of its CPU.
 */

#include <linux/percpu.h>

#include "test_pmu.h"

struct perf_test_pmu_cpu {
	u64	ticks;
	int	used;
};

static struct perf_test_pmu *to_test_pmu(struct perf_event *event)
{
	return container_of(event->pmu, struct perf_test_pmu, pmu);
}

static void test_pmu_destroy(struct perf_event *event)
{
	atomic_dec(&to_test_pmu(event)->nr_events);
}

static bool test_pmu_group_fits(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	int nr = 1;

	if (leader == event)
		return true;

	nr += leader->pmu == event->pmu;
	for_each_sibling_event(sibling, leader)
		nr += sibling->pmu == event->pmu;

	return nr <= PERF_TEST_PMU_COUNTERS;
}

static int test_pmu_event_init(struct perf_event *event)
{
	struct perf_test_pmu *tp = to_test_pmu(event);

	if (event->attr.type != tp->pmu.type)
		return -ENOENT;
	if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &tp->cpus))
		return -ENOENT;
	if (!atomic_dec_if_positive(&tp->fail_init))
		return -ENOMEM;
	if (!test_pmu_group_fits(event))
		return -EINVAL;

	if (event->attr.config2 == PERF_TEST_NEEDS_LEADER) {
		if (event->group_leader == event)
			return -EINVAL;
		event->event_caps |= PERF_EV_CAP_SIBLING;
	}

	atomic_inc(&tp->nr_events);
	event->destroy = test_pmu_destroy;
	return 0;
}

static void test_pmu_update(struct perf_event *event)
{
	u64 now = this_cpu_read(to_test_pmu(event)->cpu->ticks);
	u64 prev = local64_xchg(&event->hw.prev_count, now);

	if (!(event->hw.state & PERF_HES_STOPPED))
		local64_add((now - prev) * event->attr.config, &event->count);
}

static void test_pmu_read(struct perf_event *event)
{
	WARN_ON_ONCE(event->oncpu != smp_processor_id());
	atomic_inc(&to_test_pmu(event)->nr_reads);
	test_pmu_update(event);
}

static void test_pmu_start(struct perf_event *event, int flags)
{
	test_pmu_update(event);
	event->hw.state = 0;
}

static void test_pmu_stop(struct perf_event *event, int flags)
{
	test_pmu_update(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int test_pmu_add(struct perf_event *event, int flags)
{
	struct perf_test_pmu *tp = to_test_pmu(event);

	atomic_inc(&tp->nr_adds);
	if (this_cpu_read(tp->cpu->used) == PERF_TEST_PMU_COUNTERS)
		return -EAGAIN;

	this_cpu_inc(tp->cpu->used);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		test_pmu_start(event, PERF_EF_RELOAD);
	return 0;
}

static void test_pmu_del(struct perf_event *event, int flags)
{
	test_pmu_stop(event, PERF_EF_UPDATE);
	this_cpu_dec(to_test_pmu(event)->cpu->used);
}

/* Advance this CPU's counters. */
void perf_test_pmu_tick(struct perf_test_pmu *tp, u64 ticks)
{
	this_cpu_add(tp->cpu->ticks, ticks);
}

/* The number of counters in use on @cpu. */
int perf_test_pmu_used(struct perf_test_pmu *tp, int cpu)
{
	return READ_ONCE(per_cpu_ptr(tp->cpu, cpu)->used);
}

/* Remove the PMU, which revokes its events. */
void perf_test_pmu_unregister(struct perf_test_pmu *tp)
{
	if (tp->registered)
		WARN_ON_ONCE(perf_pmu_unregister(&tp->pmu));
	tp->registered = false;
}

static void test_pmu_free(void *arg)
{
	struct perf_test_pmu *tp = arg;

	perf_test_pmu_unregister(tp);
	free_percpu(tp->cpu);
}

/* Register a PMU that lasts until the end of @test. */
struct perf_test_pmu *perf_test_pmu_create(struct kunit *test, int capabilities)
{
	static atomic_t id;
	struct perf_test_pmu *tp = kunit_kzalloc(test, sizeof(*tp), GFP_KERNEL);
	const size_t name_size = 24;
	char *name = kunit_kzalloc(test, name_size, GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, tp && name);
	tp->cpu = alloc_percpu(struct perf_test_pmu_cpu);
	KUNIT_ASSERT_TRUE(test, !!tp->cpu);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, test_pmu_free, tp), 0);

	cpumask_copy(&tp->cpus, cpu_possible_mask);
	tp->pmu = (struct pmu) {
		.task_ctx_nr	= perf_hw_context,
		.capabilities	= capabilities,
		.event_init	= test_pmu_event_init,
		.add		= test_pmu_add,
		.del		= test_pmu_del,
		.start		= test_pmu_start,
		.stop		= test_pmu_stop,
		.read		= test_pmu_read,
	};
	snprintf(name, name_size, "kunit_%d", atomic_inc_return(&id));
	KUNIT_ASSERT_EQ(test, perf_pmu_register(&tp->pmu, name, -1), 0);
	tp->registered = true;

	return tp;
}
