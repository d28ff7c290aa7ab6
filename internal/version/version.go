// Package version says which Beliefscope this is.
package version

import "runtime/debug"

// Number is the release's number. CITATION.cff has it too.
const Number = "0.2.0"

// String gives the name, number and commit. Go notes the commit only in a program that is
// built or installed from a checkout: not under go run, in a cell, or in another module.
func String() string {
	commit, changed := "unknown", ""
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path == "beliefscope" {
		for _, s := range build.Settings {
			switch {
			case s.Key == "vcs.revision":
				commit = s.Value[:min(12, len(s.Value))]
			case s.Key == "vcs.modified" && s.Value == "true":
				changed = ", modified"
			}
		}
	}
	return "Beliefscope " + Number + " (commit " + commit + changed + ")"
}
