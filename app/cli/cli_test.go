package cli

import (
	"strings"
	"testing"
)

// call runs the command line in this process.
func call(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = Run(t.Context(), args, &out, &errs)
	return status, out.String(), errs.String()
}

func TestWrongCallExitsWith2(t *testing.T) {
	status, stdout, stderr := call(t, "--no-such-flag")
	if status != 2 || stdout != "" || !strings.Contains(stderr, "--help") {
		t.Errorf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
}
