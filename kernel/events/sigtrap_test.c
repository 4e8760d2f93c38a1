// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit test for the task work that sends an event's SIGTRAP.
 */

#include <linux/hw_breakpoint.h>
#include <linux/task_work.h>

#include "test_event.h"

struct sigtrap_watch {
	struct perf_event_context	*ctx;
	long				nr_no_switch_fast;
	int				writes;
};

static void note_write(struct perf_event *bp, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct sigtrap_watch *watch = bp->overflow_handler_context;

	watch->nr_no_switch_fast = local_read(&watch->ctx->nr_no_switch_fast);
	watch->writes++;
}

static void overflow(struct perf_event *event)
{
	struct perf_sample_data data;
	struct pt_regs regs = {};

	guard(irq)();
	perf_fetch_caller_regs(&regs);
	perf_sample_data_init(&data, 0, 1);
	perf_event_overflow(event, &data, &regs);
}

/*
 * A context switch would have to hit a window of a few instructions. Look at
 * the context from a watchpoint instead, as the event stops being pending.
 */
static void pending_event_stays_with_task(struct kunit *test)
{
	struct sigtrap_watch watch = {};
	struct perf_event *event, *bp;
	struct perf_event_attr attr;
	long idle;

	if (!IS_ENABLED(CONFIG_X86))
		kunit_skip(test, "needs watchpoints that trap after the access");

	event = perf_test_open(test, PERF_TEST_SW_ATTR(.sample_period = 1, .sigtrap = 1,
						       .remove_on_exec = 1),
			       PERF_TEST_TASK, NULL);
	watch.ctx = event->ctx;
	idle = local_read(&event->ctx->nr_no_switch_fast);
	overflow(event);

	attr = (struct perf_event_attr) {
		.type		= PERF_TYPE_BREAKPOINT,
		.size		= sizeof(attr),
		.sample_period	= 1,
		.bp_type	= HW_BREAKPOINT_W,
		.bp_addr	= (unsigned long)&event->pending_work,
		.bp_len		= sizeof(event->pending_work),
	};
	bp = perf_event_create_kernel_counter(&attr, -1, current, note_write, &watch);
	task_work_run();
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, bp);
	perf_event_release_kernel(bp);

	KUNIT_EXPECT_EQ(test, watch.writes, 1);
	KUNIT_EXPECT_EQ(test, watch.nr_no_switch_fast, idle + 1);
	KUNIT_EXPECT_EQ(test, local_read(&event->ctx->nr_no_switch_fast), idle);
}

static struct kunit_case perf_sigtrap_test_cases[] = {
	KUNIT_CASE(pending_event_stays_with_task),
	{},
};

static struct kunit_suite perf_sigtrap_test_suite = {
	.name = "perf_sigtrap",
	.init = perf_test_init,
	.test_cases = perf_sigtrap_test_cases,
};

kunit_test_suite(perf_sigtrap_test_suite);
