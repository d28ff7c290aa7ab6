package figures_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/data"
)

var seeds = flag.Int("seeds", 0, "count, over this many seeds, how often a null subject earns a deciding claim")

// A finding is one figure's row in the table of subjects with and without its effect.
type finding struct {
	id string
	// record has a subject play what the figure needs. It gets "blind" and
	// "bayesian" as well as the subjects named below.
	record func(t *testing.T, subject string, seed uint64) []*data.Recording
	// flaw says that the finding is a fault, which the perfect Bayesian lacks.
	flaw bool
	// with has the effect planted; it is empty if the figure involves no subject.
	// Each of without lacks it, though it may earn a detail.
	with    string
	without []string
}

// findings is filled by each paper's tests.
var findings []finding

// nulls lists the subjects that must earn nothing at all.
func (f finding) nulls() []string {
	if f.flaw {
		return []string{"blind", "bayesian"}
	}
	return []string{"blind"}
}

// recorded holds what a test has recorded, as several figures read one recording.
var recorded = map[string][]*data.Recording{}

// once gives the recordings that record made for this test and key.
func once(t *testing.T, record func() []*data.Recording, key ...any) []*data.Recording {
	name := fmt.Sprintln(t.Name(), key)
	if recorded[name] == nil {
		recorded[name] = record()
		t.Cleanup(func() { delete(recorded, name) })
	}
	return recorded[name]
}

func (f finding) draw(t *testing.T, subject string, seed uint64) figures.Figure {
	t.Helper()
	figure, err := figures.BuildFrom(f.id, f.record(t, subject, seed)...)
	if err != nil {
		t.Fatalf("%s of %s: %v", f.id, subject, err)
	}
	return figure
}

var only = flag.String("figures", "", "judge only the figures whose ids start with this")

func chosen() []finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !strings.HasPrefix(f.id, *only) })
}

func TestOnlyASubjectWithTheEffectEarnsAFinding(t *testing.T) {
	for _, f := range chosen() {
		for _, subject := range slices.DeleteFunc(slices.Concat(f.nulls(), f.without, []string{f.with}), func(s string) bool { return s == "" }) {
			figure := f.draw(t, subject, 0)
			deciding := map[string]int{}
			for _, c := range figure.Claims {
				agrees := c.Verdict() == figures.Agrees
				if c.Deciding {
					deciding[c.Experiment]++
				}
				if agrees && slices.Contains(f.nulls(), subject) || c.Deciding && agrees != (subject == f.with) {
					t.Errorf("%s: %v", f.id, c)
				}
			}
			if len(deciding) == 0 && f.with != "" {
				t.Errorf("%s of %s has no deciding claim:\n%s", f.id, subject, figure.Verdict())
			}
			for experiment, n := range deciding {
				if n > 1 {
					t.Errorf("%s of %s has %d deciding claims about %s", f.id, subject, n, experiment)
				}
			}
			checkPictures(t, figure, f.with != "")
		}
	}
}

// checkPictures wants each picture to draw and to own up to a synthetic subject,
// and each claim's value to be a point of one, or the gap between two of its points.
func checkPictures(t *testing.T, figure figures.Figure, synthetic bool) {
	t.Helper()
	pictures := append(figure.Charts(), figure.Chart())
	for _, picture := range pictures {
		if err := picture.Write(io.Discard, "vl.json"); err != nil || synthetic && !strings.Contains(picture.Subtitle, "synthetic") {
			t.Errorf("%s has the subtitle %q, and the error %v", figure.ID, picture.Subtitle, err)
		}
	}
	for _, c := range figure.Claims {
		if !math.IsNaN(c.Ours.Value) && !slices.ContainsFunc(pictures, func(picture chart.Chart) bool { return shows(picture, c.Ours.Value) }) {
			t.Errorf("%s does not show the value of %v", figure.ID, c)
		}
	}
}

func shows(picture chart.Chart, value float64) bool {
	heights := []float64{0}
	for _, layer := range picture.Layers {
		for _, p := range layer.Points {
			heights = append(heights, p.Y, p.Value)
		}
	}
	return slices.ContainsFunc(heights, func(a float64) bool {
		return slices.ContainsFunc(heights, func(b float64) bool { return math.Abs(a-b-value) < 1e-9 })
	})
}

func TestNullsSeldomEarnAFinding(t *testing.T) {
	if *seeds == 0 {
		t.Skip("it takes minutes: ask for it with -seeds 20")
	}
	earned, made := map[string]int{}, map[string]int{}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			for _, f := range chosen() {
				for _, null := range f.nulls() {
					for _, c := range f.draw(t, null, seed+1).Claims {
						if c.Deciding {
							made[null]++
						}
						if c.Deciding && c.Verdict() == figures.Agrees {
							earned[null]++
							t.Logf("%s: %v", f.id, c)
						}
					}
				}
			}
		})
	}
	for null, n := range made {
		t.Logf("%s earns %d of %d deciding claims", null, earned[null], n)
		if 20*earned[null] > n {
			t.Errorf("%s earns over 5%% of its deciding claims", null)
		}
	}
}

func TestEveryFigureIsInTheTable(t *testing.T) {
	for _, id := range figures.IDs() {
		if !slices.ContainsFunc(findings, func(f finding) bool { return f.id == id }) {
			t.Errorf("%s has no row in findings", id)
		}
	}
}
