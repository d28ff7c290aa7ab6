// Package controls draws the papers' figures for the shipped trained players: tiny
// networks whose beliefs and wiring are known. They are positive controls, which show
// what a measure finds where its effect is there, and never count as a replication.
//
//	figure, err := controls.Build("action-payoff", figures.Method{})
//
// Their recordings are not shipped. Each is made when it is first needed, in a few
// seconds and with no network, and is then cached. This package links the engine and
// the players' weights, so name it only in the cells that need it.
package controls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/trained"
)

// ErrNone is matched by the error for a figure that no shipped player is drawn in.
var ErrNone = errors.New("no trained player is drawn")

// Build draws a figure for its players, or the figure [FormingID]. It says on stderr
// when it must record a player.
func Build(id string, method figures.Method) (figures.Figure, error) {
	if id == FormingID {
		return forming()
	}
	recordings, err := Recordings(context.Background(), id, os.Stderr)
	if err != nil {
		return figures.Figure{}, err
	}
	// A method is written for a deeper model, so a player's last layer stands for any later one.
	method.Layers = list.Map(method.Layers, func(layer int) int { return min(layer, recordings[0].Manifest.Model.Blocks) })
	return figures.Inputs{Recordings: recordings, Method: method}.Build(id)
}

// Recordings gives those that [Build] draws a figure from.
func Recordings(ctx context.Context, id string, progress io.Writer) (recordings []*data.Recording, err error) {
	for _, l := range table {
		if !l.isIn(id) {
			continue
		}
		rec, _, err := l.record(ctx, progress)
		if err != nil {
			return nil, fmt.Errorf("figure %s: recording the player %s in %s: %w", id, l.player, l.experiment, err)
		}
		recordings = append(recordings, rec)
	}
	if recordings == nil {
		drawn := slices.DeleteFunc(append(figures.IDs(), figures.OwnIDs()...), func(id string) bool { return !slices.ContainsFunc(table, func(l line) bool { return l.isIn(id) }) })
		return nil, fmt.Errorf("%w in %q: choose from %s", ErrNone, id, strings.Join(drawn, ", "))
	}
	return recordings, nil
}

func (l line) isIn(id string) bool { return slices.Contains(strings.Fields(l.figures), id) }

// find gives the first line for an experiment that passes.
func find(experiment string, passes func(line) bool) line {
	return table[slices.IndexFunc(table, func(l line) bool { return l.experiment == experiment && passes(l) })]
}

// seed is that of every recording. No player was trained or chosen on its episodes.
const seed = 7

// record returns the line's recording, and its folder in the cache.
func (l line) record(ctx context.Context, progress io.Writer) (_ *data.Recording, folder string, err error) {
	j := experiments.Job{Experiment: l.experiment, Set: maps.Clone(l.set), Options: recorder.Options{
		Out: l.player + "-" + l.experiment, Episodes: l.episodes, Seed: seed, Progress: progress,
	}}
	player := l.player
	if j.Subject.Random = player == untrained; j.Subject.Random {
		player = find(l.experiment, func(other line) bool { return other.player != untrained }).player
	}
	if j.Subject.Model = trained.Prefix + player; player == unheeding {
		j.Subject.Model, j.Out = player, "planted-"+l.experiment
	}
	if earlier, ok := l.set["probes"]; ok {
		if _, j.Set["probes"], err = find(earlier, func(other line) bool { return other.player == l.player }).record(ctx, progress); err != nil {
			return nil, "", err
		}
	}
	return j.Cached(ctx)
}
