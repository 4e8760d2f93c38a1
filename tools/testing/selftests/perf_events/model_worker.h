/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that the model test monitors. A worker sleeps until it is given a
 * command, and the test waits for the reply, so only one thing happens at a time.
 */
#ifndef __SELFTESTS_PERF_EVENTS_MODEL_WORKER_H
#define __SELFTESTS_PERF_EVENTS_MODEL_WORKER_H

#include <linux/sched.h>
#include <sys/prctl.h>

#include "times.h"

#define NR_TASKS	5	/* task 0 is the test itself */

/* A tick is a system call that nobody else makes. */
#define TICK_TRACEPOINT	"syscalls/sys_enter_sched_get_priority_min"

/* The pipes have fixed numbers, which a worker still knows after exec(). */
#define REPLY_READ		200
#define REPLY_WRITE		201
#define COMMAND_READ(task)	(202 + 2 * (task))
#define COMMAND_WRITE(task)	(203 + 2 * (task))

struct command {
	enum { DO_TICKS, DO_FORK, DO_EXEC, DO_EXIT } what;
	int arg;
};

static void make_pipe(int read_fd, int write_fd)
{
	int fds[2];

	must(pipe(fds), "pipe");
	must(dup2(fds[0], read_fd), "dup2");
	must(dup2(fds[1], write_fd), "dup2");
	close(fds[0]);
	close(fds[1]);
}

static void workers_setup(void)
{
	make_pipe(REPLY_READ, REPLY_WRITE);
	for (int task = 1; task < NR_TASKS; task++)
		make_pipe(COMMAND_READ(task), COMMAND_WRITE(task));
}

static void send_command(int task, int what, int arg)
{
	struct command command = { what, arg };

	must(write(COMMAND_WRITE(task), &command, sizeof(command)), "write");
}

static void reply(__u64 value)
{
	must(write(REPLY_WRITE, &value, sizeof(value)), "write");
}

static __u64 await_reply(void)
{
	__u64 value;

	must(read(REPLY_READ, &value, sizeof(value)), "read");
	return value;
}

/* Returns a time for which this thread has certainly run. */
static __u64 do_ticks(int n)
{
	long switches = nr_switches();
	__u64 start = now_ns(), time;

	while (n--)
		syscall(__NR_sched_get_priority_min, SCHED_OTHER);
	time = now_ns() - start;
	return nr_switches() == switches ? time : 0;
}

/*
 * A new worker replies with its PID. At SCHED_FIFO, it is asleep or gone by the
 * time that the test runs on its CPU.
 */
static void __noreturn worker_main(int task)
{
	struct sched_param fifo = { .sched_priority = 1 };
	struct clone_args sibling = { .flags = CLONE_PARENT };
	struct command command;
	char number[16];

	must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
	must(sched_setscheduler(0, SCHED_FIFO, &fifo), "sched_setscheduler");
	/* Only the test may keep an event open. */
	must(syscall(__NR_close_range, 3, REPLY_READ, 0), "close_range");
	reply(getpid());

	while (read(COMMAND_READ(task), &command, sizeof(command)) == sizeof(command)) {
		switch (command.what) {
		case DO_TICKS:
			reply(do_ticks(command.arg));
			break;
		case DO_FORK:
			/* All workers are children of the test. */
			if (!must(syscall(__NR_clone3, &sibling, sizeof(sibling)), "clone3"))
				worker_main(command.arg);
			reply(0);
			break;
		case DO_EXEC:
			snprintf(number, sizeof(number), "%d", task);
			must(execl("/proc/self/exe", "worker", number, NULL), "exec");
			break;
		case DO_EXIT:
			_exit(0);
		}
	}
	_exit(1);
}

/* Let @parent fork the worker @task. Only a fork by the test itself may fail. */
static pid_t worker_fork(int parent, int task)
{
	pid_t pid;

	if (!parent) {
		pid = fork();
		if (!pid)
			worker_main(task);
		return pid < 0 ? pid : await_reply();
	}

	send_command(parent, DO_FORK, task);
	pid = await_reply();
	return pid + await_reply();
}

#endif /* __SELFTESTS_PERF_EVENTS_MODEL_WORKER_H */
