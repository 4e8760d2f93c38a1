# SPDX-License-Identifier: GPL-2.0
#
# Turn the output of scripts/guest/test into lines of "pass|fail|skip NAME [REASON]",
# one for each case. A suite that reports no case counts as one.

function report(result, name, reason) {
	gsub(/ /, "_", name)
	print result, name (reason == "" ? "" : " (" reason ")")
	cases++
	failures += result == "fail"
}

$1 == "=====" && $2 == "begin" {
	suite = $3
	cases = failures = 0
	# KUnit indents its cases, and the kselftest runner prefixes them.
	prefix = suite ~ /\/kunit\// ? "^    " : suite ~ /\/k?selftest\// ? "^# " : "^$"
	next
}

$1 == "=====" && $2 == "end" {
	if ($3 == "fail" ? !failures : !cases)
		report($3, suite, $3 == "skip" ? last : "")
	suite = ""
	next
}

{ last = $0 }

suite && match($0, prefix "(not )?ok [0-9]+ ") {
	name = substr($0, RLENGTH + 1)
	result = $0 ~ prefix "not" ? "fail" : "pass"
	reason = ""
	if (match(name, / ?# SKIP ?/)) {
		result = "skip"
		reason = substr(name, RSTART + RLENGTH)
		name = RSTART > 1 ? substr(name, 1, RSTART - 1) : cases + 1
	}
	report(result, suite "/" name, reason)
}

END {
	if (suite)
		report("fail", suite, "did not finish")
}
