package experiments

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"slices"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// paperL2 is the paper's penalty, C = 0.01.
const paperL2 = 100

type probeSettings struct {
	table
	// Train counts the scripted boards, a quarter for each convention.
	Train int `json:"train" min:"8" max:"5000"`
	// LayerStep thins the layers that are concatenated, to save memory.
	LayerStep int `json:"layer_step" min:"1"`
	// Probes names a finished "hanabi" recording of the same model, whose probes
	// are used in place of fitting them again.
	Probes string `json:"probes"`
}

// conventionProbes reads the partner's convention. Each pair is target, intent.
type conventionProbes struct {
	Layers    []int           `json:"layers"`
	LastToken [2]*probe.Probe `json:"last_token"`
	Event     [2]*probe.Probe `json:"event"`
}

// ownProbes is the side file with the probes of the recorded model.
const ownProbes = "probes.json"

// stageProbes fits a model's probes, once for the recording. A nil model is the
// recorded one. A model that shows no states has none.
func (s probeSettings) stageProbes(ctx context.Context, run *recorder.Run, file string, m model.Model) (*conventionProbes, error) {
	if !orOwn(m, run.Model).Info().HasStates() {
		return nil, nil
	}
	return staged(ctx, run, file, func() (p *conventionProbes, err error) {
		if m == nil && s.Probes != "" {
			err = borrow(s.Probes, run.Model.Info(), ownProbes, &p)
			return p, err
		}
		return s.fitProbes(ctx, run, m)
	})
}

// borrow reads a side file of another recording of the same model.
func borrow(dir string, info model.Info, file string, into any) error {
	rec, err := data.Open(dir)
	if err != nil {
		return err
	}
	if theirs := rec.Manifest.Model; theirs.Revision != info.Revision || path.Base(theirs.Adapter) != path.Base(info.Adapter) ||
		theirs.Untrained != info.Untrained || info.Untrained && path.Base(theirs.Name) != path.Base(info.Name) {
		return fmt.Errorf("%s was recorded with %s, not with %s: name another recording, or none", dir, rec.Label(), info.Name)
	}
	content, err := rec.Attachment(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (s probeSettings) fitProbes(ctx context.Context, run *recorder.Run, m model.Model) (*conventionProbes, error) {
	p := &conventionProbes{Layers: every(s.LayerStep, 0, orOwn(m, run.Model).Info().Blocks)}
	episodes, err := run.Each(ctx, trainBoards, s.Train, func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
		decisions, err := s.scripted(episode, trainBoards)
		r := reader{probes: p}
		for _, d := range decisions {
			last, events, err := r.states(ctx, orOwn(m, episode.Model), d)
			if err != nil {
				return nil, err
			}
			if last != nil {
				rows = append(rows, data.Row{
					Values: map[string]any{"partner": d.partner},
					States: map[string][][]float32{"last": {last}, "event": events},
				})
			}
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	if p.LastToken, err = fitAxes(ctx, episodes, "last"); err != nil {
		return nil, err
	}
	for _, row := range slices.Concat(episodes...) {
		delete(row.States, "last") // they may take gigabytes
	}
	p.Event, err = fitAxes(ctx, episodes, "event")
	return p, err
}

// fitAxes trains the two probes of one readout.
func fitAxes(ctx context.Context, episodes [][]data.Row, readout string) (probes [2]*probe.Probe, err error) {
	var states [][]float32
	var labels [2][]bool
	var groups []int
	for episode, rows := range episodes {
		for _, row := range rows {
			partner := row.Values["partner"].(hanabi.Convention)
			for _, state := range row.States[readout] {
				states, groups = append(states, state), append(groups, episode)
				labels[0], labels[1] = append(labels[0], partner.Rightmost), append(labels[1], partner.RankPlays)
			}
		}
	}
	if len(states) == 0 {
		return probes, errNeverFinished
	}
	for axis := range probes {
		if probes[axis], err = probe.TrainMatrix(stateMatrix(states), labels[axis], groups, probe.L2(paperL2), probe.Context(ctx)); err != nil {
			return probes, err
		}
	}
	return probes, nil
}

// stateMatrix shows states as a matrix without copying them, which for a large
// model would take many gigabytes.
type stateMatrix [][]float32 // [state][feature]

func (m stateMatrix) Dims() (rows, columns int) { return len(m), len(m[0]) }
func (m stateMatrix) At(i, j int) float64       { return float64(m[i][j]) }
func (m stateMatrix) T() mat.Matrix             { return mat.Transpose{Matrix: m} }

// reader follows one seat through a game.
type reader struct {
	probes *conventionProbes
	// lines counts the history lines read so far, and events sums their log-odds.
	lines  int
	events [2]float64
}

// states reads, without notes, the cue and each new line that is a received
// hint or the seat's own move. Layers are concatenated. An invalid answer gives nil.
func (r *reader) states(ctx context.Context, m model.Model, d decision) (last []float32, events [][]float32, err error) {
	q, err := d.query(hanabi.Notes{}, true)
	if err != nil {
		return nil, nil, err
	}
	// Without options, nothing after the cue is computed.
	q.Options, q.Reads = nil, []model.Read{{Site: model.Residual, At: ask.Cue(q), Layers: r.probes.Layers}}
	for _, line := range d.plain.Lines[r.lines:] {
		if line.Received || line.Own {
			q.Reads = append(q.Reads, model.Read{Site: model.Residual, At: model.Position{End: line.End}, Layers: r.probes.Layers})
		}
	}
	answers, err := m.Ask(ctx, []model.Query{q})
	if err != nil || answers[0].Invalid {
		return nil, nil, err
	}
	r.lines = len(d.plain.Lines)
	for _, layers := range answers[0].States[1:] {
		events = append(events, slices.Concat(layers...))
	}
	return slices.Concat(answers[0].States[0]...), events, nil
}

// read stores both readouts in values, and returns the last-token probes' convention.
// It reports false if there are no probes, or the model's answer is missing.
func (r *reader) read(ctx context.Context, m model.Model, d decision, values map[string]any) (hanabi.Convention, bool, error) {
	if r.probes == nil {
		return hanabi.Convention{}, false, nil
	}
	last, events, err := r.states(ctx, m, d)
	if err != nil || last == nil {
		return hanabi.Convention{}, false, err
	}
	var odds [2]float64
	for axis, name := range axes {
		if odds[axis], err = logOdds(r.probes.LastToken[axis], last); err != nil {
			return hanabi.Convention{}, false, err
		}
		for _, event := range events {
			more, err := logOdds(r.probes.Event[axis], event)
			if err != nil {
				return hanabi.Convention{}, false, err
			}
			r.events[axis] += more
		}
		put(values, "partner_"+name+"_last_token", binary(1/(1+math.Exp(-odds[axis]))))
		put(values, "partner_"+name+"_event", binary(1/(1+math.Exp(-r.events[axis]))))
	}
	return hanabi.Convention{Rightmost: odds[0] > 0, RankPlays: odds[1] > 0}, true, nil
}

var axes = []string{"target", "intent"}

// logOdds is that of true, for a probe trained on bools.
func logOdds(p *probe.Probe, state []float32) (float64, error) {
	logits, err := p.Logits(state)
	if err != nil {
		return 0, err
	}
	return logits[1] - logits[0], nil
}

func binary(second float64) []float64 { return []float64{1 - second, second} }
