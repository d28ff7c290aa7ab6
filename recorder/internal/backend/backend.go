// Package backend is the registry of the ways to run a model, and of what each can do.
// A back end's package registers it when imported, so a program links only those it names.
package backend

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// Backend is one way to run a model. A function that is nil is something it cannot do.
type Backend struct {
	// Flags names the fields of a [Subject] that it takes, by their flags.
	Flags []string
	// ReadsText is false where answers come from a query's facts, and not its words.
	ReadsText bool
	// Remote marks a server, whose names for models mean nothing here.
	Remote bool
	Open   func(context.Context, Subject) (model.Model, error)
	// Fetch downloads and installs what Open will need.
	Fetch func(context.Context, Subject) error
	// Tune trains a LoRA adapter, and saves it in dir. It answers the tuning's tests only if that is quicker than opening the adapter.
	Tune func(ctx context.Context, s Subject, t Tuning, dir string) ([]model.Answer, error)
	// CanTune refuses a recipe that Tune would, on prompts of so many tokens. Where it is nil, that is not known beforehand.
	CanTune func(s Subject, r Recipe, tokens int) error
}

var registry = map[string]Backend{}

// Register adds a back end. A model called NAME:ANYTHING also runs on it, unless on a server.
func Register(name string, b Backend) { registry[name] = b }

// Unpack gives the folder of a shipped player, and that of its adapter if it has one.
// For any other name the folder is empty. Package trained sets it.
var Unpack = func(name, game string) (folder, adapter string, err error) { return "", "", nil }

// Refusef makes an error that matches [model.ErrRefused], and does not mention it.
func Refusef(format string, args ...any) error {
	return fmt.Errorf(format+"%.0w", append(args, model.ErrRefused)...)
}

// Can returns the subject's back end. It refuses a flag that this does not take.
func (s Subject) Can() (Backend, error) {
	name := cmp.Or(s.Backend, "native")
	if prefix, _, found := strings.Cut(s.Model, ":"); found && registry[prefix].Open != nil && !registry[name].Remote {
		name = prefix
	}
	names := slices.Sorted(maps.Keys(registry))
	b, known := registry[name]
	if !known {
		return b, Refusef("there is no back end %q: choose from %s", name, strings.Join(names, ", "))
	}
	for _, f := range s.flags() {
		if !slices.Contains(b.Flags, f.name) {
			takers := slices.DeleteFunc(names, func(other string) bool {
				return !registry[other].ReadsText || !slices.Contains(registry[other].Flags, f.name)
			})
			return b, Refusef("the %s back end takes no --%s: for that you need --backend %s", name, f.name, strings.Join(takers, " or "))
		}
	}
	return b, nil
}
