/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Make one allocation of the calling thread fail.
 */
#ifndef __SELFTESTS_PERF_EVENTS_FAULT_INJECTION_H
#define __SELFTESTS_PERF_EVENTS_FAULT_INJECTION_H

#include "helpers.h"

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define NO_FAILSLAB	"needs CONFIG_FAILSLAB and debugfs, without CONFIG_FAULT_INJECTION_USERCOPY"

static __thread int fail_nth_fd;

/* For each thread that is to have failures. */
static inline bool faults_setup(void)
{
	/* fail-nth would hit copies too, its own among them. */
	if (!access("/sys/kernel/debug/fail_usercopy", F_OK))
		return false;

	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	return fail_nth_fd >= 0 && !write_string(FAILSLAB "ignore-gfp-wait", "N") &&
	       !write_string(FAILSLAB "verbose", "0");
}

static inline void faults_teardown(void)
{
	write_string(FAILSLAB "ignore-gfp-wait", "Y");
}

/* Let the @nth allocation from now on fail, or none if it is 0. */
static inline void fail_allocation(int nth)
{
	char text[16];

	if (write(fail_nth_fd, text, sprintf(text, "%d", nth)) < 0)
		abort();
}

/* Ends fail_allocation(), and says whether it came to that. Keeps errno. */
static inline bool allocation_failed(void)
{
	int err = errno;
	char left;

	if (pread(fail_nth_fd, &left, 1, 0) != 1)
		abort();
	fail_allocation(0);
	errno = err;
	return left == '0';
}

#endif /* __SELFTESTS_PERF_EVENTS_FAULT_INJECTION_H */
