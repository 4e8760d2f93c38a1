#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=../guest-lib.sh
. ./guest-lib.sh

n=$(nproc)
echo "row $n $n"

# First, while the slabs have little room that would hide an allocation.
pods 1000
by_syscall "$n.cgroup" "$([[ $KERNEL == stock ]] && echo legacy || echo scoped)" 1
load progs
if [[ $KERNEL == patched ]]; then
	programs 500
	by_syscall "$n.program" prog 1
fi

remove_cgroups
pods 106
settle
cgroups_by_perf "$n.perf" 1
[[ $KERNEL == patched ]] || cgroups_by_perf "$n.bpf" 1 --bpf-counters
programs 1
programs_by_perf "$n.b" 1
