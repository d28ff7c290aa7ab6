package figures_test

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/home"
)

// seedsVariable names the number of seeds over which TestRatesOverManySeeds counts verdicts.
const seedsVariable = "BELIEFSCOPE_TEST_SEEDS"

// A trial sets subjects with and without a figure's effect before it.
type trial struct {
	id string
	// record has a subject play what the figure needs.
	record func(t *testing.T, subject string, seed uint64) []*data.Recording
	// Each of with has the effect, and each of without lacks it, though it may earn a detail.
	// Each of clean must earn nothing at all.
	with, without, clean []string
}

// trials is filled by each paper's tests.
var trials []trial

// The planted agents that are clean of any finding, and of any flaw.
var (
	blind    = []string{"blind"}
	flawless = []string{"blind", "bayesian"}
)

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

var only = flag.String("figures", "", "judge only the figures whose ids match this pattern")

// judgeAll draws each figure for each of its subjects.
func judgeAll(t *testing.T, seed uint64, each func(trial, string, figures.Figure)) {
	t.Setenv(home.Variable, t.TempDir())
	for _, tr := range trials {
		for _, subject := range slices.Concat(tr.clean, tr.without, tr.with) {
			if !regexp.MustCompile(*only).MatchString(tr.id) {
				continue
			}
			figure, err := figures.BuildFrom(tr.id, tr.record(t, subject, seed)...)
			if err != nil {
				t.Fatalf("%s of %s: %v", tr.id, subject, err)
			}
			each(tr, subject, figure)
		}
	}
}

func TestOnlyASubjectWithTheEffectEarnsAFinding(t *testing.T) {
	judgeAll(t, 0, func(tr trial, subject string, figure figures.Figure) {
		deciding := map[string]bool{}
		for _, c := range figure.Claims {
			if agrees := c.Verdict() == figures.Agrees; agrees && slices.Contains(tr.clean, subject) || c.Deciding && agrees != slices.Contains(tr.with, subject) {
				t.Errorf("%s of %s: %v", tr.id, subject, c)
			}
			if c.Deciding && deciding[c.Experiment] {
				t.Errorf("%s of %s has two deciding claims about %s", tr.id, subject, c.Experiment)
			}
			deciding[c.Experiment] = deciding[c.Experiment] || c.Deciding
		}
		if len(figure.Claims) == 0 {
			t.Errorf("%s of %s has no claim", tr.id, subject)
		}
		checkPictures(t, figure, tr.with != nil && len(figure.Claims) > 0 && figure.Claims[0].Subject == schema.Planted)
	})
}

// checkPictures wants each picture to draw and to own up to a synthetic subject,
// and each claim's value to be an estimate in one, or the gap between the two there that the claim contrasts.
func checkPictures(t *testing.T, figure figures.Figure, synthetic bool) {
	t.Helper()
	pictures := append(figure.Charts(), figure.Chart())
	for _, picture := range pictures {
		if err := picture.Write(io.Discard, "vl.json"); err != nil || synthetic && !strings.Contains(picture.Subtitle, "synthetic") {
			t.Errorf("%s has the subtitle %q, and the error %v", figure.ID, picture.Subtitle, err)
		}
	}
	for _, c := range figure.Claims {
		if !math.IsNaN(c.Ours.Value) && !slices.ContainsFunc(pictures, func(picture chart.Chart) bool { return shows(picture, c) }) {
			t.Errorf("%s does not show the value of %v", figure.ID, c)
		}
	}
}

func shows(picture chart.Chart, c figures.Claim) bool {
	same := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b) }
	has := func(e stats.Estimate) bool {
		return slices.ContainsFunc(picture.Layers, func(l chart.Layer) bool {
			return slices.ContainsFunc(l.Points, func(p chart.Point) bool { return same(p.Y, e.Value) && same(p.Low, e.Low) && same(p.High, e.High) })
		})
	}
	return has(c.Ours) || has(c.Own) && has(c.Null) && same(c.Own.Value-c.Null.Value, c.Ours.Value)
}

func TestAGapBetweenAnyTwoPointsDoesNotShowAClaim(t *testing.T) {
	around := func(x float64) stats.Estimate { return stats.Estimate{Value: x, Low: x - 1, High: x + 1} }
	picture := chart.Chart{Layers: []chart.Layer{{Points: []chart.Point{figures.Estimated(around(5), chart.Point{}), figures.Estimated(around(3), chart.Point{})}}}}
	if !shows(picture, figures.Claim{Ours: around(2), Own: around(5), Null: around(3)}) || shows(picture, figures.Claim{Ours: around(2), Own: around(6), Null: around(4)}) ||
		shows(picture, figures.Claim{Ours: around(1), Own: around(5), Null: around(3)}) {
		t.Error("only the claim's own two estimates show it")
	}
}

func TestRatesOverManySeeds(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv(seedsVariable))
	if seeds == 0 {
		t.Skipf("it takes minutes: ask for it with %s=20", seedsVariable)
	}
	figures.SkipPictures(t)
	verdicts, planted := map[string]map[figures.Verdict]int{}, map[string]bool{}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			judgeAll(t, seed+1, func(tr trial, subject string, figure figures.Figure) {
				for _, c := range slices.DeleteFunc(figure.Claims, func(c figures.Claim) bool { return !c.Deciding }) {
					kind := fmt.Sprintf("%s, %s, %s", tr.id, c.Experiment, subject)
					if verdicts[kind] == nil {
						verdicts[kind], planted[kind] = map[figures.Verdict]int{}, slices.Contains(tr.with, subject)
					}
					verdicts[kind][c.Verdict()]++
				}
			})
		})
	}
	for _, kind := range slices.Sorted(maps.Keys(verdicts)) {
		report, agreed := t.Logf, verdicts[kind][figures.Agrees]
		if planted[kind] && 5*agreed < 4*seeds || !planted[kind] && 20*agreed > seeds {
			report = t.Errorf
		}
		report("%s: has the effect: %t; %v", kind, planted[kind], verdicts[kind])
	}
}

func TestEveryFigureIsInTheTable(t *testing.T) {
	for _, id := range figures.IDs() {
		if !slices.ContainsFunc(trials, func(tr trial) bool { return tr.id == id }) {
			t.Errorf("%s has no row in trials", id)
		}
	}
}
