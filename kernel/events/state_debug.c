// SPDX-License-Identifier: GPL-2.0
/*
 * The invariants of event state, time and cgroup tracking.
 *
 * A mistake in any of them shows up much later, as a wrong number or a stale
 * pointer. These checks warn where it is made. All run under ctx->lock.
 */

#include <linux/cgroup.h>
#include <linux/sched/clock.h>

#include "state.h"

struct perf_state_trace perf_state_trace;

/* Called before @event changes to @state. */
void perf_check_transition(struct perf_event *event, enum perf_event_state state)
{
	lockdep_assert_held(&event->ctx->lock);

	if (IS_ENABLED(CONFIG_PERF_EVENTS_KUNIT_TEST) && event == READ_ONCE(perf_state_trace.event))
		perf_state_trace.seen[PERF_STATE_INDEX(event->state)] |= PERF_STATE_BIT(state);

	WARN_ONCE(!(perf_state_successors(event->state) & PERF_STATE_BIT(state)),
		  "perf: illegal change of state from %d to %d\n", event->state, state);
	WARN_ONCE(state >= PERF_EVENT_STATE_INACTIVE &&
		  !(event->attach_state & PERF_ATTACH_CONTEXT),
		  "perf: enabling an event that is in no context\n");
}

/* A reader advances a context's time with the clock of its own CPU. */
static bool cpu_clocks_agree(void)
{
#ifdef CONFIG_HAVE_UNSTABLE_SCHED_CLOCK
	return sched_clock_stable();
#else
	return true;
#endif
}

/* Called before @event's times are brought up to @now. */
void perf_check_times(struct perf_event *event, u64 now)
{
	lockdep_assert_held(&event->ctx->lock);

	if (!cpu_clocks_agree())
		return;

	WARN_ONCE((s64)(now - event->tstamp) < 0,
		  "perf: time goes back from %llu to %llu\n", event->tstamp, now);
	WARN_ONCE(event->total_time_running > event->total_time_enabled,
		  "perf: event ran for %llu ns, but was enabled for %llu\n",
		  event->total_time_running, event->total_time_enabled);
}

#ifdef CONFIG_CGROUP_PERF

/* Of one pmu_ctx, or of all if it is NULL. */
static int nr_enabled_cgroup_events(struct perf_event_context *ctx,
				    struct perf_event_pmu_context *pmu_ctx)
{
	struct perf_event *event;
	int nr = 0;

	list_for_each_entry(event, &ctx->event_list, event_entry) {
		if (event->cgrp && event->state >= PERF_EVENT_STATE_INACTIVE &&
		    (!pmu_ctx || event->pmu_ctx == pmu_ctx))
			nr++;
	}
	return nr;
}

static void check_cgroup_clock(struct perf_cpu_context *cpuctx, struct perf_cgroup *cgrp)
{
	bool on_cpu = cpuctx->cgrp &&
		      cgroup_is_descendant(cpuctx->cgrp->css.cgroup, cgrp->css.cgroup);

	WARN_ONCE(this_cpu_ptr(cgrp->info)->active != on_cpu,
		  "perf: the clock of cgroup %llu is %s\n", cgroup_id(cgrp->css.cgroup),
		  on_cpu ? "stopped while it is on the CPU" : "running while it is off the CPU");
}

static void check_cgroups(struct perf_cpu_context *cpuctx)
{
	struct perf_event_context *ctx = &cpuctx->ctx;
	int nr = nr_enabled_cgroup_events(ctx, NULL);
	struct perf_event_pmu_context *pmu_ctx;
	struct perf_event *event;

	/* Either way cpuctx->cgrp may be stale: do not follow it. */
	if (WARN_ONCE(ctx->nr_cgroups != nr, "perf: nr_cgroups is %d for %d events\n",
		      ctx->nr_cgroups, nr) ||
	    WARN_ONCE(!cpuctx->cgrp != !nr, "perf: cpuctx->cgrp is %p for %d events\n",
		      cpuctx->cgrp, nr))
		return;

	list_for_each_entry(pmu_ctx, &ctx->pmu_ctx_list, pmu_ctx_entry)
		WARN_ONCE(pmu_ctx->nr_cgroups != (nr ? nr_enabled_cgroup_events(ctx, pmu_ctx) : 0),
			  "perf: nr_cgroups of PMU %s is wrong\n", pmu_ctx->pmu->name);

	if (cpuctx->cgrp)
		check_cgroup_clock(cpuctx, cpuctx->cgrp);

	/* Only an event can show a clock, so this covers all that matter. */
	list_for_each_entry(event, &ctx->event_list, event_entry) {
		if (event->cgrp)
			check_cgroup_clock(cpuctx, event->cgrp);
	}
}

#else

static void check_cgroups(struct perf_cpu_context *cpuctx) { }

#endif /* CONFIG_CGROUP_PERF */

/* Called on @cpuctx's CPU, when a change to it is complete. */
void perf_check_cpu_context(struct perf_cpu_context *cpuctx)
{
	struct perf_event_context *ctx = &cpuctx->ctx;

	lockdep_assert_held(&ctx->lock);

	WARN_ONCE(ctx->nr_events && !ctx->is_active,
		  "perf: a CPU context with %d events is not active\n", ctx->nr_events);
	check_cgroups(cpuctx);
}
