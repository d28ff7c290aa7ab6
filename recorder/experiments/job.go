package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/cache"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

// Job is one recording to be made: a subject, an experiment and its settings.
// The subject's back end must be among the program's imports.
type Job struct {
	// Experiment is the name of an entry of [Catalog] or, with a Table, "prompts".
	Experiment, Table string
	Subject           backend.Subject
	// Set changes the experiment's settings, as in [Setup].
	Set map[string]string
	// Files holds further files that the experiment was made from, by the flag of the record command
	// that names each. The recording keeps a copy of them, as of the Table and of the files in Set.
	Files map[string]string
	recorder.Options
	// Program starts the job's command, in place of "beliefscope".
	Program string

	// entry stands in for the catalog's, and setup's functions for the subject's.
	entry *Entry
	setup Setup
}

// Record runs the episodes that the folder Out does not hold yet.
func (j Job) Record(ctx context.Context) error {
	return j.with(ctx, j.Experiment, func(e recorder.Experiment, m model.Model, o recorder.Options) error {
		return recorder.Record(ctx, e, m, o)
	})
}

// Cached records into the cache, as the function [Cached] does, and opens the recording.
func (j Job) Cached(ctx context.Context) (rec *data.Recording, folder string, err error) {
	err = j.with(ctx, cmp.Or(j.Out, j.Experiment), func(e recorder.Experiment, m model.Model, o recorder.Options) error {
		can, _ := j.Subject.Can() // it is open
		if folder, err = cached(ctx, e, m, o, cache.Code(can.Open)); err == nil {
			rec, err = data.Open(folder)
		}
		return err
	})
	return rec, folder, err
}

// With builds the experiment and opens the subject, for as long as use runs.
func (j Job) With(ctx context.Context, use func(recorder.Experiment, model.Model) error) error {
	return j.with(ctx, j.Experiment, func(e recorder.Experiment, m model.Model, _ recorder.Options) error { return use(e, m) })
}

// with also gives use the job's options, with its inputs and the command that makes it again in the folder out.
func (j Job) with(ctx context.Context, out string, use func(recorder.Experiment, model.Model, recorder.Options) error) (err error) {
	s := j.Subject
	s.Seed, s.Progress = j.Seed, j.Progress
	entry, err := j.find()
	if err != nil {
		return err
	}
	setup := j.setupFor(&s)
	setup.files = map[string]string{"table": j.Table}
	maps.Copy(setup.files, j.Files)
	e, err := entry.New(setup)
	if errors.Is(err, errors.ErrUnsupported) { // the game, as it is set, has no such moments
		return backend.Refusef("%w", err)
	} else if err != nil {
		return err
	}
	// Only the experiment says which game, and so which player, is meant.
	s.Game, _ = e.Settings[schema.GameSetting].(string)
	local, err := s.Unpacked()
	if err != nil {
		return err
	}
	// A player's folder may hold adapters that are ready. They fit only the weights as they were trained.
	if info, absent := os.Stat(local.Model); absent == nil && info.IsDir() && !local.Random && local.Adapter == "" {
		if setup, err = setup.WithAdapters(local.Model, j.Experiment); err != nil {
			return err
		}
	}
	if _, given := j.Set[schema.WordingSetting]; !given {
		wording, err := wordingFor(local, entry.Study)
		if err != nil {
			return err
		} else if wording != "" {
			setup.Set = with(setup.Set, schema.WordingSetting, wording)
		}
	}
	if setup.ready != nil || !maps.Equal(setup.Set, j.Set) {
		if e, err = entry.New(setup); err != nil {
			return err
		}
	}
	if wording, ok := setup.Set[schema.WordingSetting]; ok {
		j.Set = with(j.Set, schema.WordingSetting, wording)
	}
	j.Inputs = map[string]data.Input{}
	for role, path := range setup.files {
		// A shipped wording's name is no file, and a pipe cannot be read twice.
		if info, absent := os.Stat(path); absent != nil || !info.Mode().IsRegular() {
			continue
		}
		if j.Inputs[role], err = data.ReadInput(role, path); err != nil {
			return err
		}
		if e.Settings[role] == path {
			e.Settings[role] = j.Inputs[role].Name
		}
	}
	if e.Settings[schema.WordingSetting] == games.Terse { // which is no change to the game's own
		e.Settings[schema.WordingSetting] = ""
	}
	j.Command = j.command(out)
	if s.Beside, err = s.Open(ctx); err != nil {
		return err
	}
	return errors.Join(use(e, s.Beside, j.Options), s.Beside.Close())
}

// with gives a copy of the settings, with one more.
func with(set map[string]string, name, value string) map[string]string {
	more := map[string]string{}
	maps.Copy(more, set)
	more[name] = value
	return more
}

func (j Job) find() (Entry, error) {
	switch {
	case j.entry != nil:
		return *j.entry, nil
	case j.Table == "":
		return Find(j.Experiment)
	}
	if can, err := j.Subject.Can(); err != nil || !can.ReadsText || j.Think+j.Reason > 0 {
		return Entry{}, cmp.Or(err, backend.Refusef("%s reads the states of a text: give a real model, and no --think or --reason", j.Experiment))
	}
	return Entry{New: func(setup Setup) (recorder.Experiment, error) {
		e, err := Prompts(setup, j.Table)
		if err == nil && j.Episodes > e.Episodes {
			err = backend.Refusef("--episodes is %d, but %s has %d", j.Episodes, j.Table, e.Episodes)
		}
		return e, err
	}}, nil
}

// setupFor opens further models as the subject is opened, and tunes the subject.
func (j Job) setupFor(s *backend.Subject) Setup {
	setup := j.setup
	if setup.Set = j.Set; setup.Open != nil {
		return setup
	}
	setup.Open = func(ctx context.Context, name, adapter string) (model.Model, error) {
		other := *s
		if other.Adapter = adapter; cmp.Or(name, s.Model) != s.Model {
			other.Model, other.Alias, other.Revision, other.Random = name, "", "", false
		}
		return other.Open(ctx)
	}
	setup.Tune = func(ctx context.Context, t backend.Tuning, dir string) ([]model.Answer, error) {
		t.Seed += j.Seed
		return s.Tune(ctx, t, dir)
	}
	setup.canTune = func(r backend.Recipe, tokens int) error { return s.CanTune(r, tokens) }
	return setup
}

// command makes the whole recording again, on any machine, in the folder out. It names
// the kept copies of files, and so is run in the recording's folder. A subject under an alias has none.
func (j Job) command(out string) string {
	if j.Subject.Alias != "" {
		return ""
	}
	words := append([]string{cmp.Or(j.Program, "beliefscope"), "record", j.Experiment}, j.Subject.Words()...)
	add := func(flag string, value any, given bool) {
		if given {
			words = append(words, flag, fmt.Sprint(value))
		}
	}
	add("--episodes", j.Episodes, j.Episodes != 0)
	add("--layers", strings.ReplaceAll(strings.Trim(fmt.Sprint(j.Layers), "[]"), " ", ","), j.Layers != nil)
	add("--seed", j.Seed, j.Seed != 0)
	for _, flag := range slices.Sorted(maps.Keys(j.Files)) {
		add("--"+flag, cmp.Or(j.Inputs[flag].Kept, filepath.Base(j.Files[flag])), true)
	}
	add("--table", cmp.Or(j.Inputs["table"].Kept, filepath.Base(j.Table)), j.Table != "")
	add("--think", j.Think, j.Think != 0)
	add("--reason", j.Reason, j.Reason != 0)
	for _, name := range slices.Sorted(maps.Keys(j.Set)) {
		words = append(words, "--set", name+"="+cmp.Or(j.Inputs[name].Kept, j.Set[name]))
	}
	return shellescape.QuoteCommand(append(words, "--out", out))
}
