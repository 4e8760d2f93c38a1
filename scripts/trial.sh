# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Try patches on the current directory without changing it, in the index of a
# temporary repository. Patches are named as in patches/series.

# trial_init PATCH...: take in the files that these change, as the tree $TRIAL_BASE.
trial_init()
{
	GIT_DIR=$(mktemp -d)
	trap 'rm -rf "$GIT_DIR"' EXIT
	export GIT_DIR GIT_WORK_TREE=$PWD GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
	git init -q
	touched_files "$@" | git update-index --add --remove --stdin
	TRIAL_BASE=$(git write-tree)
}

trial_apply()
{
	git apply --cached "$TOP/patches/$1"
}
