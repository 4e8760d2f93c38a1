# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Small kernels that have all of the series' code, and are built but not booted.

# small_config NAME ARCH COMPILER [OPTION=y|n...]: configure $OUT/small/NAME, and make
# KBUILD the command that builds there.
small_config()
{
	local name=$1 arch=$2 compiler=$3 dir=$OUT/small/$1 cross='' option

	case $arch in
	arm) cross=arm-linux-gnueabi- ;;
	arm64) cross=aarch64-linux-gnu- ;;
	esac
	KBUILD=("$TOP/scripts/kbuild" -s O="/out/small/$name" ARCH="$arch" CROSS_COMPILE="$cross")
	if [[ $compiler == clang ]]; then
		KBUILD+=(LLVM=1 CC='ccache clang')
	else
		KBUILD+=(CC="ccache ${cross}gcc")
	fi
	shift 3

	mkdir -p "$dir"
	for option; do
		echo "CONFIG_$option"
	done | awk -F = '!seen[$1]++' - "$TOP/configs/small.config" >"$dir/wanted.new"
	git -C "$SRC" ls-files --stage '*Kconfig*' | sha256sum | sed 's/^/# /' >>"$dir/wanted.new"
	! cmp -s "$dir/wanted.new" "$dir/wanted" || return 0

	"${KBUILD[@]}" KCONFIG_ALLCONFIG=wanted.new allnoconfig
	for option; do
		[[ $(sed -n "s/^CONFIG_${option%=*}=//p" "$dir/.config" | grep . || echo n) == "${option#*=}" ]] ||
			die "$name does not accept $option"
	done
	mv "$dir/wanted.new" "$dir/wanted"
}
