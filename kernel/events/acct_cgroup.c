// SPDX-License-Identifier: GPL-2.0
/*
 * Cgroups as scopes.
 *
 * A CPU is in the scope of a cgroup while it runs a task of that cgroup or of a
 * descendant. As in psi_task_switch(), a switch leaves and enters only the levels
 * below the common ancestor of the two tasks. It walks a tree of the monitored
 * cgroups alone, so neither the number of cgroups nor unmonitored depth matters.
 *
 * Charging only the nearest monitored cgroup would make a switch cheaper still,
 * but every read would have to sum up a subtree on every CPU.
 */

#include <linux/cgroup.h>
#include <linux/file.h>

#include "acct.h"
#include "acct_cgroup.h"

/**
 * struct perf_acct_cgroup - the scope of a cgroup
 * @scope:	its object is the css
 * @parent:	the nearest monitored ancestor, while this one is monitored
 * @level:	the cgroup's depth
 */
struct perf_acct_cgroup {
	struct perf_acct_scope	scope;
	struct perf_acct_cgroup	*parent;
	int			level;
};

DEFINE_STATIC_KEY_FALSE(perf_acct_cgroup_key);

/* The root of the tree, which stands for no scope and is never crossed. */
static struct perf_acct_cgroup perf_acct_cgroup_none = { .level = -1 };

/*
 * The innermost scope that this CPU is in. The outgoing task cannot tell: it may
 * have been moved to another cgroup a moment ago.
 */
static DEFINE_PER_CPU(struct perf_acct_cgroup *, perf_acct_cgroup_current) =
	&perf_acct_cgroup_none;

/* Serializes writers of perf_cgroup::monitored and perf_acct_cgroup::parent. */
static DEFINE_SPINLOCK(perf_acct_cgroup_lock);

static struct perf_acct_cgroup *to_acct_cgroup(struct perf_acct_scope *scope)
{
	return container_of(scope, struct perf_acct_cgroup, scope);
}

static struct perf_cgroup *to_perf_cgroup(struct cgroup_subsys_state *css)
{
	return container_of(css, struct perf_cgroup, css);
}

static __always_inline struct perf_acct_cgroup *task_scope(struct task_struct *task)
{
	if (unlikely(__this_cpu_read(perf_acct_cpu.stopped)))
		return &perf_acct_cgroup_none;

	return READ_ONCE(perf_cgroup_from_task(task, NULL)->monitored);
}

/*
 * While a cgroup is being added to the tree or removed from it, this may or may
 * not come across it, and perf_acct_cross() is prepared for both. It gets all
 * other cgroups right either way.
 */
static noinline void perf_acct_cgroup_move(struct perf_acct_cgroup *from,
					   struct perf_acct_cgroup *to)
{
	u64 now = perf_shared_clock(), pass = perf_acct_new_pass();

	perf_acct_busy_begin();
	do {
		if (from->level >= to->level) {
			perf_acct_cross(&from->scope, PERF_ACCT_LEAVE, pass, now);
			from = READ_ONCE(from->parent);
		} else {
			perf_acct_cross(&to->scope, PERF_ACCT_ENTER, pass, now);
			to = READ_ONCE(to->parent);
		}
	} while (from != to);
	perf_acct_busy_end();
}

/* This CPU is about to run @next, or @next is running and has been moved. */
void perf_acct_cgroup_switch(struct task_struct *next)
{
	struct perf_acct_cgroup *from = __this_cpu_read(perf_acct_cgroup_current);
	struct perf_acct_cgroup *to = task_scope(next);

	lockdep_assert_irqs_disabled();

	if (from != to) {
		__this_cpu_write(perf_acct_cgroup_current, to);
		perf_acct_cgroup_move(from, to);
	}
}

static void perf_acct_cgroup_sync_cpu(void)
{
	struct perf_acct_cgroup *scope;

	perf_acct_cgroup_switch(current);

	/* A new scope may lie above the innermost one. */
	scope = __this_cpu_read(perf_acct_cgroup_current);
	if (scope != &perf_acct_cgroup_none)
		perf_acct_cgroup_move(&perf_acct_cgroup_none, scope);
}

/*
 * Update @css from its parent. Returns whether its children depend on the result,
 * which they do not if it is monitored itself.
 */
static bool perf_acct_cgroup_inherit(struct cgroup_subsys_state *css)
{
	struct perf_acct_cgroup *own, *above;

	guard(spinlock)(&perf_acct_cgroup_lock);

	own = to_perf_cgroup(css)->monitored;
	above = to_perf_cgroup(css->parent)->monitored;
	if (own && own->scope.object == css) {
		/* Pairs with the dependent loads of the hook. */
		smp_store_release(&own->parent, above);
		return false;
	}

	/* Likewise */
	smp_store_release(&to_perf_cgroup(css)->monitored, above);
	return true;
}

void perf_acct_cgroup_online(struct cgroup_subsys_state *css)
{
	if (css->parent)
		perf_acct_cgroup_inherit(css);
	else
		to_perf_cgroup(css)->monitored = &perf_acct_cgroup_none;
}

/* See css_for_each_descendant_pre() on why this cannot miss a new cgroup. */
static void perf_acct_cgroup_set(struct cgroup_subsys_state *root,
				 struct perf_acct_cgroup *monitored)
{
	struct cgroup_subsys_state *css;

	scoped_guard(spinlock, &perf_acct_cgroup_lock) {
		/* Pairs with the dependent loads of the hook. */
		smp_store_release(&to_perf_cgroup(root)->monitored, monitored);
	}

	guard(rcu)();
	css_for_each_descendant_pre(css, root) {
		if (css != root && !perf_acct_cgroup_inherit(css))
			css = css_rightmost_descendant(css);
	}
}

static void perf_acct_cgroup_publish(struct perf_acct_scope *scope)
{
	struct cgroup_subsys_state *css = scope->object;

	to_acct_cgroup(scope)->parent = to_perf_cgroup(css)->monitored;
	perf_acct_cgroup_set(css, to_acct_cgroup(scope));
}

static void perf_acct_cgroup_unpublish(struct perf_acct_scope *scope)
{
	perf_acct_cgroup_set(scope->object, to_acct_cgroup(scope)->parent);
}

static void *perf_acct_cgroup_get(int fd)
{
	CLASS(fd, f)(fd);

	if (fd_empty(f))
		return ERR_PTR(-EBADF);

	return css_tryget_online_from_dir(fd_file(f)->f_path.dentry, &perf_event_cgrp_subsys);
}

static void perf_acct_cgroup_put(void *css)
{
	css_put(css);
}

static void perf_acct_cgroup_init(struct perf_acct_scope *scope)
{
	struct cgroup_subsys_state *css = scope->object;

	to_acct_cgroup(scope)->level = css->cgroup->level;
	static_branch_inc(&perf_acct_cgroup_key);
}

static void perf_acct_cgroup_release(struct perf_acct_scope *scope)
{
	static_branch_dec(&perf_acct_cgroup_key);
	perf_acct_scope_free(scope);
}

const struct perf_acct_kind perf_acct_cgroup_kind = {
	.flag		= PERF_FLAG_PID_CGROUP,
	.size		= sizeof(struct perf_acct_cgroup),
	.cpu_size	= sizeof(struct perf_acct_scope_cpu),
	.get		= perf_acct_cgroup_get,
	.put		= perf_acct_cgroup_put,
	.init		= perf_acct_cgroup_init,
	.release	= perf_acct_cgroup_release,
	.publish	= perf_acct_cgroup_publish,
	.unpublish	= perf_acct_cgroup_unpublish,
	.sync_cpu	= perf_acct_cgroup_sync_cpu,
};
