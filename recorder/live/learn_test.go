package live_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"beliefscope/games/matrix"
	"beliefscope/recorder/live"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

func gamePairs(n int) []live.Pair {
	return must(live.Pairs(matrix.Repeated{MinRounds: 6, MaxRounds: 6}, n, 3))
}

func acts(r live.Result, edit string) float64 {
	return r.Frame().Col("acts").Float()[slices.Index(r.Frame().Col("edit").Records(), edit)]
}

func TestALearnedDirectionTurnsTheActionWhereAProbesDoesNot(t *testing.T) {
	wired, pairs, start := player(t, "trained:wired", native.Options{}), gamePairs(400), time.Now()
	l := must(wired.Learn(pairs))
	t.Log(time.Since(start), l.Summary(), l.Frame())
	if drawn(t, l.Result); !l.Found || acts(l.Result, "learned") < 0.9 || acts(l.Result, "random") > 0.2 || math.Abs(acts(l.Result, "shuffled targets")-0.5) > 0.15 {
		t.Error(l.Summary(), l.Frame())
	}
	held := pairs[200:]
	if got := acts(drawn(t, must(wired.Exchange(held, l.Subspace))), "exchanged"); got != acts(l.Result, "learned") {
		t.Errorf("exchanging it again turns %.2f", got)
	}
	if erased := must(wired.Erase(held, l.Subspace)); acts(erased, "untouched") > 0.1 || math.Abs(acts(erased, "erased")-0.5) > 0.2 {
		t.Error("erasing it should leave a coin:", erased.Frame())
	}
	if _, err := wired.Exchange(held, live.Subspace{Layer: 1, Directions: [][]float32{{1}}}); err == nil || !strings.Contains(err.Error(), "numbers each") {
		t.Errorf("a direction of the wrong length gave %v", err)
	}
}

func TestNothingIsLearnedWhereTheActionIgnoresTheBelief(t *testing.T) {
	for name, options := range map[string]native.Options{"trained:knows": {}, "trained:wired": {RandomSeed: new(uint64(1))}} {
		if l := must(player(t, name, options).Learn(gamePairs(120))); l.Found || !strings.HasPrefix(l.Summary(), "Nothing was found") {
			t.Errorf("%s: %s", name, l.Summary())
		}
	}
}

func TestAttributionEstimatesTheSweepAndChecksItsLargestPlaces(t *testing.T) {
	wired, pairs := player(t, "trained:wired", native.Options{}), gamePairs(12)
	for _, site := range []model.Site{model.Residual, model.Heads} {
		real, estimated := must(wired.Patch(pairs, live.Site(site))).Frame(), drawn(t, must(wired.Attribute(pairs, live.Site(site)))).Frame()
		shifts, got := real.Col("shift").Float(), estimated.Col("shift").Float()
		checked, found := must(estimated.Col("checked").Bool()), must(estimated.Col("found").Bool())
		for i := range shifts {
			if checked[i] && got[i] != shifts[i] || found[i] && !checked[i] {
				t.Errorf("%s, place %d: a shift of %g, where the patch gives %g", site, i, got[i], shifts[i])
			}
		}
		r := stat.Correlation(shifts, estimated.Col("estimate").Float(), nil)
		if t.Log(site, r); !(r > 0.6) || !slices.Contains(found, true) {
			t.Errorf("%s: the estimates correlate with the patches at %.2f, and found %v", site, r, found)
		}
	}
}
