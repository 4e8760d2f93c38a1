// SPDX-License-Identifier: GPL-2.0
/*
 * runprog PIN [stats]: attach or run a pinned program of progs.bpf.c, and print what
 * one run of its workload takes. With "stats", bpf_stats is on meanwhile.
 */
#include "bench.h"

#define GETPPID_BATCH	100
#define XDP_BATCH	1000
#define XDP_BATCHES	21

static void call_getppid(void)
{
	syscall(SYS_getppid);
}

static void run_attached(int prog, const char *tracepoint)
{
	union bpf_attr attr = { .raw_tracepoint = { (uintptr_t)tracepoint, prog } };
	int link = bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
	double time = time_ns(call_getppid, GETPPID_BATCH);

	close(link);
	printf("time %.1f\nruns %d\n", time, nr_batches() * GETPPID_BATCH);
}

/* The kernel times the loop, since the call around it waits for RCU. */
static void run_xdp(int prog)
{
	uint64_t times[XDP_BATCHES];
	char packet[64] = { };

	for (int i = 0; i < XDP_BATCHES; i++) {
		union bpf_attr attr = { .test = {
			.prog_fd = prog,
			.data_in = (uintptr_t)packet,
			.data_size_in = sizeof(packet),
			.repeat = XDP_BATCH,
		} };

		bpf(BPF_PROG_TEST_RUN, &attr);
		times[i] = attr.test.duration;
	}
	printf("time %lu\nruns %d\n", first_decile(times, XDP_BATCHES), XDP_BATCHES * XDP_BATCH);
}

static void run_slow(int prog)
{
	union bpf_attr attr = { .test.prog_fd = prog };
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	bpf(BPF_PROG_TEST_RUN, &attr);
	printf("time %lu\n", clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

int main(int argc, char **argv)
{
	union bpf_attr stats = { .enable_stats.type = BPF_STATS_RUN_TIME };
	const char *name;
	int prog;

	if (argc < 2)
		errx(1, "usage: runprog PIN [stats]");

	name = basename(argv[1]);
	prog = pinned(argv[1]);
	move_to_cpu0();
	if (argc > 2)
		bpf(BPF_ENABLE_STATS, &stats);

	if (!strcmp(name, "xdp_pass"))
		run_xdp(prog);
	else if (!strcmp(name, "slow"))
		run_slow(prog);
	else
		run_attached(prog, strcmp(name, "raw_tp") ? NULL : "sys_enter");
	return 0;
}
