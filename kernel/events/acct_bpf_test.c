// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the frames of BPF programs.
 *
 * The programs never run. A test calls the hooks in their place, on the test PMU,
 * in orders that would be a matter of luck with real ones.
 */

#include <linux/filter.h>

#include "acct.h"
#include "acct_bpf.h"
#include "acct_file.h"
#include "acct_view.h"
#include "test_pmu.h"

struct monitored {
	struct bpf_prog		*prog;
	struct perf_event	*event;
	struct perf_view	*view;
};

struct frames_test {
	struct perf_test_pmu	*tp;
	struct monitored	a, b, c;
};

static void open_view(struct kunit *test, struct monitored *m, struct bpf_prog *prog, u64 config,
		      struct perf_view *leader)
{
	struct frames_test *t = test->priv;
	struct perf_event_attr attr = {
		.type		= t->tp->pmu.type,
		.config		= config,
		.read_format	= PERF_FORMAT_LOST | PERF_FORMAT_RUNS,
	};
	struct perf_acct_scope *scope;

	/* The BPF core never gets to free it: the first reference stays with the test. */
	bpf_prog_inc(prog);
	scope = perf_acct_scope_get(&perf_acct_bpf_kind, prog);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, scope);
	m->event = perf_event_alloc_unbound(&attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, m->event);
	m->view = perf_view_create(m->event, scope, leader);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, m->view);
}

static void monitor(struct kunit *test, struct monitored *m)
{
	m->prog = bpf_prog_alloc(bpf_prog_size(1), 0);
	KUNIT_ASSERT_NOT_NULL(test, m->prog);
	atomic64_set(&m->prog->aux->refcnt, 1);
	open_view(test, m, m->prog, 1, NULL);
}

static void unmonitor(struct monitored *m)
{
	if (IS_ERR_OR_NULL(m->view))
		return;

	perf_view_destroy(m->view);
	perf_event_free_unbound(m->event);
	if (m->prog)
		bpf_prog_free(m->prog);
}

static void expect(struct kunit *test, struct monitored *m, u64 count, u64 runs, u64 lost)
{
	u64 *data __free(kvfree) = NULL;

	KUNIT_EXPECT_EQ(test, perf_view_read(m->view, SSIZE_MAX, &data), 3 * sizeof(u64));
	if (data) {
		KUNIT_EXPECT_EQ(test, data[0], count);
		KUNIT_EXPECT_EQ(test, data[1], lost);
		KUNIT_EXPECT_EQ(test, data[2], runs);
	}
}

/* As a trampoline does it. */
static void leave(struct perf_acct_frame *frame)
{
	if (current->perf_acct_frame == frame)
		perf_acct_bpf_exit(frame);
}

static void tick(struct frames_test *t, u64 ticks)
{
	perf_test_pmu_tick(t->tp, ticks);
}

static void test_nesting_and_reentry(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_acct_frame frames[3];

	scoped_guard(irq) {
		perf_acct_bpf_enter(t->a.prog, &frames[0]);
		tick(t, 1);
		perf_acct_bpf_enter(t->b.prog, &frames[1]);
		perf_acct_bpf_enter(t->a.prog, &frames[2]);
		tick(t, 20);
		leave(&frames[2]);
		tick(t, 300);
		leave(&frames[1]);
		tick(t, 4000);
		leave(&frames[0]);
		tick(t, 50000);
	}
	expect(test, &t->a, 4321, 2, 0);
	expect(test, &t->b, 320, 1, 0);
}

/* After a switch, the outer of two frames of one program is still the one that leaves. */
static void test_switch_in_reentered_run(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_acct_frame frames[2];

	scoped_guard(irq) {
		perf_acct_bpf_enter(t->a.prog, &frames[0]);
		perf_acct_bpf_enter(t->a.prog, &frames[1]);
		tick(t, 1);
		perf_acct_bpf_sched_out(current);
		tick(t, 50000);
		perf_acct_bpf_sched_in(current);
		tick(t, 20);
		leave(&frames[1]);
		tick(t, 300);
		leave(&frames[0]);
		tick(t, 50000);
	}
	expect(test, &t->a, 321, 2, 0);
}

static void test_run_is_lost_while_pmu_is_disabled(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_acct_frame frames[2];

	scoped_guard(irq) {
		perf_acct_bpf_enter(t->a.prog, &frames[0]);
		perf_pmu_disable(&t->tp->pmu);
		atomic_set(&t->tp->nr_reads, 0);
		perf_acct_bpf_enter(t->b.prog, &frames[1]);
		tick(t, 1);
		leave(&frames[1]);
		KUNIT_EXPECT_EQ(test, atomic_read(&t->tp->nr_reads), 0);
		perf_pmu_enable(&t->tp->pmu);
		leave(&frames[0]);
	}
	expect(test, &t->a, 1, 1, 0);
	expect(test, &t->b, 0, 0, 1);
}

/* The scope is unpublished and published again under a frame that has entered it. */
static void test_disable_in_mid_run(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_acct_frame frame;

	guard(migrate)();
	perf_acct_bpf_enter(t->a.prog, &frame);
	tick(t, 1);
	perf_view_set_enabled(t->a.view, false);
	tick(t, 50000);
	perf_view_set_enabled(t->a.view, true);
	leave(&frame);
	tick(t, 50000);

	perf_acct_bpf_enter(t->a.prog, &frame);
	tick(t, 20);
	expect(test, &t->a, 21, 2, 0);
	leave(&frame);
	expect(test, &t->a, 21, 2, 0);
}

/* The group loses the PMU in the middle of one run, and gets it back in another. */
static void test_group_off_the_pmu(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_event_attr attr = { .type = t->tp->pmu.type, .pinned = 1, .exclusive = 1 };
	struct perf_acct_frame frame;
	struct perf_event *hog;

	open_view(test, &t->c, t->a.prog, 2, t->a.view);
	guard(migrate)();
	tick(t, 50000);

	perf_acct_bpf_enter(t->a.prog, &frame);
	tick(t, 1);
	hog = perf_event_create_kernel_counter(&attr, smp_processor_id(), NULL, NULL, NULL);
	tick(t, 50000);
	leave(&frame);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, hog);
	expect(test, &t->a, 1, 1, 0);
	expect(test, &t->c, 2, 1, 0);

	perf_acct_bpf_enter(t->a.prog, &frame);
	perf_event_release_kernel(hog);
	scoped_guard(irq)
		perf_pmu_resched(&t->tp->pmu);
	tick(t, 20);
	leave(&frame);
	tick(t, 50000);

	expect(test, &t->a, 21, 2, 0);
	expect(test, &t->c, 42, 2, 0);
}

/* Runs belong with counts, which a CPU of another type does not add to. */
static void test_runs_only_where_counted(struct kunit *test)
{
	struct frames_test *t = test->priv;
	struct perf_acct_frame frames[2];

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");

	t->tp = perf_test_pmu_create(test, 0);
	guard(migrate)();
	cpumask_clear_cpu(smp_processor_id(), &t->tp->cpus);
	monitor(test, &t->c);

	perf_acct_bpf_enter(t->c.prog, &frames[0]);
	perf_acct_bpf_enter(t->c.prog, &frames[1]);
	tick(t, 1);
	leave(&frames[1]);
	leave(&frames[0]);
	expect(test, &t->c, 0, 0, 0);
}

static int frames_test_init(struct kunit *test)
{
	struct frames_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);

	if (!t)
		return -ENOMEM;

	test->priv = t;
	t->tp = perf_test_pmu_create(test, 0);
	monitor(test, &t->a);
	monitor(test, &t->b);
	return 0;
}

static void frames_test_exit(struct kunit *test)
{
	struct frames_test *t = test->priv;

	if (t) {
		unmonitor(&t->c);
		unmonitor(&t->b);
		unmonitor(&t->a);
	}
}

static struct kunit_case frames_test_cases[] = {
	KUNIT_CASE(test_nesting_and_reentry),
	KUNIT_CASE(test_switch_in_reentered_run),
	KUNIT_CASE(test_run_is_lost_while_pmu_is_disabled),
	KUNIT_CASE(test_disable_in_mid_run),
	KUNIT_CASE(test_group_off_the_pmu),
	KUNIT_CASE(test_runs_only_where_counted),
	{}
};

static struct kunit_suite frames_test_suite = {
	.name		= "perf_acct_bpf",
	.init		= frames_test_init,
	.exit		= frames_test_exit,
	.test_cases	= frames_test_cases,
};

kunit_test_suite(frames_test_suite);
