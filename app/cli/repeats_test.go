package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestNoFlagDropsAValue(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, build := range commands {
		cmd := build()
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			_, isList := f.Value.(pflag.SliceValue)
			err := checkRepeats(cmd, []string{cmd.Name(), "--" + f.Name + "=1", "--" + f.Name + "=0"})
			if (err == nil) != isList {
				t.Errorf("%s with --%s twice: %v", cmd.Name(), f.Name, err)
			}
		})
	}
	if status, _, stderr := call(t, strings.Fields(recordSmall+"--seed 1 --seed=2 --out a")...); status != 2 || !strings.Contains(stderr, "--seed is given twice") {
		t.Errorf("two seeds gave %d, %s", status, stderr)
	}
	writeUsers(t, "a.csv", "run,game\n0,0\n0,1\n")
	writeUsers(t, "b.csv", "run,game\n1,0\n1,0\n")
	if got := mustCall(t, strings.Fields("import --table a.csv --table b.csv --episode run --episode game --out b")...); !strings.Contains(got, "3 episodes, 4 rows") {
		t.Error(got)
	}
}
