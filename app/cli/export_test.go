package cli

import (
	"strings"
	"testing"
)

func TestWhereSelectsRows(t *testing.T) {
	export := func(conditions string) (int, string, string) {
		args := []string{"export", "../../data/testdata/version1/plain", "--format", "jsonl"}
		for condition := range strings.SplitSeq(conditions, ";") {
			args = append(args, "--where", condition)
		}
		return call(t, args...)
	}
	for conditions, want := range map[string]int{"step=1": 3, "step == 1.0": 3, "step<1.5;type!=B": 4, "type>=B": 3, "payoff=": 3, "payoff!=": 6} {
		if _, out, stderr := export(conditions); strings.Count(out, "\n") != want {
			t.Errorf("%s gives %s%s, want %d rows", conditions, out, stderr, want)
		}
	}
	for conditions, want := range map[string]string{"step": "not a condition", "step=late": "cannot be compared", "type=a": `did you mean "A"`, "stpe=1": `"step"`} {
		if status, _, stderr := export(conditions); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s gives %q, want %q", conditions, stderr, want)
		}
	}
}
