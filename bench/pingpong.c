// SPDX-License-Identifier: GPL-2.0
/*
 * pingpong CGROUP CGROUP: two tasks, one in each, pass a byte through pipes.
 * Prints the time of one switch, and how many there were.
 */
#include <sys/resource.h>

#include "bench.h"

static int ping[2], pong[2];

static void join(const char *cgroup)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	file = fopen(path, "w");
	if (!file || fputs("0", file) < 0 || fclose(file))
		err(1, "%s", path);
}

static void round_trip(void)
{
	char byte = 0;

	check(write(ping[1], &byte, 1));
	check(read(pong[0], &byte, 1));
}

int main(int argc, char **argv)
{
	struct rusage usage;
	char byte;

	if (argc != 3)
		errx(1, "usage: pingpong CGROUP CGROUP");

	take_cpu0();
	check(pipe(ping));
	check(pipe(pong));
	if (!check(fork())) {
		close(ping[1]);
		join(argv[2]);
		while (check(read(ping[0], &byte, 1)))
			check(write(pong[1], &byte, 1));
		return 0;
	}

	join(argv[1]);
	printf("time %.1f\n", time_ns(round_trip, 10) / 2);
	getrusage(RUSAGE_SELF, &usage);
	printf("switches %ld\n", 2 * (usage.ru_nvcsw + usage.ru_nivcsw));
	close(ping[1]);
	reap("the second task");
	return 0;
}
