package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"beliefscope/data/schema"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/trained"
)

func (b backend) isPlayer(name string) bool {
	return strings.HasPrefix(name, trained.Prefix) && b.name != "openai"
}

// unpacked gives the folder of the shipped player for an experiment's game, and the
// back end with that player's adapter. Any other name is given as it is.
func (b backend) unpacked(name string, e recorder.Experiment) (backend, string, error) {
	if !b.isPlayer(name) {
		return b, name, nil
	}
	game, ok := e.Settings[schema.GameSetting].(string)
	if !ok {
		return b, "", usagef("a trained player knows one game, and %s is not a study of one: give a language model", e.Name)
	}
	folder, adapter, err := trained.Folder(name, game)
	switch {
	case errors.Is(err, trained.ErrNotShipped):
		err = usageError{unsupportedError{errors.New(strings.Replace(err.Error(), "beliefscope train", program+" train", 1))}}
	case adapter != "" && b.worker.Adapter != "":
		err = usagef("%s is a tuned player, and takes no second adapter: give the player that it was tuned from", name)
	}
	b.worker.Adapter = cmp.Or(adapter, b.worker.Adapter)
	return b, folder, err
}

// subject opens a model, or the shipped player of the experiment's game.
func (b backend) subject(ctx context.Context, name string, e recorder.Experiment, progress io.Writer) (model.Model, error) {
	b, folder, err := b.unpacked(name, e)
	if err != nil {
		return nil, err
	}
	if !b.isPlayer(name) {
		return b.open(ctx, name, progress)
	}
	return trained.Open(name, e.Settings[schema.GameSetting].(string), func(string, string) (model.Model, error) { return b.open(ctx, folder, progress) })
}

// withAdapters builds an experiment again, for a model whose folder may hold adapters
// that are ready for it. They fit only the weights as they were trained.
func (b backend) withAdapters(name string, entry experiments.Entry, setup experiments.Setup, e recorder.Experiment) (recorder.Experiment, error) {
	b, folder, err := b.unpacked(name, e)
	if info, absent := os.Stat(folder); err != nil || absent != nil || !info.IsDir() || b.randomSeed != nil || b.worker.Adapter != "" {
		return e, err
	}
	if setup, err = setup.WithAdapters(folder, entry.Name); err != nil {
		return e, err
	}
	return entry.New(setup)
}
