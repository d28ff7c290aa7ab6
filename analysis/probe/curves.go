package probe

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// Curve is the held-out score of probes trained on more and more episodes.
type Curve struct {
	target, metric string
	Episodes       []int // how many each probe was trained on, on average
	Scores         []stats.Estimate

	subtitle string
	warnings []string
}

// LearningCurve is [Fit] with the training folds cut to a half, a quarter and so
// on. Every point is scored on the same rows.
func LearningCurve(rec *data.Recording, target string, options ...Option) (*Curve, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return nil, err
	}
	order := s.arrival()
	curve := &Curve{target: target, metric: s.target.metric(), subtitle: describe(s.rec, len(s.rows), len(order)), warnings: s.caveats()}
	for _, size := range s.doublings(len(order)) {
		predictions, err := s.predictFrom(slices.Concat(order[:size]...))
		if err != nil {
			return nil, err
		}
		curve.Episodes = append(curve.Episodes, size*(s.folds-1)/s.folds)
		curve.Scores = append(curve.Scores, scorer{s.episodes, s.seed}.crossValidated(s.target, predictions))
	}
	return curve, nil
}

// arrival lists the rows of each episode in a random order of episodes, taking
// one from each block in turn, so that any prefix can be cross-validated.
func (s *study) arrival() [][]int {
	episodes := list.Groups(s.episodes)
	rand.New(rand.NewPCG(s.seed, 3)).Shuffle(len(episodes), func(a, b int) { episodes[a], episodes[b] = episodes[b], episodes[a] })
	turns, taken := make([]int, len(episodes)), make([]int, s.folds*s.parts)
	for e, rows := range episodes {
		turns[e] = taken[s.blocks[rows[0]]]
		taken[s.blocks[rows[0]]]++
	}
	return list.Pick(episodes, slices.Concat(list.Groups(turns)...))
}

// doublings lists up to six counts of episodes, each twice the last, that end in all of them.
func (s *study) doublings(episodes int) []int {
	sizes := []int{episodes}
	for len(sizes) < 6 && sizes[0]/2 >= 2*s.folds*s.parts {
		sizes = slices.Insert(sizes, 0, sizes[0]/2)
	}
	return sizes
}

// predictFrom predicts every row with a probe trained on those of the given
// rows that lie in other folds.
func (s *study) predictFrom(rows []int) ([][]float64, error) {
	part := s.subset(slices.Sorted(slices.Values(rows)))
	chosen, err := part.choose()
	if err != nil {
		return nil, err
	}
	var predictions [][]float64
	plan := s.plan()
	for fold, p := range part.probes(chosen)[:s.folds] {
		from, to := plan.rows(fold)
		more, err := p.predictRows(s.inputs[chosen.chosen[fold]], s.rows[from:to])
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, more...)
	}
	return predictions, nil
}

// Warnings says what is in doubt about the recording and the target.
func (c *Curve) Warnings() []string { return slices.Clone(c.warnings) }

// Frame has a row for each size of training set.
func (c *Curve) Frame() dataframe.DataFrame {
	return dataframe.New(slices.Insert(estimateColumns(c.metric, "", c.Scores), 0, series.New(c.Episodes, series.Int, "episodes"))...)
}

// Chart shows the score against the number of training episodes.
func (c *Curve) Chart() chart.Chart {
	line := chart.Layer{Mark: chart.Lines}
	for i, score := range c.Scores {
		line.Points = append(line.Points, point(float64(c.Episodes[i]), score))
	}
	return chart.Chart{
		Title: "Learning to read " + c.target, Subtitle: c.subtitle, Caption: intervalNote,
		X: chart.Axis{Title: "training episodes", Log: true}, Y: scoreAxis(c.metric), Layers: []chart.Layer{line},
	}
}

// Code is the cost of sending a column of classes to someone who has the states.
type Code struct {
	Bits        float64 // with probes, retrained as the labels arrive
	uniformBits float64 // with no states, and every class taken as equally likely
	// Compression is the bits of a uniform code over Bits: near 1 when the states do not help
	// and the classes are balanced, and higher the more easily they are read.
	Compression float64

	warnings []string
}

// Warnings says what is in doubt about the recording and the target.
func (c Code) Warnings() []string { return slices.Clone(c.warnings) }

// String gives the code's length and compression.
func (c Code) String() string {
	return fmt.Sprintf("%.0f bits against %.0f for a uniform code: compression %.2f", c.Bits, c.uniformBits, c.Compression)
}

// DescriptionLength measures the online code of Voita and Titov. The first few
// episodes' labels are sent as they are. Then a probe is trained and tuned on
// all that were sent and codes as many again, until none are left.
func DescriptionLength(rec *data.Recording, target string, options ...Option) (Code, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return Code{}, err
	}
	if !s.target.hard() {
		return Code{}, s.errorf("target %q is not a column of classes, which a description length needs", target)
	}
	order := s.arrival()
	sizes, classes := s.doublings(len(order)), float64(len(s.classes))
	if len(sizes) < 2 {
		return Code{}, s.errorf("%d episodes are too few for a description length: it needs %d", len(order), 4*s.folds*s.parts)
	}
	code := Code{uniformBits: float64(len(s.rows)) * math.Log2(classes), warnings: s.caveats()}
	code.Bits = float64(len(slices.Concat(order[:sizes[0]]...))) * math.Log2(classes)
	labels := s.target.labels()
	for i, sent := range sizes[:len(sizes)-1] {
		p, err := s.subset(slices.Sorted(slices.Values(slices.Concat(order[:sent]...)))).train()
		if err != nil {
			return Code{}, err
		}
		in, err := p.input(s.rec)
		if err != nil {
			return Code{}, err
		}
		next := slices.Concat(order[sent:sizes[i+1]]...)
		predictions, err := p.predictRows(in, list.Pick(s.rows, next))
		if err != nil {
			return Code{}, err
		}
		// One episode's worth of uniform belief bounds the cost of a class not yet seen.
		for j, row := range next {
			code.Bits -= math.Log2((float64(sent)*predictions[j][labels[row]] + 1/classes) / float64(sent+1))
		}
	}
	code.Compression = code.uniformBits / code.Bits
	return code, nil
}
