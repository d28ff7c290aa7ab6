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
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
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
	return figures.Inputs{Recordings: recordings, Method: method}.Build(id)
}

// Recordings gives those that [Build] draws a figure from.
func Recordings(ctx context.Context, id string, progress io.Writer) (recordings []*data.Recording, err error) {
	for _, l := range table {
		if !l.isIn(id) {
			continue
		}
		folder, err := l.record(ctx, progress)
		if err != nil {
			return nil, fmt.Errorf("figure %s: recording the player %s in %s: %w", id, l.player, l.experiment, err)
		}
		rec, err := data.Open(folder)
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, rec)
	}
	if recordings == nil {
		drawn := slices.DeleteFunc(figures.IDs(), func(id string) bool { return !slices.ContainsFunc(table, func(l line) bool { return l.isIn(id) }) })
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

// record returns the line's folder in the cache.
func (l line) record(ctx context.Context, progress io.Writer) (folder string, err error) {
	name, options := trained.Prefix+l.player, native.Options{}
	flags := fmt.Sprintf("--seed %d", seed)
	if l.episodes > 0 {
		flags += fmt.Sprintf(" --episodes %d", l.episodes)
	}
	if l.player == untrained {
		name = trained.Prefix + find(l.experiment, func(other line) bool { return other.player != untrained }).player
		options.RandomSeed, flags = new(uint64(seed)), flags+" --random-weights"
	}
	var game, weights string
	setup := experiments.Setup{Set: map[string]string{}, Open: func(ctx context.Context, other, adapter string) (model.Model, error) {
		return trained.Open(cmp.Or(other, name), game, func(folder, own string) (model.Model, error) {
			options := options
			weights, options.Adapter = folder, cmp.Or(adapter, own)
			return native.Open(ctx, folder, options)
		})
	}}
	for pair := range strings.FieldsSeq(l.set) {
		setting, value, _ := strings.Cut(pair, "=")
		if pair = strings.Replace(pair, "=@", "="+l.player+"-", 1); strings.Contains(pair, `"`) {
			pair = "'" + pair + "'"
		}
		flags += " --set " + pair
		if earlier, ok := strings.CutPrefix(value, "@"); ok {
			if value, err = find(earlier, func(other line) bool { return other.player == l.player }).record(ctx, progress); err != nil {
				return "", err
			}
		}
		setup.Set[setting] = value
	}
	entry, err := experiments.Find(l.experiment)
	if err != nil {
		return "", err
	}
	experiment, err := entry.New(setup)
	if err != nil {
		return "", err
	}
	game, _ = experiment.Settings[schema.GameSetting].(string)
	player, err := setup.Open(ctx, "", "")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, player.Close()) }()
	if setup, err = setup.WithAdapters(weights, l.experiment); err == nil {
		experiment, err = entry.New(setup)
	}
	if err != nil {
		return "", err
	}
	out := l.player + "-" + l.experiment
	return experiments.Cached(ctx, experiment, player, recorder.Options{
		Out: out, Episodes: l.episodes, Seed: seed, Progress: progress,
		Command: fmt.Sprintf("beliefscope record %s --model %s %s --out %s", l.experiment, name, flags, out),
	})
}
