# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Reads one program's TAP, repeats it as comments, and gives the verdict on that program.
#
# Variables: its "number", "name" and exit "status", and the file "tally", which gets a line with
# the counts of passed and failed cases. A program that ends badly is one more failed case.

{ print "# " $0 }

/^1\.\.[0-9]+/ { planned = substr($1, 4) + 0 }

/^(not )?ok( |$)/ {
	if ($1 == "not" || toupper($0) ~ /# *(SKIP|TODO|XFAIL|XPASS)/)
		failed++
	else
		passed++
}

END {
	if (status == 124 || status == 137)
		fault = "timed out or killed"
	else if (passed + failed == 0)
		fault = "no case ran, exit=" status
	else if (passed + failed != planned)
		fault = "ran " (passed + failed) " cases of " (planned + 0) " planned, exit=" status
	else if (status != 0 && !failed)
		fault = "exit=" status

	if (fault != "")
		failed++
	else if (failed)
		fault = failed " of " planned " cases failed or were skipped"
	print (failed ? "not ok " : "ok ") number " " name (failed ? " # " fault : "")
	print passed + 0, failed + 0 >>tally
}
