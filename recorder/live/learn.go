package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// Learned is what [Model.Learn] gives. It shows as a [Result] does.
type Learned struct {
	Result
	// Found is true only if the subspace passes every control.
	Found bool
	// Subspace is the learned one. Probe and MeanDifference are those that read the belief at the same site.
	Subspace, Probe, MeanDifference Subspace
}

const fewestLearned = 40

// Learn searches for the few directions whose exchange between two histories best exchanges the
// action (distributed alignment search). It learns on the first half of the pairs, which come from
// [Pairs], and is scored on the second. It takes [Rank], [Layers] and At(-1), for the last token in place of
// the cue. Of several layers it takes the first where the whole state does nearly as well as at any.
//
// Such a search finds something in almost any network. So the subspace counts as found only if the real
// history and the whole state move the action, and the exchange turns it clearly more often than no edit, a random subspace,
// a search for shuffled targets, and a search in an untrained network.
// The frame is that of [Model.Exchange], with a row for each of those, the whole state, the probe's directions and the mean difference.
func (m Model) Learn(pairs []Pair, options ...Option) (l Learned, err error) {
	o, err := m.settle(model.Residual, options, "Layers", "At", "Rank")
	switch {
	case err != nil:
		return l, err
	case len(pairs) < fewestLearned:
		return l, fmt.Errorf("there are %d pairs, and half are held out: give %d or more", len(pairs), fewestLearned)
	case len(o.tokens) > 0 && !slices.Equal(o.tokens, []int{-1}):
		return l, errors.New("a subspace is learned at the cue or, with live.At(-1), at the last token")
	case o.rank < 1 || o.rank > m.Info().Width/2:
		return l, fmt.Errorf("the rank is %d: give 1 to %d, half of the model's width", o.rank, m.Info().Width/2)
	}
	s := search{Model: m, rank: o.rank, last: len(o.tokens) > 0}
	if err = s.split(pairs); err == nil {
		err = s.chooseLayer(o.layers)
	}
	if err != nil {
		return l, err
	}
	learned, err := s.learn(nil)
	if err != nil {
		return l, err
	}
	read, means, err := s.readers()
	if err != nil {
		return l, err
	}
	var table outcomes
	err = errors.Join(
		table.add(m, "untouched", s.test, s.layer, nil),
		table.add(m, "the whole state", s.test, s.layer, func(t twin) []float32 { return t.trial(s.layer).Change }),
		s.exchange(&table, "learned", learned), s.exchange(&table, "the probe's direction", read), s.exchange(&table, "mean difference", means),
		s.exchange(&table, "random", subspace.Random(rand.New(rand.NewPCG(0, 1)), s.rank, m.Info().Width)),
		s.shuffled(&table))
	if err != nil {
		return l, err
	}
	lacking := s.untrained(&table, pairs)
	if lacking != nil && !errors.Is(lacking, model.ErrRefused) {
		return l, lacking
	}

	at := func(b subspace.Basis) Subspace { return Subspace{s.layer, s.last, b} }
	l = Learned{Subspace: at(learned), Probe: at(read), MeanDifference: at(means)}
	l.Result = table.result(fmt.Sprintf("Exchanging a subspace of rank %d at layer %d", s.rank, s.layer), m, len(s.test))
	l.charts[0].Caption = "Held-out pairs, with 95% intervals. The row for shuffled targets counts how often a search meets targets that a coin drew, in the pairs that it learnt from: over a half is memorised."
	doubt := s.doubt(table)
	if doubt == "" && lacking != nil {
		doubt = "there is no untrained network to compare with, as only the native back end draws one"
	}
	if l.Found = doubt == ""; !l.Found {
		l.summary = fmt.Sprintf("Nothing was found at layer %d: %s.", s.layer, doubt)
		return l, nil
	}
	l.summary = fmt.Sprintf("A subspace of rank %d at layer %d turns the action in a share %s of held-out pairs, and the probe's direction in %s. "+
		"It lies %.0f° from the probe's direction, and %.0f° from the mean difference. %s",
		s.rank, s.layer, shareOf(table[2].acts), shareOf(table[3].acts), nearest(learned, read), nearest(learned, means), beliefMoves(table[0], table[2]))
	return l, nil
}

// A search is one call of [Model.Learn], in one network.
type search struct {
	Model
	rank, layer int
	last        bool
	train, test []twin
}

func (s *search) split(pairs []Pair) error {
	twins, err := s.twins(pairs, s.last)
	s.train, s.test = twins[:len(twins)/2], twins[len(twins)/2:len(twins)/2*2]
	return err
}

// chooseLayer patches the whole state in some training pairs. At the cue, the last layer has no token to reach.
func (s *search) chooseLayer(layers []int) error {
	some, moved := s.train[:min(len(s.train), 32)], make([]float64, len(layers))
	for i := 0; i < len(layers) && len(layers) > 1; i++ {
		answers, err := s.answered(list.Map(some, func(t twin) model.Query {
			trial := t.trial(layers[i])
			return trial.Adding(trial.Change)
		}))
		if err != nil {
			return err
		}
		moved[i] = floats.Sum(list.Map(answers, second))
	}
	enough := floats.Max(moved) - (floats.Max(moved)-floats.Min(moved))/10
	s.layer = layers[slices.IndexFunc(moved, func(x float64) bool { return x >= enough })]
	return nil
}

// learn aims at the donors' actions, or else at these options.
func (s *search) learn(targets []int) (subspace.Basis, error) {
	trials := list.Map(s.train, func(t twin) subspace.Trial { return t.trial(s.layer) })
	for i, target := range targets {
		trials[i].Query.Toward = target
	}
	return subspace.Learn(context.Background(), s.Model, trials, s.rank, rand.New(rand.NewPCG(0, 0)))
}

func (s *search) exchange(table *outcomes, name string, b subspace.Basis) error {
	return table.add(s.Model, name, s.test, s.layer, func(t twin) []float32 { return b.Project(t.trial(s.layer).Change) })
}

// shuffled searches for targets that a coin has drawn, and counts how often it meets them in the pairs
// that it learnt from. That is a half, unless the search can memorise.
func (s *search) shuffled(table *outcomes) error {
	coin := rand.New(rand.NewPCG(0, 2))
	targets := list.Map(s.train, func(twin) int { return coin.IntN(2) })
	b, err := s.learn(targets)
	if err == nil {
		err = table.add(s.Model, "shuffled targets", s.train, s.layer, func(t twin) []float32 { return b.Project(t.trial(s.layer).Change) })
	}
	if err != nil {
		return err
	}
	o := &(*table)[len(*table)-1]
	o.says = nil
	for i, turned := range o.acts {
		o.acts[i] = list.Indicator(int(turned) == targets[i])
	}
	return nil
}

func (s search) untrained(table *outcomes, pairs []Pair) (err error) {
	if s.Model.Model, err = model.Untrained(context.Background(), s.Model.Model); err != nil {
		return err
	}
	defer s.Close()
	if err := s.split(pairs); err != nil {
		return err
	}
	b, err := s.learn(nil)
	if err != nil {
		return err
	}
	return s.exchange(table, "learned in an untrained network", b)
}

// readers gives the directions by which a probe tells the values apart, and those between their mean states.
func (s *search) readers() (read, means subspace.Basis, err error) {
	width := s.Info().Width
	states, posteriors, pairs := mat.NewDense(2*len(s.train), width, nil), [][]float64(nil), []int(nil)
	for i, t := range s.train {
		linalg.Convert(states.RawRowView(2*i), t.own[s.layer])
		linalg.Convert(states.RawRowView(2*i+1), t.donor[s.layer])
		posteriors, pairs = append(posteriors, t.Recipient.moments[0].Hidden[0].Posterior, t.Donor.moments[0].Hidden[0].Posterior), append(pairs, i, i)
	}
	p, err := probe.TrainMatrix(states, posteriors, pairs, probe.Logistic)
	if err != nil {
		return nil, nil, err
	}
	weights, err := p.Weights()
	if err != nil {
		return nil, nil, err
	}
	var centres mat.Dense
	labels := mat.NewDense(len(posteriors), len(posteriors[0]), slices.Concat(posteriors...))
	centres.Mul(labels.T(), states)
	for z := range posteriors[0] {
		floats.Scale(1/max(mat.Sum(labels.ColView(z)), 1e-12), centres.RawRowView(z))
	}
	contrasts := func(rows *mat.Dense) subspace.Basis {
		vectors := make([][]float32, len(posteriors[0]))
		for z := range vectors {
			vectors[z] = make([]float32, width)
			if linalg.Convert(vectors[z], rows.RawRowView(z)); z > 0 {
				simd.Axpy(-1, vectors[0], vectors[z])
			}
		}
		return subspace.Span(vectors[1:]...)
	}
	return contrasts(weights), contrasts(&centres), nil
}

// doubt says why the learned subspace is no finding, or is empty.
func (s *search) doubt(table outcomes) string {
	move, err := stats.Mean(list.Map(s.test, func(t twin) float64 { return t.move }), list.UpTo(len(s.test)))
	if err != nil || !(move.Low > subspace.SmallestMove) {
		return fmt.Sprintf("the real history does not clearly move the action (by %s), so there is no link to find", move)
	}
	if !leads(table[1].acts, table[0].acts) {
		return "not even the whole state turns the action, so the link does not pass through here"
	}
	for _, null := range append(outcomes{table[0]}, table[5:]...) {
		if !leads(table[2].acts, null.acts) {
			return fmt.Sprintf("the learned subspace turns a share %s of held-out pairs, which is not clearly more than in the row %q", shareOf(table[2].acts), null.name)
		}
	}
	return ""
}

func leads(hits, null []float64) bool {
	lead, err := stats.Difference(hits, null, list.UpTo(len(hits)))
	return err == nil && lead.Low > smallestShare
}

func beliefMoves(untouched, learned outcome) string {
	switch {
	case learned.says == nil:
		return "The question about the belief branches off before this token, so the subspace may hold the decision and no belief."
	case leads(learned.says, untouched.says):
		return fmt.Sprintf("The belief moves with it: the model names the donor's value in a share %s.", shareOf(learned.says))
	}
	return fmt.Sprintf("The belief that it names does not clearly move with it (%s), so the subspace may hold the decision and no belief.", shareOf(learned.says))
}

// nearest is the smallest angle between one subspace and a direction of another.
func nearest(b, other subspace.Basis) float64 {
	return slices.Min(append(list.Map(other, b.Degrees), 90))
}
