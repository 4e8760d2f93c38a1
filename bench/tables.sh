# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# From saved results to Markdown. A figure that was not measured is "-".

RESULTS=$BUILD/bench/results

# read_results BENCH MACHINE: R[KERNEL.KEY] is in $UNIT, and R[wall.KERNEL.KEY] in
# nanoseconds. ROWS has the name of each shape, and TITLE[name] its title.
read_results()
{
	local kernel clock file key value main=icount

	declare -gA R=() TITLE=()
	ROWS=() UNIT=instructions
	[[ $2 != native ]] || main=wall UNIT=nanoseconds
	for file in "$RESULTS/$1.$2".{patched,stock}.{icount,wall}; do
		[[ -e $file ]] || continue
		IFS=. read -r _ _ kernel clock <<<"${file##*/}"
		while read -r key value; do
			if [[ $key == row ]]; then
				key=${value%% *}
				[[ ${TITLE[$key]:-} ]] || ROWS+=("$key")
				TITLE[$key]=${value#* }
			fi
			[[ $clock != "$main" ]] || R[$kernel.$key]=$value
			[[ $clock != wall ]] || R[wall.$kernel.$key]=$value
		done <"$file"
	done
	EVENT=${R[patched.event]:-${R[stock.event]:-}}
	[[ $EVENT ]] || die "$RESULTS has no results of $1 on $2"
}

# calc FORMAT EXPRESSION KEY...: the values of the keys are a, b, c and d.
calc()
{
	local key values=()

	for key in "${@:3}"; do
		[[ ${R[$key]:-} ]] || { echo -; return; }
		values+=("${R[$key]}")
	done
	awk "{ a = \$1; b = \$2; c = \$3; d = \$4; printf \"$1\\n\", ($2) }" <<<"${values[*]}"
}

# value KEY [DIVISOR]
value()
{
	calc %.0f "a / ${2:-1}" "$1"
}

# added KERNEL.SHAPE WAY: to the bare workload.
added()
{
	calc %.0f 'a - b' "$1".{"$2",bare}.time
}

# added_ratio SHAPE WAY: what scoped events add, over what that way adds on stock.
added_ratio()
{
	calc %.2f '(a - b) / (c - d)' "patched.$1".{perf,bare}.time "stock.$1".{"$2",bare}.time
}

# slowdown KERNEL.SHAPE WAY: by the wall clock, against the bare workload just before.
slowdown()
{
	calc %.2f 'a / b' "wall.$1".{"$2",bare}.time
}

# noise: the two scoped ways do the same work, so what their times differ by is error.
noise()
{
	local shape

	for shape in "${ROWS[@]}"; do
		calc %.0f '100 * (a > b ? a / b : b / a) - 100' "wall.patched.$shape".{syscall,perf}.time
	done | sort -n | awk '$1 != "-" { v[n++] = $1 } END {
		if (n)
			printf "Times of the same work differ by %d%% in the median, and %d%% at most.\n",
			       v[int(n / 2)], v[n - 1]
	}'
}

# title SHAPE: with what is special about its figures.
title()
{
	local note=${R[patched.$1.note]:-${R[stock.$1.note]:-}}

	[[ -z ${R[patched.$1.perf.multiplexed]:-} ]] || note=multiplexed
	[[ ${R[stock.$1.bpf.counted]:-} != 0 ]] || note='too deep for BPF'
	echo "${TITLE[$1]}${note:+ ($note)}"
}

# both KEY [DIVISOR]: stock / patched, in one cell.
both()
{
	echo "$(value "stock.$1" "${2:-1}") / $(value "patched.$1" "${2:-1}")"
}

row()
{
	printf '| %s ' "$@"
	echo '|'
}

# table TITLE COLUMN...
table()
{
	local rules=("${@:3}")

	printf '### %s\n\n' "$1"
	row "${@:2}"
	row --- "${rules[@]/*/--:}"
}
