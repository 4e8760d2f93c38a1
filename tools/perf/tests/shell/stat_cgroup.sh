#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat exact counts for cgroups (exclusive)

# shellcheck disable=SC1091,SC2154 # The sourced files set these variables.
. "$(dirname "$0")/lib/cgroup.sh"

make_cgroups a/sub b idle
each=(-a '-x,' --for-each-cgroup "$top/a,$top/a/sub,$top/b")
load=(bash -c "work a 3 $cpu0; work a/sub 20 $cpu1; work b 100 $cpu0; work b 400 $cpu1")
counts="$top/a=23 $top/a/sub=20 $top/b=500"
is_event="@3 == \"$event\""

test_default()
{
	# shellcheck disable=SC2016
	run_stat -v "${each[@]}" -e "$event,cs" -- bash -c \
		'"${@:2}"; find /proc/$PPID/fd -lname "*perf_event*" -o -lname "$mnt/*" >"$1"' \
		- "$tmp/fds" "${load[@]}"
	check "Counts" "$counts" "$(sums "$is_event" @4 @1)"

	if grep -q 'the kernel offers no scoped events' "$msg"; then
		scoped=
		files=$((6 * $(getconf _NPROCESSORS_ONLN)))
	else
		scoped=yes
		files=6
		check_msg "Scoped events" "$event: counting with scoped events"
	fi
	check "Open files" "$files" "$(wc -l <"$tmp/fds")"
}

# The other ways to count give the same numbers.
test_per_cpu_events()
{
	run_stat -v -C "$cpu0,$cpu1" "${each[@]:1}" -e "$event" -- "${load[@]}"
	check "-C" "$counts" "$(sums "$is_event" @4 @1)"
	check_msg "-C is per CPU" "an event per CPU: -C is given"

	run_stat -v "${each[@]}" -e "$event" --filter 'sig == 0' -e "$event" --filter 'sig == 1' \
		-e cs -- "${load[@]}"
	check "Filters" "23 0 20 0 500 0" "$(rows "$is_event" @1)"
	[ -z "$scoped" ] || check_msg "A filter affects one event" "cs: counting with scoped events"

	# A scoped group has at most 64 members.
	run_stat -v "${each[@]}" -e "{$(printf "$event,%.0s" {1..64})$event}" -- "${load[@]}"
	check "A refused group" "$counts" "$(sums "$is_event" @4 '@1 / 65')"
	[ -z "$scoped" ] || check_msg "Refusal" "the kernel refuses it as a scoped event"

	# Only a leader can be pinned.
	run_stat "${each[@]}" -e "{$(printf "$other,%.0s" {1..64})$event:D}:W" -- "${load[@]}"
	check "A refused group that is weak" "$counts" "$(sums "@3 ~ /^$event/" @4 @1)"
}

test_modes()
{
	run_stat "${each[@]}" -A -e "{$other,$event}" -- "${load[@]}"
	[ "$cpu0" = "$cpu1" ] ||
		check "-A with a group" "CPU$cpu0=100 CPU$cpu1=400" \
		      "$(sums "@4 == \"$event\" && @5 ~ /\/b$/ && @2 + 0" @1 @2)"

	run_stat "${each[@]}" --per-socket -e "$event" -- "${load[@]}"
	check "--per-socket" "$counts" "$(sums "@5 == \"$event\"" @6 @3)"

	run_stat "${each[@]}" -r 3 -e "{$event,$other}" -- "${load[@]}"
	check "-r" "$top/a=23,0.00% $top/a/sub=20,0.00% $top/b=500,0.00%" \
	      "$(rows "$is_event" '@4 "=" @1 "," @5')"

	run_stat "${each[@]}" -I 100 --summary -e "$event" -- \
		bash -c 'work b 1; sleep 0.3; work b 2; sleep 0.3'
	check "-I" "0=3 1=3" "$(sums "@5 == \"$top/b\"" '(@1 == "summary")' @2)"

	run_stat -a -x, -e "$event,user_time" --for-each-cgroup "$top/idle" -- "${load[@]}"
	check "An idle cgroup" "<not counted> <not supported>" "$(rows 1 @1)"

	refuses "--per-thread" "cannot be used with cgroups" "${each[@]}" --per-thread -e cs true
}

test_G()
{
	run_stat -v -a -x, -e "$event,cs" -G "$top/a" -e "$event,cs" -G "$top/b,$mnt/$top/b/" \
		-e "$event" -- "${load[@]}"
	check "-G" "$top/a=23 $top/b=500" "$(sums "$is_event && @4" @4 @1)"

	run_stat -v -a -x, -e "$event,$event" -G "$top/a,$top/b" -- "${load[@]}"
	check "-G with the same events" "$top/a=23 $top/b=500" "$(sums "$is_event" @4 @1)"
	[ -z "$scoped" ] || check_msg "-G is scoped" "$event: counting with scoped events"

	run_stat -v -a -x, -e "$event,cs,faults" -G "$top/a,$top/b" -- "${load[@]}"
	check_msg "-G with different events" "the cgroups have different events"
	check_msg "-G with too few cgroups" "'faults' is not limited to a cgroup"

	refuses "-G with too many cgroups" "No event is left for cgroup '$top/b'" \
		-a -e cs -G "$top/a,$top/b" true

	run_stat -a -x, -e cpu-clock,cs -G '' true
	check "-G with an empty name" "0 cpu-clock cs" "$status $(rows 1 @3)"
}

test_record()
{
	local live

	perf stat record -o "$tmp/data" "${each[@]}" \
		-e "duration_time,user_time,{$other,$event}" -- "${load[@]}" 2>"$out"
	check "Record" "$counts" "$(sums "$is_event" @4 @1)"
	live=$(rows 1 '@3 ":" @4 "=" @1')
	perf stat -x, report -i "$tmp/data" 2>"$out"
	check "Report" "$live" "$(rows 1 '@3 ":" @4 "=" @1')"

	perf stat record "${each[@]}" -I 100 -e "$event" -- \
		bash -c 'work b 1; sleep 0.3; work b 2; sleep 0.3' |
		perf stat -x, report 2>"$out"
	check "Intervals through a pipe" "$top/b=3" "$(sums "@5 == \"$top/b\"" @5 @2)"
}

test_file_limit()
{
	local many=(-a '-x,' -e cs --for-each-cgroup "^$top/many/") limit

	make_cgroups many/{1..100}
	(ulimit -S -n 50 && run_stat "${many[@]}" true)
	check "A low soft limit" 100 "$(grep -c '^\(<not counted>\|[0-9]*\),,cs,' "$out")"

	command -v setpriv >/dev/null || return
	# Without this capability the hard limit holds.
	set -- setpriv --bounding-set -sys_resource perf stat "${many[@]}" true
	(ulimit -n 150 && "$@" 2>"$msg")
	check "A low hard limit" 1 "$(($? > 0))"
	limit=$(sed -n "s/.*'ulimit -n \([0-9]*\)'.*/\1/p" "$msg")
	(ulimit -n "${limit:-150}" && "$@" 2>"$out")
	check "The suggested limit" 100 "$(grep -c '^\(<not counted>\|[0-9]*\),,cs,' "$out")"
}

# The kernel allocates the counters of a scoped event when it is enabled.
test_enable_fails()
{
	[ -n "$scoped" ] && command -v strace >/dev/null || return

	set -- strace -o /dev/null -e inject=ioctl:error=ENOMEM perf stat "${each[@]}" -e cs
	"$@" true 2>"$msg"
	check "A failed enable" "1 Cannot enable" "$(($? > 0)) $(grep -om 1 'Cannot enable' "$msg")"

	mkfifo "$tmp/ctl" "$tmp/ack"
	"$@" -D -1 --control "fifo:$tmp/ctl,$tmp/ack" -- \
		bash -c "echo enable >$tmp/ctl; read -r <$tmp/ack" 2>"$msg"
	check "A failed enable by --control" "1 Cannot enable" \
	      "$(($? > 0)) $(grep -om 1 'Cannot enable' "$msg")"
}

test_default
test_per_cpu_events
test_modes
test_G
test_record
test_file_limit
test_enable_fails
finish
