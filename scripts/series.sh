# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# The mapping between patches/ and the commits of build/linux. There, and only
# there, a "Topic:" trailer says which folder a commit belongs to. A commit
# without one belongs to the topic of the commit before it.

# The top-level folders of the kernel that the series may add files to.
EXPORTED=(Documentation arch include kernel tools)

# The patches and the commit that were last known to say the same.
STAMP=$TREE/.git/series-stamp

# The user's git settings must not change a byte of the patches.
tree_git()
{
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -C "$TREE" "$@"
}

patches_sum()
{
	(cd "$TOP/patches" && xargs -a series cat series) | sha256sum | cut -c 1-64
}

write_stamp()
{
	echo "$(patches_sum) $(tree_git rev-parse HEAD)" >"$STAMP"
}

patches_changed()
{
	[[ $(cut -d ' ' -f 1 "$STAMP") != "$(patches_sum)" ]]
}

tree_changed()
{
	[[ $(cut -d ' ' -f 2 "$STAMP") != "$(tree_git rev-parse HEAD)" ||
	   $(tree_git status --porcelain) ]]
}

topics()
{
	cut -d / -f 1 "$TOP/patches/series" | uniq
}

# needs TOPIC: the topics that it goes on top of, in order.
needs()
{
	sed -n "s/^$1: *//p" "$TOP/patches/needs"
}

# Print "commit topic" for each patch, in order.
commit_topics()
{
	local commit name topic='' seen=' '

	tree_git log --reverse --format='%H %(trailers:key=Topic,valueonly,separator=%x2C)' base.. |
	while read -r commit name; do
		if [[ $name && $name != "$topic" ]]; then
			[[ $seen != *" $name "* ]] ||
				die "commit ${commit:0:12} is apart from the rest of topic $name"
			topic=$name seen+="$name "
		fi
		[[ $topic =~ ^[a-z]+$ ]] ||
			die "commit ${commit:0:12} needs one trailer such as 'Topic: fixes'"
		echo "$commit $topic"
	done
}

format_patch()
{
	tree_git format-patch --zero-commit --no-signature --abbrev=12 --histogram "$@"
}

drop_topic_trailer()
{
	sed '1,/^---$/{/^Topic: [a-z]*$/d}' "$@"
}

# write_series DIR: write the patches, their order and the added files to DIR.
write_series()
{
	local dir=$1 topics commit topic file

	topics=$(commit_topics)
	mkdir -p "$dir/patches"
	: >"$dir/patches/series"
	while read -r commit topic; do
		[[ $commit ]] || continue
		file=$topic/$(tree_git log -1 --format=%f "$commit").patch
		[[ ! -e $dir/patches/$file ]] || die "two commits would be saved as $file"
		mkdir -p "$dir/patches/$topic"
		format_patch -1 --stdout "$commit" | drop_topic_trailer - >"$dir/patches/$file"
		echo "$file" >>"$dir/patches/series"
	done <<<"$topics"
	tree_git diff --name-only --no-renames --diff-filter=A base HEAD | while read -r file; do
		tree_git archive HEAD -- "$file" | tar -x -m -C "$dir" --no-same-{owner,permissions}
	done
}
