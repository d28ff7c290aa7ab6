package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/analysis/probe"
	"beliefscope/games"
	"beliefscope/internal/list"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/planted"
)

// Model is a running model. Its Ask takes any query.
type Model struct{ model.Model }

// Open starts a hub model or a folder on the native back end, downloading it if
// need be, or a planted agent such as "planted:gapped".
func Open(name string) (Model, error) {
	if strings.HasPrefix(name, "planted:") {
		m, err := planted.New(name)
		return Model{m}, err
	}
	m, err := native.Open(context.Background(), name, native.Options{Progress: os.Stderr})
	return Model{m}, err
}

// Position plays one episode with random moves and returns its last decision.
// To pose a position of your own, edit the result's Text.
func Position(game games.Game, seed uint64) (games.Moment, error) {
	moments, err := play(game, seed)
	if err != nil {
		return games.Moment{}, err
	}
	last := moments[len(moments)-1]
	if len(last.Action.Options) == 0 {
		return games.Moment{}, fmt.Errorf("the seat never acts in the %s episode of seed %d: try another seed", game.Name(), seed)
	}
	return last, nil
}

// play gives the moments of an episode with random moves, up to its last decision if it has one.
func play(game games.Game, seed uint64) (moments []games.Moment, err error) {
	moves, decided := rand.New(rand.NewPCG(seed, 1)), 0
	_, err = game.Play(rand.New(rand.NewPCG(seed, 0)), games.Table{Subject: func(m games.Moment) (int, error) {
		if moments = append(moments, m); len(m.Action.Options) == 0 {
			return 0, nil
		}
		decided = len(moments)
		return moves.IntN(len(m.Action.Options)), nil
	}})
	if err == nil && len(moments) == 0 {
		err = fmt.Errorf("the seat is shown nothing in the %s episode of seed %d: try another seed", game.Name(), seed)
	}
	return moments[:cmp.Or(decided, len(moments))], err
}

// Steer adds the probe's direction at its layer, from the cue onward, once for
// each change: the amount by which the probe's readout of the class toward moves,
// in log-odds (for a number, toward is "" and the change is in its units). The
// frame has the columns change, measure ("believes red", "plays A") and value.
func (m Model) Steer(position games.Moment, p *probe.Probe, toward string, changes ...float64) (dataframe.DataFrame, error) {
	if p == nil || len(changes) == 0 {
		return dataframe.DataFrame{}, errors.New("steering needs a probe and at least one change, such as -4, 0, 4")
	}
	direction, err := p.Direction(toward)
	if err != nil {
		return dataframe.DataFrame{}, err
	}
	if err := m.check(position, p); err != nil {
		return dataframe.DataFrame{}, err
	}
	order := list.UpTo(len(position.Action.Options))
	queries := make([]model.Query, len(changes))
	for i, change := range changes {
		q := ask.Action(position, order)
		q.Reads = []model.Read{{Site: model.Site(p.Site), At: ask.Cue(q), Layers: p.Layers}}
		q.Edits = []model.Edit{{
			Op: model.Add, Site: model.Site(direction.Site), Layer: direction.Layer, At: ask.Cue(q), Onward: true,
			Vector: direction.Step(1), Strength: change,
		}}
		queries[i] = q
	}
	answers, err := m.Ask(context.Background(), queries)
	if err != nil {
		return dataframe.DataFrame{}, err
	}

	rows := newSheet("change", "measure", "value")
	for i, a := range answers {
		add := func(verb string, names []string, values []float64) {
			for j, name := range names {
				rows.add(changes[i], verb+" "+name, values[j])
			}
		}
		belief, err := p.Predict(slices.Concat(a.States[0]...))
		if err != nil {
			return dataframe.DataFrame{}, err
		}
		probs, _ := ask.Probabilities(a)
		add("believes", outputsOf(p), belief)
		add("plays", position.Action.Options, probs)
	}
	return rows.frame(), nil
}

func (m Model) check(position games.Moment, p *probe.Probe) error {
	switch {
	case len(position.Action.Options) == 0 || len(position.Hidden) == 0:
		return errors.New("the position has no action to take or nothing hidden: draw one with live.Position")
	case len(p.Layers) > 0 && p.Read != cueRead:
		return fmt.Errorf(`the probe was fitted on the %q states, but a live model is read at the cue: fit it on the %q states`, p.Read, cueRead)
	}
	return m.checkProbe(p)
}

// cueRead names a recording's states at the cue.
const cueRead = "belief"

func (m Model) checkProbe(p *probe.Probe) error {
	switch {
	case p == nil || len(p.Layers) == 0:
		return errors.New("the probe reads no layer: fit it on a recording's states")
	case !strings.Contains(p.Model, filepath.Base(m.Info().Name)): // a recording keeps only the last part of a path
		return fmt.Errorf("the probe was fitted on %s, not on %s: open that model, or fit a probe on this one", p.Model, m.Info().Name)
	}
	return nil
}
