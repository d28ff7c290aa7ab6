package experiments

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"gonum.org/v1/gonum/mat"

	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

var errNeverFinished = errors.New("the model's reasoning never finished: raise --think or --reason")

// staged keeps a value as a JSON side file of the recording, built at most once.
// What it returns is always read back from that file, so a resumed run uses the
// same numbers as the first.
func staged[T any](ctx context.Context, run *recorder.Run, file string, build func() (T, error)) (value T, err error) {
	content, err := run.Stage(ctx, file, func() ([]byte, error) {
		built, err := build()
		if err != nil {
			return nil, err
		}
		return json.Marshal(built)
	})
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	return value, err
}

// dense stacks states, of which there is at least one, as the rows of a matrix.
func dense(states [][]float32) *mat.Dense {
	m := mat.NewDense(len(states), len(states[0]), nil)
	for i, state := range states {
		row := m.RawRowView(i)
		for j, v := range state {
			row[j] = float64(v)
		}
	}
	return m
}

// orOwn returns m, or the recorded model if m is nil.
func orOwn(m, own model.Model) model.Model {
	if m == nil {
		return own
	}
	return m
}

// extraModels holds what an experiment opens besides the recorded model.
type extraModels struct{ closers []func() error }

// open returns a model that episodes running at once may share.
func (e *extraModels) open(ctx context.Context, setup Setup, name, adapter string) (model.Model, error) {
	if setup.Open == nil {
		return nil, errors.New("this experiment needs a second model: set Setup.Open, or use the record command")
	}
	m, err := setup.Open(ctx, name, adapter)
	if err != nil {
		return nil, err
	}
	e.closers = append(e.closers, m.Close)
	return &locked{Model: m}, nil
}

func (e *extraModels) close() (err error) {
	for _, closer := range e.closers {
		err = errors.Join(err, closer())
	}
	e.closers = nil
	return err
}

// locked lets one episode at a time ask a model.
type locked struct {
	model.Model
	mu sync.Mutex
}

func (l *locked) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Model.Ask(ctx, queries)
}
