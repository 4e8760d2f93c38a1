# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2031

. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# skid_guest ARCH KERNEL ARGUMENT...: "guest", with the scorer and, on x86-64, the skid PMU.
skid_guest()
(
	local dir=build/bench/$1

	export ARCH=$1 KERNEL=$2
	mkdir -p "$TOP/$dir"
	cp "$TOP/bench/$BENCH/score.awk" "$TOP/$dir"
	if [[ $ARCH == x86_64 ]]; then
		"$TOP/scripts/build" kernel
		stage "skid-$KERNEL" "Building the skid PMU" "$TOP/scripts/kbuild" \
			M="/repo/bench/$BENCH/module" MO="/repo/$dir/skid-$KERNEL-$FLAVOR" \
			CONFIG_DEBUG_INFO_BTF_MODULES= modules
	fi
	guest "$@"
)
