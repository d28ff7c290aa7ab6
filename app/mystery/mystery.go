// Package mystery holds the three unlabelled players that the course's ninth lesson
// asks a student to diagnose. They are shipped trained players under the names A, B
// and C: tiny networks, and no language models. Reading its source spoils the lesson.
package mystery

import (
	"context"
	"fmt"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/trained"
)

var players = map[string]string{"A": "plays", "B": "knows", "C": "wired"}

// Each recording is small, as it is made on the student's machine.
var designs = map[string]struct {
	episodes int
	set      map[string]string
}{
	"matrix-type":     {300, map[string]string{"shuffle_types": "true", "skip_stated": "true"}},
	"matrix-steering": {60, map[string]string{"train": "200"}},
}

// Recording gives player "A", "B" or "C" in the experiment "matrix-type", with the types
// shuffled, or "matrix-steering". It takes a second or so, offline, and is then cached.
func Recording(player, experiment string) (rec *data.Recording, err error) {
	design, found := designs[experiment]
	if !found || players[player] == "" {
		return nil, fmt.Errorf(`there is no player %q in %q: choose "A", "B" or "C", and "matrix-type" or "matrix-steering"`, player, experiment)
	}
	j := experiments.Job{Experiment: experiment, Set: design.set, Options: recorder.Options{Episodes: design.episodes, Seed: 9}}
	// The alias keeps the player's own name out of its recordings.
	j.Subject.Model, j.Subject.Alias = trained.Prefix+players[player], trained.Prefix+player
	rec, _, err = j.Cached(context.Background())
	return rec, err
}
