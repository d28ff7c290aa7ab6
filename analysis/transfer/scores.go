package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// The baselines of a gain.
const (
	// Untuned is the model as it came.
	Untuned = "untuned"
	// Control is tuned on shuffled labels: it learns the answer format alone.
	Control = "shuffled labels"
	// SameSize is the mean of the adapters of other games with as many actions
	// as the source, but for the target's own.
	SameSize = "other games of its size"
)

// A Score rates a model's action probabilities against the equilibrium's, of which
// there are as many. NaN leaves the instance out.
type Score func(probs, equilibrium []float64) float64

// Confidence is the performance, 1 minus the total variation, that the same
// probabilities would have on average if they fell on actions at random. It is all
// that an adapter earns by learning how sure to be.
func Confidence(probs, equilibrium []float64) float64 {
	distance := 0.0
	for _, p := range probs {
		for _, q := range equilibrium {
			distance += math.Abs(p-q) / float64(2*len(probs))
		}
	}
	return 1 - distance
}

// Choice is 1 if the model's likeliest action is one of the equilibrium's likeliest
// and else 0, minus the chance of that. Ties share the credit. Confidence cannot
// change it, and it is NaN where the equilibrium is an even mix.
func Choice(probs, equilibrium []float64) float64 {
	const rounding = 1e-6
	var best, chosen, both float64
	for action, q := range equilibrium {
		isBest, isChosen := q > floats.Max(equilibrium)-rounding, probs[action] == floats.Max(probs)
		if isBest {
			best++
		}
		if isChosen {
			chosen++
		}
		if isBest && isChosen {
			both++
		}
	}
	if actions := float64(len(probs)); best < actions {
		return both/chosen - best/actions
	}
	return math.NaN()
}

// Scores holds a recording's performance, or another score, by source, target, instance and seed.
type Scores struct {
	name string
	// of is by source and target, in the order of the instances.
	of map[[2]string][]played
	// tuned lists the families that have an adapter.
	tuned []Game
}

// played is one adapter's score in one game.
type played struct {
	instance, seed int
	value          float64
}

// Measure reads the performance in a recording of the "transfer" experiment.
func Measure(rec *data.Recording) (Scores, error) {
	performance, err := rec.Floats("performance")
	if err != nil {
		return Scores{}, err
	}
	return collect(rec, performance)
}

// MeasureBy is [Measure] with another score, such as [Choice].
func MeasureBy(rec *data.Recording, score Score) (Scores, error) {
	probs, errProbs := rec.Vectors(schema.ActionProbs)
	equilibria, errEquilibria := rec.Vectors("equilibrium")
	if err := errors.Join(errProbs, errEquilibria); err != nil {
		return Scores{}, err
	}
	values := make([]float64, len(probs))
	for row, p := range probs {
		if values[row] = math.NaN(); len(p) > 0 && len(p) == len(equilibria[row]) {
			values[row] = score(p, equilibria[row])
		}
	}
	return collect(rec, values)
}

// families saves sampling them for every score.
var families = sync.OnceValue(Families)

func collect(rec *data.Recording, values []float64) (Scores, error) {
	sources, errSource := rec.Strings("source")
	targets, errTarget := rec.Strings("target")
	instances, errInstance := rec.Floats("instance")
	seeds, errSeed := make([]float64, len(values)), error(nil)
	if rec.Has("seed") {
		seeds, errSeed = rec.Floats("seed")
	}
	s := Scores{name: rec.Name, of: map[[2]string][]played{}}
	if err := errors.Join(errSource, errTarget, errInstance, errSeed); err != nil {
		return s, err
	}
	seeded, most := map[float64]map[string]bool{}, 0
	for row, source := range sources {
		if seeded[seeds[row]] == nil {
			seeded[seeds[row]] = map[string]bool{}
		}
		if source != Untuned {
			seeded[seeds[row]][source] = true
		}
		most = max(most, len(seeded[seeds[row]]))
	}
	for row, value := range values {
		pair := [2]string{sources[row], targets[row]}
		if pair[0] != Untuned && len(seeded[seeds[row]]) < most {
			pair[0] = Again(pair[0])
		}
		if s.of[pair] == nil {
			s.of[pair] = []played{}
		}
		if !math.IsNaN(value) {
			s.of[pair] = append(s.of[pair], played{int(instances[row]), int(seeds[row]), value})
		}
	}
	for _, games := range s.of {
		slices.SortStableFunc(games, func(a, b played) int { return a.instance - b.instance })
	}
	s.tuned = slices.DeleteFunc(slices.Clone(families()), func(g Game) bool { return s.of[[2]string{g.Name, g.Name}] == nil })
	return s, nil
}

// Again names a source's adapter of a seed that not every source has. That one shows how much
// training varies, and is left out of the source's own scores, so that all rest on the same seeds.
func Again(source string) string { return source + ", again" }

// Has reports whether a source was scored on a target.
func (s Scores) Has(source, target string) bool { return len(s.of[[2]string{source, target}]) > 0 }

// Mean is a source's score on a target. The interval resamples instances.
func (s Scores) Mean(source, target string) (stats.Estimate, error) {
	return s.sample(target, source).Mean()
}

// Gain is how much better the source's adapter plays the target than the
// baseline does: Untuned, Control or SameSize. The interval resamples instances.
// Where sources were tuned with several seeds, the gain is the mean over them, and
// Student's interval over the seeds of each side is added in squares.
func (s Scores) Gain(source, baseline, target string) (stats.Estimate, error) {
	gains, err := s.gains(source, baseline, target)
	if err != nil {
		return stats.Estimate{}, err
	}
	e, err := gains.Mean()
	seeds := math.Hypot(s.seedMargin(target, source), s.seedMargin(target, s.baselines(source, baseline, target)...))
	if seeds > 0 {
		e.Low, e.High = e.Value-math.Hypot(e.Value-e.Low, seeds), e.Value+math.Hypot(e.High-e.Value, seeds)
	}
	return e, err
}

// seedMargin is half the 95% interval, over seeds, of some sources' mean score on a
// target. It is 0 for one seed.
func (s Scores) seedMargin(target string, sources ...string) float64 {
	bySeed := map[int][]float64{}
	for _, source := range sources {
		for _, game := range s.of[[2]string{source, target}] {
			bySeed[game.seed] = append(bySeed[game.seed], game.value)
		}
	}
	var means []float64
	for _, seed := range slices.Sorted(maps.Keys(bySeed)) {
		means = append(means, stat.Mean(bySeed[seed], nil))
	}
	n := float64(len(means))
	if n < 2 {
		return 0
	}
	// Student's quantile, without linking package distuv into every cell.
	quantile := math.Sqrt((n - 1) * (1/mathext.InvRegIncBeta((n-1)/2, 0.5, 0.05) - 1))
	return quantile * stat.StdErr(stat.StdDev(means, nil), n)
}

// baselines names the sources that make up a baseline.
func (s Scores) baselines(source, baseline, target string) []string {
	if baseline == SameSize {
		return s.peers(source, target)
	}
	return []string{baseline}
}

// gains has a value for each instance.
func (s Scores) gains(source, baseline, target string) (stats.Sample, error) {
	baselines := s.baselines(source, baseline, target)
	if baselines == nil {
		return stats.Sample{}, fmt.Errorf("%s has no other adapter of the size of %s, so %w", s.name, source, stats.ErrUndefined)
	}
	gains := s.sample(target, source).Minus(s.sample(target, baselines...))
	if games := s.of[[2]string{source, target}]; games != nil && len(games) == 0 {
		return gains, fmt.Errorf("%s: no instance of %s has this score under %q, so %w", s.name, target, source, stats.ErrUndefined)
	}
	if gains.Values == nil {
		return gains, fmt.Errorf("%s has no scores on %s for both %q and %q: run its record command to the end", s.name, target, source, baseline)
	}
	return gains, nil
}

// sample pools some sources' scores on a target, with instances as episodes.
func (s Scores) sample(target string, sources ...string) (pooled stats.Sample) {
	for _, source := range sources {
		for _, game := range s.of[[2]string{source, target}] {
			pooled.Values, pooled.Episodes = append(pooled.Values, game.value), append(pooled.Episodes, game.instance)
		}
	}
	return pooled
}

// peers names the adapters that make up SameSize.
func (s Scores) peers(source, target string) (names []string) {
	own := slices.IndexFunc(s.tuned, func(g Game) bool { return g.Name == source })
	for _, g := range s.tuned {
		if own >= 0 && g.Actions() == s.tuned[own].Actions() && g.Name != source && g.Name != target {
			names = append(names, g.Name)
		}
	}
	return names
}

// Matrix gives the gains over the control, among the families that were tuned on
// and for which the score is defined.
func (s Scores) Matrix() (Matrix, error) {
	m := Matrix{Games: slices.DeleteFunc(slices.Clone(s.tuned), func(g Game) bool { return !s.Has(g.Name, g.Name) })}
	var failure error
	m.Gain = grid(len(m.Games), len(m.Games), func(i, j int) float64 {
		gains, err := s.gains(m.Games[i].Name, Control, m.Games[j].Name)
		failure = cmp.Or(failure, err)
		return floats.Sum(gains.Values) / float64(len(gains.Values))
	})
	return m, failure
}
