# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For bench/NAME/run, which has the folder's guest.sh measure and then prints tables.
# A machine is an architecture's guest, or "native".

. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
. "$TOP/bench/tables.sh"

: "${MACHINES:=x86_64 arm64}" "${KERNELS:=stock patched}"
BENCH=$(basename "$(dirname "$(realpath "$0")")")

# prepare MACHINE: build the programs, and put the scripts beside them.
prepare()
{
	local dir=$BUILD/bench/$1 make=(make -s BENCH="$BENCH" O="../build/bench/$1")

	mkdir -p "$dir"
	cp "$TOP/bench/guest-lib.sh" "$dir"
	cp "$TOP/bench/$BENCH/guest.sh" "$dir/$BENCH.sh"
	case $1 in
	native) "${make[@]}" -C "$TOP/bench" ;;
	arm64) "$TOP/scripts/in-root" "${make[@]}" -C /repo/bench CROSS_COMPILE=aarch64-linux-gnu- ;;
	*) "$TOP/scripts/in-root" "${make[@]}" -C /repo/bench ;;
	esac >&2
}

# guest ARCH KERNEL [ARGUMENT...]: run guest.sh, by default where a nanosecond is an instruction.
guest()
(
	# An x86 CPU's start-up delay is long to emulate. Addresses decide the cost of a fork.
	export ARCH=$1 KERNEL=$2 ICOUNT=${GUEST_ICOUNT:-1} CPUS=${GUEST_CPUS:-1} \
	       APPEND="cpu_init_udelay=0 norandmaps ${APPEND:-}"
	"$TOP/scripts/build" kernel perf
	prepare "$ARCH"
	say "Measuring $BENCH on $KERNEL $ARCH, CPUS=$CPUS ICOUNT=$ICOUNT"
	SCRIPT=$BUILD/bench/$ARCH/$BENCH.sh TIMEOUT=${TIMEOUT:-3600} "$TOP/scripts/run" "${@:3}"
)

# keep FILE COMMAND...: the results of a run that fails do not replace older ones.
keep()
{
	mkdir -p "$RESULTS"
	"${@:2}" >"$RESULTS/$1.new"
	mv "$RESULTS/$1"{.new,}
}

# On the running kernel. Those of the other kernel are from an earlier boot.
measure_natively()
{
	local dir=$BUILD/bench/native kernel=stock

	prepare native
	! "$dir/count" scoped 1:0:1 <(echo /sys/fs/cgroup) true &>/dev/null || kernel=patched
	[[ $kernel == stock || $("${PERF:-perf}" stat -h 2>&1) == *for-each-prog* ]] ||
		die "this kernel has the series, and ${PERF:-perf} has not. Give the series' perf as PERF=file"
	say "Measuring $BENCH on the running kernel, $(uname -r), as $kernel"
	keep "$BENCH.native.$kernel.wall" env -C "$dir" KERNEL=$kernel ICOUNT=0 bash "./$BENCH.sh"
}

# measure MACHINE CLOCK...: by "icount" or by the "wall" clock, on each kernel.
measure()
{
	local clock kernel

	if ((${TABLES:-0})); then
		:
	elif [[ $1 == native ]]; then
		measure_natively
	else
		for clock in "${@:2}"; do
			for kernel in $KERNELS; do
				GUEST_ICOUNT=$([[ $clock == icount ]] && echo 1 || echo 0) \
					keep "$BENCH.$1.$kernel.$clock" "${GUESTS:-guest}" "$1" "$kernel"
			done
		done
	fi
	read_results "$BENCH" "$1"
}
