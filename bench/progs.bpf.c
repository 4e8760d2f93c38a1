// SPDX-License-Identifier: GPL-2.0
/* Programs that do next to nothing, and one that takes long. */

#define SEC(name) __attribute__((section(name), used))

static long (*const bpf_loop)(unsigned int n, void *callback, void *ctx, long flags) = (void *)181;

unsigned long counter;
char prog_license[] SEC("license") = "GPL";

SEC("raw_tp/sys_enter") int raw_tp(void *ctx)
{
	counter++;
	return 0;
}

/* getppid() calls this once. */
SEC("fentry/__task_pid_nr_ns") int fentry(void *ctx)
{
	counter++;
	return 0;
}

SEC("xdp") int xdp_pass(void *ctx)
{
	return 2;
}

static int step(unsigned int i, void *ctx)
{
	counter++;
	return 0;
}

SEC("syscall") int slow(void *ctx)
{
	bpf_loop(4000000, step, 0, 0);
	return 0;
}
