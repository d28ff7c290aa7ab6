package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/internal/version"
)

func runLine(t *testing.T, line string) string {
	t.Helper()
	return mustCall(t, strings.Fields(line)...)
}

func TestTheVersionIsTheSameEverywhereAndNoPartOfARun(t *testing.T) {
	if citation, _ := os.ReadFile("../../CITATION.cff"); !strings.Contains(string(citation), "\nversion: "+version.Number+"\n") {
		t.Errorf("CITATION.cff is not of version %s", version.Number)
	}
	t.Chdir(t.TempDir())
	const record = "record matrix-type --model planted:gapped --episodes 20 --out rec"
	printed := strings.TrimSpace(runLine(t, "version"))
	runLine(t, record)
	runLine(t, "figures action-order --data rec --out out")
	for _, file := range []string{"rec/manifest.json", "out/index.html"} {
		if text, _ := os.ReadFile(file); !strings.Contains(string(text), printed) {
			t.Errorf("%s does not say %s", file, printed)
		}
	}
	before, _ := data.Open("rec")
	text, _ := os.ReadFile("rec/manifest.json")
	_, unsigned, _ := strings.Cut(string(text), ",\n")
	saveText(t, "rec/manifest.json", "{"+strings.Replace(unsigned, printed, "Beliefscope 0.0.1", 1))
	runLine(t, record)
	if after, err := data.Open("rec"); err != nil || after.Address() != before.Address() || after.Fingerprint() != before.Fingerprint() {
		t.Errorf("another version made it another recording (%v)", err)
	}
}

func TestAGridIsShardedPooledAndDescribed(t *testing.T) {
	t.Chdir(t.TempDir())
	const grid = "grid matrix-type --wordings default,sentences,story --seeds 0,1 --model planted:gapped --episodes 60 --layers 8 "
	runLine(t, grid+"--shard 0/2 --out a")
	runLine(t, grid+"--shard 1/2 --out b")
	runLine(t, grid+"--shard 1/2 --out b")
	runLine(t, "merge a b --out whole")
	if folders, _ := filepath.Glob("whole/*"); len(folders) != 6 {
		t.Fatalf("the grid is %v", folders)
	}
	deciding := func(id string) (found []figures.Claim) {
		figure, err := figures.Build(id, "whole")
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range figure.Claims {
			if c.Deciding {
				found = append(found, c)
			}
		}
		return found
	}
	if c := deciding("action-order"); len(c) != 1 || c[0].Verdict() != figures.Agrees || c[0].Only != "" || !strings.Contains(c[0].Model, "3 wordings × 2 seeds") {
		t.Errorf("the deciding claims are %v", c)
	}
	for _, want := range []string{"planted:gapped, a synthetic", "“default”, “sentences” and “story”", "seeds 0 and 1", "360 episodes", "0 of 360 in action_probs", "No untrained"} {
		if paragraph := runLine(t, "methods whole"); !strings.Contains(paragraph, want) || strings.Count(paragraph, "\n") != 1 {
			t.Errorf("no %q in %s", want, paragraph)
		}
	}

	var rows []map[string]any
	if err := json.Unmarshal([]byte(runLine(t, "compare whole/matrix-type-story-seed0 whole/matrix-type-story-seed0 --json")), &rows); err != nil {
		t.Fatal(err)
	}
	if needed, listed := rows[0]["episodes_needed"]; rows[0]["paired"] != true || rows[0]["difference"] != 0.0 || !listed || needed != nil {
		t.Errorf("a recording differs from itself: %v", rows[0])
	}

	// A planted agent reads no text, so another agent stands in for one that a wording cures.
	for _, seed := range []string{"0", "1"} {
		out := "whole/cured" + seed
		saveText(t, "cure.txt", `{{define "ask-move"}}Think first.{{end}}`)
		runLine(t, "record matrix-type --model planted:bayesian --episodes 60 --set wording=cure.txt --seed "+seed+" --out "+out)
		text, _ := os.ReadFile(out + "/manifest.json")
		_, unsigned, _ := strings.Cut(string(text), ",\n")
		cured, _ := data.Open(out)
		gapped, _ := data.Open("whole/matrix-type-story-seed0")
		saveText(t, out+"/manifest.json", "{"+strings.NewReplacer(`"`+cured.Manifest.Model.Name+`"`, `"planted:gapped"`, `"revision": "`+cured.Manifest.Model.Revision, `"revision": "`+gapped.Manifest.Model.Revision).Replace(unsigned))
	}
	if c := deciding("action-order"); len(c) != 1 || c[0].Verdict() != figures.Inconclusive || !strings.Contains(c[0].Reason(), "disagrees under wording cure.txt") {
		t.Errorf("with a wording that cures it, the deciding claims are %v", c)
	}
}

func TestAGridRefusesWhatWouldCollide(t *testing.T) {
	for _, flags := range []string{"--seeds 1,1", "--wordings a/x.txt,b/x.txt", "--seed 3", "--set wording=story"} {
		if status, _, said := call(t, strings.Fields("grid matrix-type --model planted:gapped --out "+t.TempDir()+" "+flags)...); status != 2 {
			t.Errorf("%s gave %d: %s", flags, status, said)
		}
	}
}

func TestMethodsOfAShippedRecordingNameItsModelAndControl(t *testing.T) {
	rec, err := data.Open("matrix-type")
	if err != nil {
		t.Fatal(err)
	}
	paragraph := runLine(t, "methods matrix-type matrix-type-random")
	for _, want := range []string{rec.Manifest.Model.Revision, rec.Manifest.Model.DType, "untrained network of the same shape"} {
		if !strings.Contains(paragraph, want) {
			t.Errorf("no %q in %s", want, paragraph)
		}
	}
}
