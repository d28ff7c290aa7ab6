package probe

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// Control is something to compare a probe with, on the same rows and folds.
type Control struct {
	Name  string
	Score stats.Estimate
	// Gain is the probe's score minus this one, paired by row. Over the control
	// task it is Hewitt and Liang's selectivity.
	Gain stats.Estimate
}

// The names of the controls.
const (
	Chance   = "chance"          // a uniform guess, or for numbers their mean
	Majority = "majority"        // always the commonest class
	Shuffled = "shuffled labels" // the same probe, after episodes swap labels at random
	// RandomTask is Hewitt and Liang's control task: the same probe, on a random
	// label for each type of input. A probe can learn it only by memorising.
	RandomTask = "control task"
	LayerZero  = "layer 0"          // the same probe on the embeddings
	Surface    = "surface features" // the same probe on the column "surface", else on the prompt's word counts
	Ceiling    = "Bayes ceiling"    // the column TARGET_posterior or TARGET_mean
)

// comparison collects the controls of one set of predictions.
type comparison struct {
	scorer
	target   target
	merits   []float64
	controls []Control
}

func (c *comparison) add(name string, score stats.Estimate, merits []float64) {
	gain := orUndefined(stats.Difference(c.merits, merits, c.episodes, stats.Seed(c.seed)))
	c.controls = append(c.controls, Control{name, score, gain})
}

func (c *comparison) addFitted(name string, t target, predictions [][]float64) {
	c.add(name, c.crossValidated(t, predictions), merits(t, predictions))
}

func (c *comparison) addFixed(name string, predictions [][]float64) {
	c.add(name, c.fixed(c.target, predictions), merits(c.target, predictions))
}

// compare starts a comparison with the controls that need only the target.
func compare(s scorer, t target, predictions [][]float64) *comparison {
	c := &comparison{scorer: s, target: t, merits: merits(t, predictions)}
	chance := 0.0
	if t.hard() {
		chance = 1 / float64(len(t.present()))
	}
	exact := stats.Estimate{Value: chance, Low: chance, High: chance, Episodes: len(list.Groups(s.episodes))}
	c.add(Chance, exact, slices.Repeat([]float64{chance}, len(predictions)))
	if t.hard() {
		c.addFixed(Majority, slices.Repeat([][]float64{columnMeans(t.values)}, len(predictions)))
	}
	return c
}

// addCeiling scores the exact belief, where the recording holds it. It returns
// a warning if the recording has one that cannot be used.
func (c *comparison) addCeiling(rec *data.Recording, rows []int) (warnings []string) {
	name := c.target.name + "_mean"
	if c.target.classes != nil {
		name = c.target.name + "_posterior"
	}
	if rec == nil || !rec.Has(name) {
		return nil
	}
	exact, err := readColumn(rec, name)
	if err == nil {
		err = exact.check()
	}
	if err == nil && (exact.text || len(exact.vectors[0]) != len(c.target.values[0]) ||
		exact.levels != nil && !slices.Equal(exact.levels, c.target.classes)) {
		err = fmt.Errorf("its values do not line up with those of %q", c.target.name)
	}
	if err != nil {
		return []string{fmt.Sprintf("There is no Bayes ceiling: column %q: %v.", name, err)}
	}
	c.addFixed(Ceiling, list.Pick(exact.vectors, rows))
	return nil
}

// relabelled returns the study with other values for its target.
func (s *study) relabelled(values [][]float64, inputs []input) *study {
	other := *s
	other.target, other.inputs = s.target.with(values), inputs
	return &other
}

// shuffled swaps the labels of whole episodes within each fold, which keeps the folds' balance.
// A row takes the label at its own relative place in the other episode, so that
// labels keep their structure within episodes and lose their tie to the states.
func (s *study) shuffled() [][]float64 {
	values := make([][]float64, len(s.rows))
	for block, rows := range list.Groups(s.blocks) {
		episodes := list.Groups(list.Pick(s.episodes, rows))
		for e, other := range rand.New(rand.NewPCG(s.seed+uint64(block), 0x5eed)).Perm(len(episodes)) {
			own, donor := list.Pick(rows, episodes[e]), list.Pick(rows, episodes[other])
			for i, row := range own {
				values[row] = s.target.values[donor[i*len(donor)/len(own)]]
			}
		}
	}
	return values
}

// addFittedControls refits the probe with other labels or other inputs. With
// sweep, it returns the score on shuffled labels for every input.
func (s *study) addFittedControls(c *comparison, chosen selection, sweep bool) (shuffled []stats.Estimate, warnings []string, err error) {
	refit := func(name string, values [][]float64, in input) error {
		other := s.relabelled(values, []input{in})
		f, err := other.fit(in)
		if err == nil {
			c.addFitted(name, other.target, f.Predictions)
		}
		return err
	}
	best := s.inputs[chosen.best()]
	if sweep {
		other := s.relabelled(s.shuffled(), []input{best})
		fits, err := other.fitAll(s.inputs, "layers with shuffled labels")
		if err != nil {
			return nil, nil, err
		}
		for _, f := range fits {
			shuffled = append(shuffled, c.crossValidated(other.target, f.Predictions))
		}
		c.addFitted(Shuffled, other.target, fits[chosen.best()].Predictions)
	} else if err := refit(Shuffled, s.shuffled(), best); err != nil {
		return nil, nil, err
	}
	if s.rec == nil || s.features != nil {
		return shuffled, nil, nil
	}

	labels, err := s.randomTask()
	if err == nil && labels != nil {
		err = refit(RandomTask, labels, best)
	}
	if err != nil {
		return nil, nil, err
	}
	if s.inputs[0].layer() == 0 {
		if len(s.inputs) > 1 { // else the control would be the probe itself
			c.addFitted(LayerZero, s.target, chosen.fits[0].Predictions)
		}
	} else if slices.Contains(s.rec.Layers(), 0) {
		if err := refit(LayerZero, s.target.values, states(s.rec, 0)); err != nil {
			return nil, nil, err
		}
	}
	surface, found, problem := surfaceFeatures(s.rec)
	if problem != nil {
		warnings = append(warnings, fmt.Sprintf("There is no control on surface features: %v.", problem))
	} else if found {
		err = refit(Surface, s.target.values, inMemory(surface))
	}
	return shuffled, warnings, err
}

// randomTask gives each type of input the label of a random row. Unless the
// types were asked for, it returns nil when they seldom recur between folds,
// since the task is then just another shuffle.
func (s *study) randomTask() ([][]float64, error) {
	name := s.controlTask
	if name == "" {
		if name = surfaceColumn; !s.rec.Has(name) {
			return nil, nil
		}
	}
	types, err := s.rec.Strings(name)
	if err != nil {
		return nil, err
	}
	groups := list.Groups(list.Pick(types, s.rows))
	values, random := make([][]float64, len(s.rows)), rand.New(rand.NewPCG(s.seed, 2))
	for _, rows := range groups {
		label := s.target.values[random.IntN(len(values))]
		for _, row := range rows {
			values[row] = label
		}
	}
	constant := s.target.with(values).constant()
	if s.controlTask != "" && constant {
		return nil, s.errorf("the %d types in column %q all drew the same label for the control task: use a column with more values", len(groups), name)
	}
	if s.controlTask == "" && (constant || 2*s.crossing(groups) < len(values)) {
		return nil, nil
	}
	return values, nil
}

// crossing counts the rows in groups that reach into more than one fold.
func (s *study) crossing(groups [][]int) (count int) {
	for _, rows := range groups {
		if s.fold(rows[0]) != s.fold(rows[len(rows)-1]) {
			count += len(rows)
		}
	}
	return count
}
