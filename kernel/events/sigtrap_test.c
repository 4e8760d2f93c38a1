// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for ctx->nr_no_switch_fast, which keeps a sigtrap event with its task.
 * The races over it are a few instructions wide, so these watch the stores instead.
 */

#include <linux/delay.h>
#include <linux/hw_breakpoint.h>
#include <linux/kthread.h>
#include <linux/task_work.h>

#include "test_event.h"

#define SIGTRAP_ATTR(...) \
	PERF_TEST_SW_ATTR(.sample_period = 1, .sigtrap = 1, .remove_on_exec = 1, __VA_ARGS__)

/* The stores of the test's CPU to one word, and the count of @ctx after the last. */
struct watch {
	struct perf_event_context	*ctx;
	long				count;
	int				stores;
};

KUNIT_DEFINE_ACTION_WRAPPER(release_event, perf_event_release_kernel, struct perf_event *);
KUNIT_DEFINE_ACTION_WRAPPER(stop_thread, kthread_stop, struct task_struct *);

static struct perf_event *create_event(struct kunit *test, struct perf_event_attr *attr,
				       struct task_struct *task, perf_overflow_handler_t handler,
				       void *context)
{
	struct perf_event *event;

	attr->size = sizeof(*attr);
	event = perf_event_create_kernel_counter(attr, -1, task, handler, context);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_event, event), 0);
	return event;
}

static void note_store(struct perf_event *bp, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct watch *watch = bp->overflow_handler_context;

	watch->count = local_read(&watch->ctx->nr_no_switch_fast);
	watch->stores++;
}

static struct watch *watch_stores(struct kunit *test, void *word, struct perf_event_context *ctx)
{
	struct watch *watch = kunit_kzalloc(test, sizeof(*watch), GFP_KERNEL);
	struct perf_event_attr attr;

	if (!IS_ENABLED(CONFIG_X86))
		kunit_skip(test, "needs watchpoints that trap after the access");

	KUNIT_ASSERT_NOT_NULL(test, watch);
	watch->ctx = ctx;
	attr = (struct perf_event_attr) {
		.type		= PERF_TYPE_BREAKPOINT,
		.sample_period	= 1,
		.bp_type	= HW_BREAKPOINT_W,
		.bp_addr	= (unsigned long)word,
		.bp_len		= HW_BREAKPOINT_LEN_4,
	};
	create_event(test, &attr, current, note_store, watch);
	return watch;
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

static void pending_event_stays_with_task(struct kunit *test)
{
	struct perf_event *event = perf_test_open(test, SIGTRAP_ATTR(), PERF_TEST_TASK, NULL);
	struct watch *watch = watch_stores(test, &event->pending_work, event->ctx);
	long idle = local_read(&event->ctx->nr_no_switch_fast);

	overflow(event);
	watch->stores = 0;
	task_work_run();

	KUNIT_EXPECT_EQ(test, watch->stores, 1);
	KUNIT_EXPECT_EQ(test, watch->count, idle + 1);
	KUNIT_EXPECT_EQ(test, local_read(&event->ctx->nr_no_switch_fast), idle);
}

static int spin(void *unused)
{
	while (!kthread_should_stop())
		cond_resched();
	return 0;
}

static void count_changes_on_cpu_of_task(struct kunit *test)
{
	int cpu = perf_test_other_cpu(test);
	struct perf_event_context *ctx;
	struct task_struct *task;
	struct watch *watch;
	int i;

	task = kthread_run_on_cpu(spin, NULL, cpu, "perf_test/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_thread, task), 0);

	ctx = create_event(test, PERF_TEST_SW_ATTR(), task, NULL, NULL)->ctx;
	watch = watch_stores(test, &ctx->nr_no_switch_fast, ctx);

	/* While the task is preempted, any CPU may change the count. */
	for (i = 1; i < 100; i++) {
		watch->stores = 0;
		create_event(test, SIGTRAP_ATTR(.disabled = 1), task, NULL, NULL);
		if (!watch->stores)
			break;
		msleep(20);
	}
	KUNIT_ASSERT_EQ(test, watch->stores, 0);
	KUNIT_EXPECT_EQ(test, local_read(&ctx->nr_no_switch_fast), i);
}

static struct kunit_case perf_sigtrap_test_cases[] = {
	KUNIT_CASE(pending_event_stays_with_task),
	KUNIT_CASE(count_changes_on_cpu_of_task),
	{},
};

static struct kunit_suite perf_sigtrap_test_suite = {
	.name = "perf_sigtrap",
	.init = perf_test_init,
	.test_cases = perf_sigtrap_test_cases,
};

kunit_test_suite(perf_sigtrap_test_suite);
