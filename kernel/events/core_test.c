// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the parts of the perf core that need a PMU with few counters,
 * one that migrates or goes away, or a guest.
 */

#include <kunit/test-bug.h>
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "test_event.h"

static bool counts(struct perf_test_pmu *tp, struct perf_event *event)
{
	return perf_test_gain(tp, event).running;
}

static void move_to_cpu(struct kunit *test, int cpu)
{
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

static void fill_pmu(struct kunit *test, struct perf_test_pmu *tp, int counters)
{
	while (counters--)
		perf_test_open(test, PERF_TEST_ATTR(tp, .pinned = 1), PERF_TEST_CPU, NULL);
}

static void move_group_keeps_state(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *leader, *on, *off, *hw;

	for (int target = PERF_TEST_CPU; target <= PERF_TEST_CGROUP; target++) {
		leader = perf_test_open(test, PERF_TEST_SW_ATTR(.disabled = 1), target, NULL);
		on = perf_test_open(test, PERF_TEST_SW_ATTR(.disabled = 1), target, leader);
		off = perf_test_open(test, PERF_TEST_SW_ATTR(), target, leader);
		perf_event_enable(leader);
		perf_event_enable(on);
		perf_event_disable(off);

		hw = perf_test_open(test, PERF_TEST_ATTR(tp), target, leader);
		KUNIT_EXPECT_EQ(test, perf_test_gain(tp, hw).count, 1);
		KUNIT_EXPECT_TRUE(test, counts(tp, leader));
		KUNIT_EXPECT_TRUE(test, counts(tp, on));
		KUNIT_EXPECT_FALSE(test, counts(tp, off));
	}
}

/* perf_event_sync_stat() relies on it. */
static void move_group_keeps_order(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *leader, *event;
	u64 id = U64_MAX;

	leader = perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_TASK, NULL);
	perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_TASK, leader);
	perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_TASK, NULL);
	perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_TASK, leader);

	list_for_each_entry(event, &leader->ctx->event_list, event_entry) {
		KUNIT_EXPECT_LT(test, event->id, id);
		id = event->id;
	}
}

static void migrate_keeps_state(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *leader, *on, *off, *off_leader, *held;
	int dst = perf_test_other_cpu(test);

	leader = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CPU, NULL);
	on = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CPU, leader);
	off = perf_test_open(test, PERF_TEST_ATTR(tp, .disabled = 1), PERF_TEST_CPU, leader);
	off_leader = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CPU, NULL);
	held = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CPU, off_leader);
	perf_event_disable(off_leader);

	perf_pmu_migrate_context(&tp->pmu, raw_smp_processor_id(), dst);
	move_to_cpu(test, dst);

	KUNIT_EXPECT_EQ(test, perf_test_pmu_used(tp, dst), 2);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, leader).count, 1);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, on).count, 1);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, off).enabled, 0);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, held).enabled, 0);
	perf_event_enable(off_leader);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, held).count, 1);
}

static void sibling_of_failed_leader_starts(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *leader, *sibling;

	fill_pmu(test, tp, PERF_TEST_PMU_COUNTERS - 1);
	leader = perf_test_open(test, PERF_TEST_ATTR(tp, .pinned = 1), PERF_TEST_TASK, NULL);
	sibling = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_TASK, leader);
	KUNIT_ASSERT_EQ(test, leader->state, PERF_EVENT_STATE_ERROR);

	perf_test_close(test, leader);
	KUNIT_EXPECT_EQ(test, perf_test_gain(tp, sibling).count, 1);
}

/* Like a topdown metric whose slots event is closed. */
static struct perf_event *open_detached_sibling(struct kunit *test, struct perf_test_pmu *tp)
{
	struct perf_event_attr *attr = PERF_TEST_ATTR(tp, .inherit = 1, .disabled = 1,
						      .enable_on_exec = 1);
	struct perf_event *leader, *sibling;

	leader = perf_test_open(test, attr, PERF_TEST_TASK, NULL);
	attr->config2 = PERF_TEST_NEEDS_LEADER;
	sibling = perf_test_open(test, attr, PERF_TEST_TASK, leader);
	perf_test_close(test, leader);
	KUNIT_ASSERT_EQ(test, sibling->state, PERF_EVENT_STATE_ERROR);
	return sibling;
}

static void detached_sibling_stays_off_on_exec(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *sibling = open_detached_sibling(test, tp);

	perf_event_exec();
	KUNIT_EXPECT_EQ(test, sibling->state, PERF_EVENT_STATE_ERROR);
	KUNIT_EXPECT_EQ(test, perf_test_pmu_used(tp, raw_smp_processor_id()), 0);
}

static void expect_no_copy(void *arg)
{
	struct perf_event *event = arg;

	KUNIT_EXPECT_TRUE(kunit_get_current_test(), list_empty(&event->child_list));
}

static void detached_sibling_allows_fork(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);

	perf_test_in_child(test, expect_no_copy, open_detached_sibling(test, tp));
}

static void waiting_cgroup_event_read_remotely(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	int reader = perf_test_other_cpu(test);
	struct perf_event *event;

	fill_pmu(test, tp, PERF_TEST_PMU_COUNTERS);
	event = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CGROUP, NULL);
	move_to_cpu(test, reader);

	/* A rotation between two reads also moves the clock, but not every time. */
	for (int i = 0; i < 10; i++)
		KUNIT_ASSERT_GT(test, perf_test_gain(tp, event).enabled, 0);
}

static void load_guest(void *unused)
{
	perf_load_guest_context();
}

static void put_guest(void *unused)
{
	perf_put_guest_context();
}

static void guest_time_read_locklessly(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, PERF_PMU_CAP_MEDIATED_VPMU);
	struct perf_test_values before, now, after;
	struct perf_event *event;

	for (int target = PERF_TEST_CPU; target <= PERF_TEST_CGROUP; target++) {
		event = perf_test_open(test, PERF_TEST_ATTR(tp, .exclude_guest = 1), target, NULL);
		scoped_guard(irq) {
			perf_load_guest_context();
			perf_test_pmu_tick(tp, 1);
			mdelay(5);
			perf_put_guest_context();
		}

		before = perf_test_read(event);
		KUNIT_ASSERT_EQ(test, perf_event_read_local(event, &now.count, &now.enabled,
							    &now.running), 0);
		after = perf_test_read(event);

		KUNIT_EXPECT_EQ(test, now.count, 0);
		KUNIT_EXPECT_GE(test, now.enabled, before.enabled);
		KUNIT_EXPECT_LE(test, now.enabled, after.enabled);
		KUNIT_EXPECT_LE(test, now.running, after.running);
	}
}

static void guest_time_read_remotely(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, PERF_PMU_CAP_MEDIATED_VPMU);
	int reader = perf_test_other_cpu(test), cpu = raw_smp_processor_id();
	struct perf_event *events[2];

	events[0] = perf_test_open(test, PERF_TEST_ATTR(tp, .exclude_guest = 1),
				   PERF_TEST_CPU, NULL);
	events[1] = perf_test_open(test, PERF_TEST_ATTR(tp, .exclude_guest = 1),
				   PERF_TEST_CGROUP, NULL);
	move_to_cpu(test, reader);

	smp_call_function_single(cpu, load_guest, NULL, 1);
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		KUNIT_EXPECT_EQ(test, perf_test_gain(tp, events[i]).enabled, 0);
	smp_call_function_single(cpu, put_guest, NULL, 1);

	for (int i = 0; i < ARRAY_SIZE(events); i++)
		KUNIT_EXPECT_TRUE(test, counts(tp, events[i]));
}

static bool gains_time_in_guest(struct kunit *test, struct perf_event *event)
{
	u64 count, start = 0, end = 0;

	scoped_guard(irq) {
		perf_load_guest_context();
		perf_event_read_local(event, &count, &start, NULL);
		mdelay(5);
		perf_event_read_local(event, &count, &end, NULL);
		perf_put_guest_context();
	}

	KUNIT_EXPECT_GT(test, end, 0);
	KUNIT_EXPECT_GE(test, perf_test_read(event).enabled, end);
	return end > start;
}

static void guest_time_only_of_mediated_groups(struct kunit *test)
{
	struct perf_test_pmu *mediated = perf_test_pmu_create(test, PERF_PMU_CAP_MEDIATED_VPMU);
	struct perf_test_pmu *other = perf_test_pmu_create(test, 0);
	struct perf_event *hw, *sw;

	for (int target = PERF_TEST_CPU; target <= PERF_TEST_CGROUP; target++) {
		hw = perf_test_open(test, PERF_TEST_ATTR(other, .exclude_guest = 1), target, NULL);
		sw = perf_test_open(test, PERF_TEST_SW_ATTR(.exclude_guest = 1), target, NULL);
		KUNIT_EXPECT_TRUE(test, gains_time_in_guest(test, hw));
		KUNIT_EXPECT_TRUE(test, gains_time_in_guest(test, sw));

		hw = perf_test_open(test, PERF_TEST_ATTR(mediated, .exclude_guest = 1), target, sw);
		KUNIT_EXPECT_FALSE(test, gains_time_in_guest(test, hw));
		KUNIT_EXPECT_FALSE(test, gains_time_in_guest(test, sw));
	}
}

static void unregister_revokes_software_members(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *leader, *sibling, *moved, *unrelated;

	leader = perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_CPU, NULL);
	sibling = perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_CPU, leader);
	moved = perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_TASK, NULL);
	perf_test_close(test, perf_test_open(test, PERF_TEST_ATTR(tp), PERF_TEST_TASK, moved));
	unrelated = perf_test_open(test, PERF_TEST_SW_ATTR(), PERF_TEST_TASK, NULL);

	perf_test_pmu_unregister(tp);
	KUNIT_EXPECT_EQ(test, sibling->state, PERF_EVENT_STATE_REVOKED);
	KUNIT_EXPECT_EQ(test, moved->state, PERF_EVENT_STATE_REVOKED);
	KUNIT_EXPECT_TRUE(test, counts(tp, unrelated));
}

static void tick_and_unregister(void *arg)
{
	struct perf_test_pmu *tp = arg;

	perf_test_pmu_tick(tp, 7);
	perf_test_pmu_unregister(tp);
}

static void unregister_keeps_child_count(struct kunit *test)
{
	struct perf_test_pmu *tp = perf_test_pmu_create(test, 0);
	struct perf_event *event, *sibling;

	event = perf_test_open(test, PERF_TEST_ATTR(tp, .inherit = 1), PERF_TEST_TASK, NULL);
	sibling = perf_test_open(test, PERF_TEST_SW_ATTR(.inherit = 1), PERF_TEST_TASK, event);

	perf_test_in_child(test, tick_and_unregister, tp);
	KUNIT_EXPECT_EQ(test, perf_test_read(event).count, 7);
	KUNIT_EXPECT_EQ(test, sibling->state, PERF_EVENT_STATE_REVOKED);
}

/* The removal of a software PMU, halted at its first event, and that of @hw. */
static struct {
	struct perf_test_pmu	*sw, *hw;
	struct perf_event	*member;	/* of @sw, in a group on @hw */
	enum perf_event_state	state;		/* of @member, once @hw is gone */
	void			(*destroy)(struct perf_event *event);
	struct completion	halted, resume, hw_gone;
} removal;

static void halt_in_destroy(struct perf_event *event)
{
	complete(&removal.halted);
	wait_for_completion(&removal.resume);
	removal.destroy(event);
}

static void remove_sw(struct work_struct *work)
{
	perf_test_pmu_unregister(removal.sw);
}

static void remove_hw(struct work_struct *work)
{
	perf_test_pmu_unregister(removal.hw);
	removal.state = READ_ONCE(removal.member->state);
	complete(&removal.hw_gone);
}

static DECLARE_WORK(remove_sw_work, remove_sw);
static DECLARE_WORK(remove_hw_work, remove_hw);

static void finish_removal(void *unused)
{
	complete(&removal.resume);
	flush_work(&remove_sw_work);
	flush_work(&remove_hw_work);
}

static void start_removal(struct kunit *test)
{
	struct perf_event *first;

	removal.hw = perf_test_pmu_create(test, 0);
	removal.sw = perf_test_pmu_create(test, 0);
	removal.sw->pmu.task_ctx_nr = perf_sw_context;
	init_completion(&removal.halted);
	init_completion(&removal.resume);
	init_completion(&removal.hw_gone);

	removal.member = perf_test_open(test, PERF_TEST_ATTR(removal.sw, .inherit = 1),
					PERF_TEST_TASK, NULL);
	perf_test_open(test, PERF_TEST_ATTR(removal.hw, .inherit = 1), PERF_TEST_TASK,
		       removal.member);

	/* The newest event goes first. */
	first = perf_test_open(test, PERF_TEST_ATTR(removal.sw), PERF_TEST_CPU, NULL);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, finish_removal, NULL), 0);
	removal.destroy = first->destroy;
	first->destroy = halt_in_destroy;

	queue_work(system_dfl_wq, &remove_sw_work);
	wait_for_completion(&removal.halted);
}

static void unregister_two_at_once(struct kunit *test)
{
	start_removal(test);
	queue_work(system_dfl_wq, &remove_hw_work);

	/* Give it the time to overtake, which it must not. */
	wait_for_completion_timeout(&removal.hw_gone, HZ / 2);
	kunit_release_action(test, finish_removal, NULL);
	KUNIT_EXPECT_EQ(test, removal.state, PERF_EVENT_STATE_REVOKED);
}

static void unregister_during_fork(struct kunit *test)
{
	start_removal(test);
	perf_test_in_child(test, expect_no_copy, removal.member);
}

static struct kunit_case perf_core_test_cases[] = {
	KUNIT_CASE(move_group_keeps_state),
	KUNIT_CASE(move_group_keeps_order),
	KUNIT_CASE(migrate_keeps_state),
	KUNIT_CASE(sibling_of_failed_leader_starts),
	KUNIT_CASE(detached_sibling_stays_off_on_exec),
	KUNIT_CASE(detached_sibling_allows_fork),
	KUNIT_CASE(waiting_cgroup_event_read_remotely),
	KUNIT_CASE(guest_time_read_locklessly),
	KUNIT_CASE(guest_time_read_remotely),
	KUNIT_CASE(guest_time_only_of_mediated_groups),
	KUNIT_CASE(unregister_revokes_software_members),
	KUNIT_CASE(unregister_keeps_child_count),
	KUNIT_CASE(unregister_two_at_once),
	KUNIT_CASE(unregister_during_fork),
	{},
};

static struct kunit_suite perf_core_test_suite = {
	.name = "perf_core",
	.init = perf_test_init,
	.test_cases = perf_core_test_cases,
};

kunit_test_suite(perf_core_test_suite);
