#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat exact counts for BPF programs (exclusive)

# shellcheck disable=SC1091,SC2154 # The sourced file sets these variables.
. "$(dirname "$0")/lib/stat_check.sh"

pins=/sys/fs/bpf/perftest$$
event=bpf_trace:bpf_trace_printk
is_event="@3 == \"$event\""
p=pt$$_
long=${p}with_a_long_name
offline=

# shellcheck disable=SC2317 # A trap calls it.
cleanup()
{
	[ -z "$offline" ] || echo 1 >"$offline"
	rm -rf "$pins"
}

perf check feature -q bpf_skeletons || skip "perf is built without BPF skeletons"
perf stat -a -e "$event" true 2>/dev/null || skip "cannot count $event system wide"
mkdir "$pins" 2>/dev/null || skip "cannot pin BPF programs in ${pins%/*}"

read -r a b plain twin1 twin2 < <(perf test -w bpf_prog load "$pins" "a:${p}a" "b:$long" \
	"plain:${p}plain:nobtf" "twin1:${p}twin" "twin2:${p}twin" | xargs)
[ -n "$twin2" ] || skip "cannot load BPF programs"

load=(perf test -w bpf_prog run "$pins" "a:$cpu0:1" "a:$cpu1:20" "b:$cpu1:300" "plain:$cpu0:4000")

# test_sums TITLE ARGUMENT...: the arguments give the events.
test_sums()
{
	run_stat -x, "${@:2}" -b "$a,$a" -b "$long,$pins/a" -r 2 -- "${load[@]}"
	check "$1: the sum, twice" "321,0.00%" "$(rows "$is_event" '@1 "," @4')"

	[ "$cpu0" != "$cpu1" ] || return
	run_stat -x, "${@:2}" -b "${p}a" -C "$cpu1" -- "${load[@]}"
	check "$1: -C" 20 "$(rows "$is_event" @1)"
}

# test_each TITLE ARGUMENT...
test_each()
{
	local each=('-x,' "${@:2}" --for-each-prog "^$p(a|with)")

	run_stat "${each[@]}" -r 2 -- "${load[@]}"
	check "$1: each program" "$a:${p}a:21:21:1.000000 $b:$long:300:300:1.000000" \
	      "$(rows "$is_event" '@4 ":" @5 ":" @1 ":" @6 ":" @7')"

	run_stat "${each[@]}" -A -I 100 --summary -- bash -c '"$@"; sleep 0.3; "$@"' - "${load[@]}"
	check "$1: runs of intervals and the summary" "0=42 1=42" \
	      "$(sums "@5 == \"$event\" && @6 == $a" '(@1 == "summary")' @8)"
	[ "$cpu0" = "$cpu1" ] ||
		check "$1: -A" "CPU$cpu0=2 CPU$cpu1=40" \
		      "$(sums "@1 == \"summary\" && @5 == \"$event\" && @6 == $a && @8" @2 @3)"
}

test_scoped()
{
	check_msg "Scoped events" "$event: counting with scoped events"

	run_stat -x, -e "$event" -b "$plain,$b" -- "${load[@]}"
	check "No BTF" 4300 "$(rows "$is_event" @1)"

	run_stat -x, -e "$event,user_time" --per-node -b "$b" -- "${load[@]}"
	check "--per-node with an idle CPU" "$event=300" "$(sums "@5 == \"$event\"" @5 @3)"
	check "No user time" "<not supported>" "$(rows '@5 == "user_time"' @3)"

	run_stat -j --for-each-prog '.*' -- "${load[@]}"
	check "All programs, with the default events" 1 "$(grep -F '"event" : "cpu-clock"' "$out" |
		grep -cF "\"$plain\", \"prog\" : \"${p}plain\", \"runs\" : 4000, \"per-run\"")"

	perf stat record -o "$tmp/data" -e "$event" -b "$a,$b" -- "${load[@]}" 2>/dev/null
	perf stat -x, report -i "$tmp/data" 2>"$out"
	check "Record" 321 "$(rows "$is_event" @1)"

	test_sums "Scoped" -e "{syscalls:sys_enter_kill,$event}"
	test_each "Scoped" -e "{syscalls:sys_enter_kill,$event},duration_time"
}

# test_file_limit ARGUMENT...: the limit has room for one profiler, but not for three.
test_file_limit()
{
	local limit=$((24 + $(getconf _NPROCESSORS_ONLN)))

	set -- perf stat -x, "$@" --for-each-prog "^$p(a|twin)" -- "${load[@]}"
	(ulimit -S -n "$limit" && "$@" 2>"$out")
	check "A low soft limit" "21 <not counted> <not counted>" "$(rows "$is_event" @1)"

	command -v setpriv >/dev/null || return
	# Without this capability the hard limit holds.
	(ulimit -n "$limit" && setpriv --bounding-set -sys_resource "$@" 2>"$msg")
	check "A low hard limit" "1 ulimit -n" "$(($? > 0)) $(grep -o 'ulimit -n' "$msg")"
}

test_fentry()
{
	local filtered=(-e "$event" --filter 'common_pid >= 0')

	run_stat -v -x, "${filtered[@]}" -b "$a" -- "${load[@]}"
	if [ "$status" != 0 ] && grep -q 'failed to attach\|_bpf__load failed' "$msg"; then
		echo "fentry [Skipped: the kernel cannot attach fentry programs]"
		return
	fi
	check_msg "fentry" "$event: counting with fentry and fexit"
	check "fentry from a count of zero" 21 "$(rows "$is_event" @1)"

	test_sums "fentry" "${filtered[@]}"
	test_each "fentry" "${filtered[@]}"

	run_stat -x, "${filtered[@]}" --for-each-prog "^$p(a|plain)" -- "${load[@]}"
	check "fentry without BTF" "21 <not supported>" "$(rows "$is_event" @1)"
	refuses "fentry with nothing to count" "No supported events" \
		"${filtered[@]}" -e duration_time -b "$plain" true

	run_stat -x, -e "$event" -b "$a" --bpf-counters --for-each-cgroup / -- "${load[@]}"
	check "Within a cgroup" 21 "$(rows "$is_event" @1)"

	mkfifo "$tmp/ctl" "$tmp/ack"
	run_stat -x, "${filtered[@]}" -b "$a" -D -1 --control "fifo:$tmp/ctl,$tmp/ack" -- bash -c \
		"\"\$@\"; echo enable >$tmp/ctl; read -r <$tmp/ack; \"\$@\"" - "${load[@]}"
	check "fentry with --control" 21 "$(rows "$is_event" @1)"

	test_file_limit "${filtered[@]}"

	offline=/sys/devices/system/cpu/cpu$((cpu1 - 1))/online
	if grep -qsx 1 "$offline" && echo 0 2>/dev/null >"$offline"; then
		run_stat -x, "${filtered[@]}" -b "$b" -- "${load[@]::6}" "b:$cpu1:300"
		echo 1 >"$offline"
		check "fentry with a CPU offline" 300 "$(rows "$is_event" @1)"
	else
		echo "fentry with a CPU offline [Skipped: CPU $((cpu1 - 1)) cannot go offline]"
	fi
	offline=
}

test_errors()
{
	refuses "An unknown name" "No BPF program '${p}z' is loaded" -e cs -b "$a,${p}z" true
	refuses "An unknown ID" "No BPF program '4294967297'" -e cs -b 4294967297 true
	refuses "An ambiguous name" "'${p}twin' is ambiguous. Give one of the IDs: $twin1 $twin2" \
		-e cs -b "${p}twin" true
	refuses "No match" "no BPF program matched: ^${p}z" -e cs --for-each-prog "^${p}z" true
}

test_errors
test_fentry

run_stat -v -x, -e "$event" -b "$a" true
if grep -q 'the kernel offers no scoped events' "$msg"; then
	echo "Scoped events [Skipped: the kernel has none]"
else
	test_scoped
fi
finish
