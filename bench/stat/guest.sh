#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=../guest-lib.sh
. ./guest-lib.sh

stat=("${PERF:-perf}" stat -a '-x,' -e 'cpu-clock,cs,faults' --for-each-cgroup '^perf-bench/')

kernel_kb()
{
	awk '/^(Slab|Percpu|VmallocUsed):/ { n += $2 } END { print n }' /proc/meminfo
}

# The rest runs as perf's workload.
usage()
{
	awk '/^RssAnon:/ { print "rss", $2 }' "/proc/$PPID/status"
	echo "files $(find "/proc/$PPID/fd" -mindepth 1 | wc -l)"
}

# idle KB: the kernel's memory before perf started. A tick is 10 ms.
idle()
{
	awk '{ print "startup", ($14 + $15) * 10 }' "/proc/$PPID/stat"
	sleep 30
	echo "kernel $(($(kernel_kb) - $1))"
	usage
}

end_interval()
{
	local command

	for command in enable ping; do
		echo $command >"$TMP/ctl"
		read -r <"$TMP/ack"
	done
}

# This shell visits each cgroup, which so has a count.
churn()
{
	local n dirs dir

	for ((n = 100; n <= 10000; n += 100)); do
		mapfile -t dirs < <(seq -f perf-bench/%g $((n - 99)) $n)
		mkdir "${dirs[@]}"
		end_interval
		for dir in "${dirs[@]}" perf-bench/first; do
			echo $$ >"$dir/cgroup.procs"
		done
		rmdir "${dirs[@]}"
		end_interval
		((n == 1000 || n == 10000)) || continue
		sleep 5
		{
			usage
			echo "rows $(grep -c '^ *[0-9.]*,[0-9.]*,msec,cpu-clock,perf-bench/[0-9]' "$TMP/rows")"
			awk '/^nr_dying_descendants/ { print "dying", $2 }' perf-bench/cgroup.stat
		} | as "churn$n"
	done
}
export TMP
export -f kernel_kb usage idle end_interval churn as

if [[ $KERNEL == patched ]]; then
	mkdir -p perf-bench/first
	mkfifo "$TMP/ctl" "$TMP/ack"
	"${stat[@]}" -I 1000000 --control "fifo:$TMP/ctl,$TMP/ack" bash -c churn 2>"$TMP/rows"
	rmdir perf-bench/first
fi

for n in 1000 5000 10000; do
	[[ $KERNEL == patched ]] || files_suffice $n 3 || break
	seq -f perf-bench/%g $n | xargs mkdir -p
	sleep 5
	kb=$(kernel_kb)
	"${stat[@]}" -I 1000 --interval-count 2 bash -c "idle $kb" 2>"$TMP/rows" |
		as $n
	# perf sleeps for a second between the end of one interval and the next.
	awk -F, -v rows=$((6 * n)) 'NR == 1 { first = $1 }
		END { printf "interval %d\n", ($1 - first - 1) * 1000; exit NR != rows }' "$TMP/rows" | as $n
done
