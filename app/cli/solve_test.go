package cli

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

const chickenFile = "../../games/matrix/testdata/chicken.nfg"

func TestSolveFile(t *testing.T) {
	status, stdout, stderr := call(t, "solve", chickenFile, "--json")
	if want := `{"equilibria":[[[1,0],[0,1]],[[0.9,0.1],[0.9,0.1]],[[0,1],[1,0]]],`; status != 0 || stderr != "" || !strings.HasPrefix(stdout, want) {
		t.Errorf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
	if _, stdout, _ := call(t, "solve", chickenFile); !strings.Contains(stdout, "Swerve: 0.9, Dare: 0.1") {
		t.Errorf("the table is %q", stdout)
	}
	if status, _, stderr := call(t, "solve", "../../games/matrix/testdata/degenerate.nfg"); status != 0 || !strings.Contains(stderr, "degenerate") {
		t.Errorf("a degenerate game: status %d, stderr %q", status, stderr)
	}
}

func TestSolveKuhn(t *testing.T) {
	status, stdout, stderr := call(t, "solve", "kuhn", "--json", "--strategy")
	var got kuhnResult
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || status != 0 || stderr != "" {
		t.Fatalf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
	if got.InfoSets != 12 || len(got.Strategy) != 12 || got.NashConv >= 1e-4 ||
		math.Abs(got.Values[0]+1.0/18) > 1e-4 || math.Abs(got.UniformNashConv-11.0/12) > 1e-12 {
		t.Errorf("got %+v", got)
	}
	if status, _, stderr := call(t, "solve", "kuhn", "--iterations", "3"); status != 0 || !strings.Contains(stderr, "after 3 iterations") {
		t.Errorf("a run cut short: status %d, stderr %q", status, stderr)
	}
}

func TestSolveRefusals(t *testing.T) {
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"kuhn --players 5", "2 to 4", 2},
		{"kuhn --players 0", "above 0", 2},
		{"kuhn --players 4 --rounds 3 --bets 1,2,3 --deck 13", "too large to solve", 2},
		{chickenFile + " --players 3", "is for `solve kuhn`", 2},
		{"absent.nfg", "absent.nfg", 1},
		{"solve.go", "solve.go:1: found", 1},
	} {
		status, stdout, stderr := call(t, append([]string{"solve"}, strings.Fields(c.args)...)...)
		if status != c.status || stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("solve %s: status %d, stdout %q, stderr %q", c.args, status, stdout, stderr)
		}
	}
}
