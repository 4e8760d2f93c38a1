// SPDX-License-Identifier: GPL-2.0
/* cputime COMMAND...: run COMMAND, and print its CPU time without its children's. */
#include "bench.h"

int main(int argc, char **argv)
{
	clockid_t clock;
	siginfo_t info;
	pid_t pid;

	if (argc < 2)
		errx(1, "usage: cputime COMMAND...");

	pid = spawn(argv + 1);
	check(waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
	if (clock_getcpuclockid(pid, &clock))
		errx(1, "%s has no clock", argv[1]);
	printf("cputime %lu\n", clock_ns(clock));
	reap(argv[1]);
	return 0;
}
