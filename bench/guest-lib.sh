# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# For bench/NAME/guest.sh, which runs as root on the kernel that is measured, and
# prints "key value" lines. That may be somebody's own machine: all that a script
# makes is named perf-bench*, and is removed when it ends.

set -euo pipefail
ulimit -n hard
export PATH=$PWD:$PATH LC_ALL=C BATCHES=$((ICOUNT ? 21 : 51)) ROUNDS=$((ICOUNT ? 1 : 5))

# A guest without ICOUNT only adds times to the tables, and skips what is slow to set up.
QUICK=$((!ICOUNT && !${NATIVE:-0}))
HERE=$PWD
PINS=/sys/fs/bpf/perf-bench
TMP=$(mktemp -d -t perf-bench.XXXXXX)
LIST=$TMP/list

remove_cgroups()
{
	find /sys/fs/cgroup -depth -type d -path '/sys/fs/cgroup/perf-bench*' -delete
}

clean_up()
{
	local procs

	trap '' INT TERM HUP
	jobs -p | xargs -r kill 2>/dev/null || true
	for procs in /sys/fs/cgroup/perf-bench*/cgroup.kill; do
		[[ -e $procs ]] || continue
		echo 1 >"$procs"
		while grep -q 'populated 1' "${procs%.kill}.events"; do
			sleep 0.1
		done
	done
	remove_cgroups
	rm -rf "$PINS" "$TMP"
}

trap clean_up EXIT
cd /sys/fs/cgroup

# Until this file has been written to, the stock kernel cannot tell child cgroups apart.
if [[ -z $(<cgroup.subtree_control) ]]; then
	echo +cpu >cgroup.subtree_control
	echo -cpu >cgroup.subtree_control
fi

# as NAME: label the "key value" lines of standard input.
as()
{
	sed "s/^/$1./"
}

# can_count MODE EVENTS
can_count()
{
	count "$@" <(echo .) true &>/dev/null
}

# The event, for our programs and for perf.
msr=/sys/bus/event_source/devices/msr/type
if can_count legacy 0:0:1; then
	RAW=0:0 NAMED=cycles/
elif [[ -e $msr ]]; then
	RAW=$(<$msr):0 NAMED=msr/tsc,
else
	RAW=1:0 NAMED=cpu-clock/
fi
echo "event ${NAMED%?}"

# So that no figure includes reading perf from the disk.
"${PERF:-perf}" stat -a -o /dev/null -e "${NAMED}config3=0/" --for-each-cgroup / true 2>/dev/null

# named N[g]: N events for perf, or a group of them. Identical ones would share a counter.
named()
{
	local list

	list=$(seq -s , -f "${NAMED}config3=%g/" 0 $((${1%g} - 1)))
	[[ $1 == *g ]] && echo "{$list}" || echo "$list"
}

# Let the kernel free the last events, and turn its hooks off again after a second.
settle()
{
	sleep 1.2
}

# collect NAME COLLECTOR...: run $WORKLOAD under $COLLECTORS copies of a command, and
# print the least of each figure.
collect()
{
	local command=() i

	for ((i = 0; i < ${COLLECTORS:-1}; i++)); do
		command+=("${@:2}")
	done
	# shellcheck disable=SC2016
	"${command[@]}" sh -ec 'for i in $(seq $ROUNDS); do "$@"; done' - "${WORKLOAD[@]}" |
		awk '$1 == "runs" { v[$1] += $2; next } !($1 in v) || $2 < v[$1] { v[$1] = $2 }
		     END { for (key in v) print key, v[key] }' | as "$1"
}

# bare NAME: run $WORKLOAD with nothing counting.
bare()
{
	settle
	collect "$1.bare"
}

# by_syscall NAME MODE N[g]: count for all of $LIST.
by_syscall()
{
	collect "$1" count "$2" "$RAW:$3" "$LIST"
}

# by_perf NAME N[g] OPTION...: perf's rows are left in $TMP/rows.
by_perf()
{
	((QUICK)) || settle
	# It warns that the PMU has no config3.
	collect "$1" cputime "${PERF:-perf}" stat -a -x ';' -o "$TMP/rows" -e "$(named "$2")" \
		"${@:3}" 2>"$TMP/errors" || { cat "$TMP/errors" >&2; return 1; }
	awk -F ';' '$1 ~ /^[0-9]/ { for (i = 4; i <= NF; i++) if ($i ~ /^[0-9]+$/) { n += $(i + 1) < 99; break } }
		END { if (n) print "multiplexed 1" }' "$TMP/rows" | as "$1"
}

# pods N: N cgroups, as Kubernetes has them. The workload switches between two containers.
pods()
{
	local top=perf-bench/burst

	WORKLOAD=(pingpong "$top"/pod{1,2}/c)
	{
		seq $((($1 - 2) / 2)) | sed "s|.*|$top/pod&/c\n$top/pod&|"
		printf '%s\n' $top perf-bench
	} >"$LIST"
	PATTERN=^perf-bench
	xargs mkdir -p <"$LIST"
}

# cgroups_by_perf NAME N[g] OPTION...: count for $PATTERN, and say if the first of $LIST was.
cgroups_by_perf()
{
	by_perf "$@" --for-each-cgroup "$PATTERN"
	awk -F ';' -v leaf="$(head -n 1 "$LIST")" '$4 == leaf { n += $1 }
		END { print "counted", (n > 0) }' "$TMP/rows" | as "$1"
}

# files_suffice CGROUPS EVENTS: for ordinary events, which take one for each CPU.
files_suffice()
{
	(($1 * ($2 * $(nproc) + 1) + 100 > $(ulimit -n))) || return 0
	echo "Skipped: $1 cgroups with ordinary events need more than $(ulimit -n) open files" >&2
	return 1
}

# cgroup_ways NAME N[g]: count for the cgroups in each way that this kernel is measured with.
cgroup_ways()
{
	bare "$1"
	if [[ $KERNEL == patched ]]; then
		by_syscall "$1.syscall" scoped "$2"
		cgroups_by_perf "$1.perf" "$2"
		return
	fi

	cgroups_by_perf "$1.bpf" "$2" --bpf-counters
	files_suffice "$(wc -l <"$LIST")" "${2%g}" || return 0
	by_syscall "$1.syscall" legacy "$2"
	((QUICK)) || cgroups_by_perf "$1.perf" "$2"
}

# load NAME: pin the programs of NAME.bpf.c in $PINS.
load()
{
	bpftool prog loadall "$HERE/$1.bpf.o" "$PINS"
}

# programs N: raw_tp, which is the workload, and N - 1 that never run.
programs()
{
	WORKLOAD=(runprog "$PINS/raw_tp")
	(($1 == 1)) || [[ -e $PINS/idle000 ]] || load idle
	{
		echo "$PINS/raw_tp"
		seq -f "$PINS/idle%03g" $(($1 - 1))
	} >"$LIST"
}

# programs_by_perf NAME N[g]: count for the programs, and print the first count.
programs_by_perf()
{
	local ids

	ids=$(sed 's/^/prog show pinned /' "$LIST" | bpftool batch file - |
	      sed -n 's/^\([0-9]*\): .*/\1/p' | paste -sd ,)
	by_perf "$@" -b "$ids"
	awk -F ';' '$1 ~ /^[0-9]/ { printf "count %.0f\n", $1 * ($2 == "msec" ? 1e6 : 1); n = $1; exit }
		END { exit !(n > 0) }' "$TMP/rows" | as "$1"
}

# program_ways NAME N[g]
program_ways()
{
	bare "$1"
	[[ $KERNEL == stock ]] || by_syscall "$1.syscall" prog "$2"
	programs_by_perf "$1.perf" "$2"
}

# shape NAME TITLE WAYS N[g]: a row of the tables.
shape()
{
	echo "row $1 $2"
	if [[ $4 != *g ]] || can_count legacy "$RAW:$4"; then
		"$3" "$1" "$4"
	else
		echo "$1.note the group does not fit the PMU"
	fi
}

# event_shapes WAYS
event_shapes()
{
	local n

	for n in 4 16; do
		shape "events$n" "$n events" "$1" $n
		shape "group$n" "a group of $n" "$1" ${n}g
	done
	COLLECTORS=2 shape two 'two collectors' "$1" 1
}
