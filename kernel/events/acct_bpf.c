// SPDX-License-Identifier: GPL-2.0
/*
 * BPF programs as scopes.
 *
 * Each run of a monitored program pushes a frame on a list in the task that runs it,
 * or that it has interrupted. A CPU is in the scope of a program while the current
 * task has a frame for it. A task that is preempted or sleeps takes its frames with
 * it, which is why the list is not per CPU: such runs do not end in stack order.
 *
 * The frame that made a CPU enter a scope is its owner there, and only the owner
 * leaves. That one rule covers a program that is re-entered, and a scope that is
 * published or unpublished in the middle of a run.
 *
 * Frames point to no scope or account. Those are looked up with interrupts off.
 */

#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/kprobes.h>
#include <linux/workqueue.h>

#include "acct.h"
#include "acct_bpf.h"

/**
 * struct perf_acct_bpf_cpu - the scope of a program on one CPU
 * @cpu:	what all scopes have
 * @owner:	the frame that has entered it, if any
 * @runs:	runs that were measured
 * @lost:	runs that began while the CPU was busy
 */
struct perf_acct_bpf_cpu {
	struct perf_acct_scope_cpu	cpu;
	struct perf_acct_frame		*owner;
	u64				runs;
	local64_t			lost;
};

/* The scope of a program, which is its object. */
struct perf_acct_bpf {
	struct perf_acct_scope	scope;
	union {
		struct rcu_head		rcu;
		struct work_struct	work;
	};
};

DEFINE_STATIC_KEY_FALSE(perf_acct_bpf_key);
EXPORT_SYMBOL(perf_acct_bpf_key);

static __always_inline struct perf_acct_bpf_cpu *to_bpf_cpu(struct perf_acct_scope_cpu *sc)
{
	return container_of(sc, struct perf_acct_bpf_cpu, cpu);
}

static __always_inline struct perf_acct_scope *prog_scope(const struct bpf_prog *prog)
{
	return READ_ONCE(prog->aux->perf_scope);
}

/* An account does not cover the runs on a CPU that does not have its event. */
static u64 __percpu *uncovered_runs(struct perf_acct *acct)
{
	return &acct->values[PERF_SHARED_COUNTS + acct->shared->nr];
}

static void notrace check_covered(struct perf_acct *acct)
{
	if (!raw_cpu_read(*acct->shared->events))
		raw_cpu_inc(*uncovered_runs(acct));
}

/*
 * One scope is crossed at a time, so the readings of running groups go straight to
 * its accounts. Takes and returns the clock as perf_shared_read() does.
 */
static __always_inline u64 read_account(struct perf_acct *acct, u64 now, int sign, bool new_run)
{
	struct perf_event *leader = raw_cpu_read(acct->cache->single);
	struct perf_event **events;

	if (likely(perf_shared_is_running(leader))) {
		perf_shared_update(leader);
		perf_shared_read_single(leader, raw_cpu_ptr(acct->values), sign);
		return now;
	}

	events = raw_cpu_ptr(acct->shared->events);
	/* Pairs with create_events(). */
	leader = smp_load_acquire(&events[0]);
	if (leader && perf_shared_is_running(leader)) {
		perf_shared_times(leader, raw_cpu_ptr(acct->values), sign);
		perf_shared_read_counts(events, acct->shared->nr, raw_cpu_ptr(acct->values), sign);
		return now;
	}

	if (new_run)
		check_covered(acct);
	now = perf_shared_read(acct->shared, now);
	perf_shared_add(raw_cpu_ptr(acct->values), raw_cpu_ptr(acct->cache),
			acct->shared->nr, sign);
	return now;
}

/* A run that begins inside another of the same program is only counted as a run. */
static noinline void notrace count_reentry(struct perf_acct_scope *scope)
{
	struct perf_acct *acct;

	to_bpf_cpu(raw_cpu_ptr(scope->cpu))->runs++;
	for_each_counting_acct(acct, scope)
		check_covered(acct);
}

/*
 * Whatever lies between the two readings of a counter is charged to the program.
 * So the clock is read before the counters here, and after them on leaving.
 */
static __always_inline void frame_enter(struct perf_acct_frame *frame,
					struct perf_acct_scope *scope, bool new_run)
{
	struct perf_acct_bpf_cpu *bc = to_bpf_cpu(raw_cpu_ptr(scope->cpu));

	perf_acct_busy_begin();
	if (likely(!bc->owner)) {
		u64 now = perf_shared_clock();
		struct perf_acct *acct;

		bc->owner = frame;
		perf_acct_begin(&bc->cpu, now);
		bc->runs += new_run;
		for_each_counting_acct(acct, scope)
			read_account(acct, now, PERF_ACCT_ENTER, new_run);
	} else if (new_run) {
		count_reentry(scope);
	}
	perf_acct_busy_end();
}

static __always_inline void frame_leave(struct perf_acct_frame *frame,
					struct perf_acct_scope *scope)
{
	struct perf_acct_bpf_cpu *bc;
	struct perf_acct *acct;
	u64 now = 0;

	if (unlikely(!scope))
		return;

	bc = to_bpf_cpu(raw_cpu_ptr(scope->cpu));
	if (unlikely(bc->owner != frame))
		return;

	perf_acct_busy_begin();
	for_each_counting_acct(acct, scope)
		now = read_account(acct, now, PERF_ACCT_LEAVE, false);
	perf_acct_end(&bc->cpu, now ?: perf_shared_clock());
	bc->owner = NULL;
	perf_acct_busy_end();
}

/* Returns whether the run is measured, and so has to end in run_end(). */
static __always_inline bool run_begin(const struct bpf_prog *prog, struct perf_acct_frame *frame)
{
	struct task_struct *task = current;
	struct perf_acct_scope *scope;

	guard(irqsave)();

	scope = prog_scope(prog);
	if (unlikely(!scope))
		return false;

	if (unlikely(raw_cpu_read(perf_acct_busy))) {
		local64_inc(&to_bpf_cpu(raw_cpu_ptr(scope->cpu))->lost);
		return false;
	}

	frame->prog = prog;
	frame->prev = task->perf_acct_frame;
	task->perf_acct_frame = frame;
	frame_enter(frame, scope, true);
	return true;
}

static __always_inline void run_end(const struct bpf_prog *prog, struct perf_acct_frame *frame)
{
	guard(irqsave)();

	frame_leave(frame, prog_scope(prog));
	current->perf_acct_frame = frame->prev;
}

/* What bpf_prog_run() does for a monitored program. */
u32 notrace bpf_prog_run_counted(const struct bpf_prog *prog, const void *ctx)
{
	struct perf_acct_frame frame __uninitialized;
	u32 ret;

	if (unlikely(!run_begin(prog, &frame)))
		return bpf_prog_run_with_stats(prog, ctx, bpf_dispatcher_nop_func);

	ret = bpf_prog_run_with_stats(prog, ctx, bpf_dispatcher_nop_func);
	run_end(prog, &frame);
	return ret;
}
EXPORT_SYMBOL(bpf_prog_run_counted);
NOKPROBE_SYMBOL(bpf_prog_run_counted);

/* For trampolines, which must stay in an RCU or RCU Tasks Trace section until the exit. */
void notrace perf_acct_bpf_enter(const struct bpf_prog *prog, struct perf_acct_frame *frame)
{
	run_begin(prog, frame);
}
NOKPROBE_SYMBOL(perf_acct_bpf_enter);

/* @frame must be the current task's innermost one. */
void notrace perf_acct_bpf_exit(struct perf_acct_frame *frame)
{
	run_end(frame->prog, frame);
}
NOKPROBE_SYMBOL(perf_acct_bpf_exit);

void __perf_acct_bpf_sched_out(struct task_struct *prev)
{
	struct perf_acct_frame *frame;

	for (frame = prev->perf_acct_frame; frame; frame = frame->prev)
		frame_leave(frame, prog_scope(frame->prog));
}

void __perf_acct_bpf_sched_in(struct task_struct *next)
{
	struct perf_acct_frame *frame;
	struct perf_acct_scope *scope;

	/* In a context switch, only a stopped CPU is busy. */
	if (raw_cpu_read(perf_acct_busy))
		return;

	/* Outer frames come last, and must own the scopes that they share with inner ones. */
	for (frame = next->perf_acct_frame; frame; frame = frame->prev) {
		scope = prog_scope(frame->prog);
		if (scope) {
			frame_enter(frame, scope, false);
			to_bpf_cpu(raw_cpu_ptr(scope->cpu))->owner = frame;
		}
	}
}

static void perf_acct_bpf_read_runs(struct perf_acct *acct, int cpu, struct perf_acct_reading *r)
{
	struct perf_acct_bpf_cpu *bc = to_bpf_cpu(per_cpu_ptr(acct->scope->cpu, cpu));

	r->runs = READ_ONCE(bc->runs) - READ_ONCE(*per_cpu_ptr(uncovered_runs(acct), cpu));
	r->lost_runs = local64_read(&bc->lost);
}

static void perf_acct_bpf_publish(struct perf_acct_scope *scope)
{
	struct bpf_prog *prog = scope->object;

	/* Pairs with the dependent loads after prog_scope(). */
	smp_store_release(&prog->aux->perf_scope, scope);
}

static void perf_acct_bpf_unpublish(struct perf_acct_scope *scope)
{
	struct bpf_prog *prog = scope->object;

	WRITE_ONCE(prog->aux->perf_scope, NULL);
}

static void *perf_acct_bpf_get(int fd)
{
	struct bpf_prog *prog;

	/* This slows down every program a little, whatever perf_event_paranoid allows. */
	if (!perfmon_capable())
		return ERR_PTR(-EACCES);

	prog = bpf_prog_get(fd);
	if (IS_ERR(prog))
		return prog;

	/* One is jumped to and the other is not run by a CPU; both would read 0 for ever. */
	if (prog->type == BPF_PROG_TYPE_EXT || bpf_prog_is_offloaded(prog->aux)) {
		bpf_prog_put(prog);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return prog;
}

static void perf_acct_bpf_put(void *prog)
{
	bpf_prog_put(prog);
}

static void perf_acct_bpf_init(struct perf_acct_scope *scope)
{
	bpf_prog_hooks_inc(&perf_acct_bpf_key.key);
}

static void perf_acct_bpf_free(struct work_struct *work)
{
	bpf_prog_hooks_dec(&perf_acct_bpf_key.key);
	perf_acct_scope_free(&container_of(work, struct perf_acct_bpf, work)->scope);
}

static void perf_acct_bpf_free_rcu(struct rcu_head *rcu)
{
	struct perf_acct_bpf *ab = container_of(rcu, struct perf_acct_bpf, rcu);

	INIT_WORK(&ab->work, perf_acct_bpf_free);
	schedule_work(&ab->work);
}

/*
 * A trampoline that has pushed a frame must still find the key on when it exits, or
 * the task would keep a pointer to a dead stack.
 */
static void perf_acct_bpf_release(struct perf_acct_scope *scope)
{
	bpf_prog_call_rcu(&container_of(scope, struct perf_acct_bpf, scope)->rcu,
			  perf_acct_bpf_free_rcu);
}

const struct perf_acct_kind perf_acct_bpf_kind = {
	.flag		= PERF_FLAG_PID_BPF_PROG,
	.size		= sizeof(struct perf_acct_bpf),
	.cpu_size	= sizeof(struct perf_acct_bpf_cpu),
	.no_txn		= true,
	.get		= perf_acct_bpf_get,
	.put		= perf_acct_bpf_put,
	.init		= perf_acct_bpf_init,
	.release	= perf_acct_bpf_release,
	.publish	= perf_acct_bpf_publish,
	.unpublish	= perf_acct_bpf_unpublish,
	.read_runs	= perf_acct_bpf_read_runs,
};
