package cli

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"beliefscope/data"
)

func mustCall(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := call(t, args...)
	if status != 0 {
		t.Fatalf("%v: status %d: %s", args, status, stderr)
	}
	return stdout
}

func TestShardsMergeToAPlainRun(t *testing.T) {
	for _, experiment := range []string{"kuhn", "matrix-steering"} {
		dir := t.TempDir()
		record := []string{"record", experiment, "--model", "planted:gapped", "--episodes", "20", "--seed", "7", "--out"}
		mustCall(t, slices.Concat(record, []string{filepath.Join(dir, "plain")})...)
		merge := []string{"merge", "--out", filepath.Join(dir, "merged")}
		for shard := range 3 {
			out := filepath.Join(dir, fmt.Sprint("shard-", shard))
			mustCall(t, slices.Concat(record, []string{out, "--shard", fmt.Sprint(shard, "/3")})...)
			merge = append(merge, out)
		}
		mustCall(t, merge...)
		if mustCall(t, "export", filepath.Join(dir, "merged")) != mustCall(t, "export", filepath.Join(dir, "plain")) {
			t.Errorf("%s: the merged shards differ from a plain run", experiment)
		}
	}
}

// TestRecordInAChild is the process that TestAKilledRunResumes kills.
func TestRecordInAChild(t *testing.T) {
	args := os.Getenv("RECORD_ARGS")
	if args == "" {
		t.Skip("only runs as a child of TestAKilledRunResumes")
	}
	mustCall(t, strings.Split(args, "\n")...)
}

func TestAKilledRunResumes(t *testing.T) {
	dir := t.TempDir()
	record := []string{"record", "matrix-type", "--model", "planted:gapped", "--episodes", "1000", "--out"}
	start := time.Now()
	mustCall(t, slices.Concat(record, []string{filepath.Join(dir, "plain")})...)
	whole := time.Since(start)

	record = append(record, filepath.Join(dir, "killed"))
	rng := rand.New(rand.NewPCG(1, 2))
	for range 6 {
		child := exec.Command(os.Args[0], "-test.run=^TestRecordInAChild$")
		child.Env = append(os.Environ(), "RECORD_ARGS="+strings.Join(record, "\n"))
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(rng.Float64() * float64(whole) / 2))
		_ = child.Process.Kill() // it may have finished
		_ = child.Wait()
	}
	mustCall(t, record...)
	mustCall(t, "check", filepath.Join(dir, "killed"))
	if mustCall(t, "export", filepath.Join(dir, "killed")) != mustCall(t, "export", filepath.Join(dir, "plain")) {
		t.Error("the resumed run differs from a plain one")
	}
}

func TestRecordRefusals(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	record := func(args ...string) []string {
		if !slices.Contains(args, "--episodes") {
			args = append(args, "--episodes", "2")
		}
		return append([]string{"record", "--model", "planted:blind", "--out", out}, args...)
	}
	mustCall(t, record("matrix-type")...)
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{record("matrix-type", "--seed", "1"), 1, "seed"},
		{record("matrix-type", "--set", "max_rounds=3"), 1, out},
		{record("matrix-type", "--set", "max_rounds=3", "--set", "max_rounds=4"), 2, "max_rounds is given twice"},
		{record("matrix-typo"), 2, "matrix-type"},
		{record("matrix-type", "--set", "rounds=3"), 2, "max_rounds"},
		{record("matrix-type", "--set", "max_rounds=many"), 2, "default, 30"},
		{record("matrix-type", "--set", "model_opponents=true"), 2, "fixed mixed strategy"},
		{record("matrix-type", "--shard", "3/3"), 2, "0 to N-1"},
		{record("matrix-type", "--episodes", "0"), 2, "at least 1"},
		{record("matrix-type", "--episodes", "10000000000"), 2, "the limit on episodes"},
		{record("matrix-type", "--batch", "10000000"), 2, "the limit on batch"},
		{record("matrix-type", "--shard", "1/9223372036854775807"), 2, "the limit on shards"},
		{record("matrix-steering", "--set", "train=1000000000"), 2, "train is 1000000000, and the limit"},
		{record("kuhn-all", "--set", "max_rounds=3"), 2, "none of them"},
		{record("kuhn", "--set", "players=9"), 1, "9"},
	} {
		if status, _, stderr := call(t, c.args...); status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("%v: status %d and %q, want %d and a mention of %q", c.args[5:], status, stderr, c.status, c.want)
		}
	}
}

func TestAGameIsRecordedWholeButForWhatItCannotDo(t *testing.T) {
	out := t.TempDir()
	// With one round, poker has no two histories to steer between.
	status, stdout, stderr := call(t, "record", "kuhn-all", "--model", "planted:gapped", "--episodes", "2", "--out", out,
		"--set", "rounds=1", "--set", "skip_stated=true")
	if want := filepath.Join(out, "kuhn") + "\n" + filepath.Join(out, "kuhn-hops") + "\n"; status != 0 || stdout != want {
		t.Fatalf("status %d, %q and %q", status, stdout, stderr)
	}
	if !strings.Contains(stderr, "Skipped kuhn-steering, kuhn-repair: ") {
		t.Errorf("the part left out is not named: %q", stderr)
	}
	hops, err := data.Open(filepath.Join(out, "kuhn-hops"))
	if err != nil || !strings.Contains(hops.Manifest.Command, "--set rounds=1 --out") {
		t.Errorf("got %v and %v", hops, err)
	}
}

func TestAServerIsScreenedAndRecordsThePartsThatNeedNoStates(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices": [{"message": {"content": "play"}}]}`)
	}))
	defer server.Close()
	flags := []string{"--backend", "openai", "--base-url", server.URL, "--model", "toy", "--samples", "1", "--episodes", "2"}
	for paper, want := range map[string][2]string{
		"matrix-all":        {"matrix-hops", "Skipped matrix-steering, matrix-repair, matrix-sequence"},
		"knowing-and-doing": {"hanabi-reversal", "Skipped hanabi-transfer, hanabi-readouts, hanabi-lora: "},
	} {
		out := t.TempDir()
		status, stdout, stderr := call(t, append([]string{"record", paper, "--out", out}, flags...)...)
		if status != 0 || !strings.Contains(stdout, filepath.Join(out, want[0])) || !strings.Contains(stderr, want[1]) {
			t.Errorf("%s: status %d, %q and %q", paper, status, stdout, stderr)
		}
	}
	status, stdout, stderr := call(t, append([]string{"screen", "--json"}, flags...)...)
	if status != 0 || strings.Contains(stdout, "true") || !strings.Contains(stderr, "no answer in 20 of 32") {
		t.Errorf("screen: status %d, %q and %q", status, stdout, stderr)
	}
}

func TestDryRunWritesNothing(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	stdout := mustCall(t, "record", "matrix-steering", "--model", "planted:gapped", "--out", out, "--dry-run")
	for _, want := range []string{"Question:", "200 episodes", "prompt tokens", "MB on disk", "max_rounds = 10"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %q in:\n%s", want, stdout)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a dry run made the folder")
	}
}
