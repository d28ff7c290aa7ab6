package experiments

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// Entry is an experiment known by name.
type Entry struct {
	Name, Summary string
	New           func(Setup) (recorder.Experiment, error)
}

// Setup is what the caller gives an [Entry] to build its experiment from.
type Setup struct {
	// Set changes settings by name. A value is JSON, or else plain text.
	Set map[string]string
	// Open opens a further model, as the recorded one was opened, for an
	// experiment that needs two. The empty name is the recorded model's. The
	// experiment closes it.
	Open func(ctx context.Context, name, adapter string) (model.Model, error)
	// Tune trains a LoRA adapter of the recorded model, and saves it in dir.
	Tune func(ctx context.Context, t Tuning, dir string) error
}

// ErrSetting marks a setting that an experiment does not have or cannot take.
var ErrSetting = errors.New("bad setting")

// Apply makes the changes in s.Set to the settings: pointers to structs of
// defaults, whose JSON names are the settings' names. It returns all the
// settings by name, for an experiment's manifest.
func (s Setup) Apply(settings ...any) (map[string]any, error) {
	known, err := byName(settings)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Set)) {
		current, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("%w: there is no %q: choose from %s", ErrSetting, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		value := []byte(s.Set[name])
		if _, text := current.(string); text || !json.Valid(value) {
			value, _ = json.Marshal(s.Set[name]) // a string always encodes
		}
		for _, group := range settings {
			if err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, value), group); err != nil {
				example, _ := json.Marshal(current)
				return nil, fmt.Errorf("%w: %s cannot be %s: write it as JSON, like its default, %s", ErrSetting, name, s.Set[name], example)
			}
		}
	}
	return byName(settings)
}

func byName(settings []any) (map[string]any, error) {
	named := map[string]any{}
	for _, group := range settings {
		text, err := json.Marshal(group)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &named); err != nil {
			return nil, err
		}
	}
	return named, nil
}

func atLeast(name string, value, least int) error {
	if value < least {
		return fmt.Errorf("%w: %s is %d: give %d or more", ErrSetting, name, value, least)
	}
	return nil
}
