#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=../guest-lib.sh
. ./guest-lib.sh

# only NAME: that program is the workload, and is monitored.
only()
{
	WORKLOAD=(runprog "$PINS/$1")
	echo "$PINS/$1" >"$LIST"
}

load progs
programs 1
shape base base program_ways 1
event_shapes program_ways
only fentry
shape fentry fentry program_ways 1
only xdp_pass
shape xdp XDP program_ways 1

# What a program pays while another one is monitored.
if [[ $KERNEL == patched ]] && ((!QUICK)); then
	only slow
	for prog in raw_tp fentry xdp_pass; do
		settle
		runprog "$PINS/$prog" | as "$prog.alone"
		# shellcheck disable=SC2016
		count prog "$RAW:1" "$LIST" sh -c 'runprog "$0" && runprog "$1" >/dev/null' \
			"$PINS/$prog" "$PINS/slow" | as "$prog.other"
	done
fi

programs 20
shape size20 '20 programs' program_ways 1
((!QUICK)) || exit 0
programs 500
shape size500 '500 programs' program_ways 1

only slow
for _ in 1 2; do
	taskset -c 0 sh -c 'while :; do :; done' &
done
ROUNDS=1 NAMED=cpu-clock/ programs_by_perf slow 1
