#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=../guest-lib.sh
. ./guest-lib.sh

# chains DEPTH all|leaves: the workload switches between the ends of two chains of cgroups.
chains()
{
	local side path level

	remove_cgroups
	WORKLOAD=(pingpong)
	for side in a b; do
		path=perf-bench-$side
		for ((level = 2; level <= $1; level++)); do
			path+=/$level
		done
		mkdir -p "$path"
		WORKLOAD+=("$path")
	done
	if [[ $2 == all ]]; then
		find perf-bench-? -depth -type d >"$LIST"
		PATTERN=^perf-bench
	else
		printf '%s\n' "${WORKLOAD[@]:1}" >"$LIST"
		PATTERN=$(paste -sd , "$LIST")
	fi
}

# driver_calls MODE: how often the workload has the PMU reprogrammed.
driver_calls()
{
	local tracing=/sys/kernel/tracing driver=msr_event

	[[ $ARCH == x86_64 ]] || driver=armpmu
	printf 'p %s\n' ${driver}_{add,del} >$tracing/kprobe_events
	# shellcheck disable=SC2016
	collect traced count "$1" "$RAW:1" "$LIST" \
		bash -c 'echo 1 >"$0"; "$@"; echo 0 >"$0"' $tracing/events/kprobes/enable
	awk '{ n += $2 } END { print "traced.calls", n }' $tracing/kprobe_profile
	: >$tracing/kprobe_events
}

pods 106
shape base base cgroup_ways 1
((!ICOUNT)) || driver_calls "$([[ $KERNEL == stock ]] && echo legacy || echo scoped)"
event_shapes cgroup_ways

chains 1 all
shape depth1 'depth 1' cgroup_ways 1
for depth in 9 32; do
	chains $depth leaves
	shape "leaves$depth" "depth $depth, the leaves" cgroup_ways 1
	chains $depth all
	shape "depth$depth" "depth $depth, all levels" cgroup_ways 1
done

remove_cgroups
pods 10
shape size10 '10 cgroups' cgroup_ways 1
((!QUICK)) || exit 0
pods 10000
shape size10000 '10,000 cgroups' cgroup_ways 1
