package recorder

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"beliefscope/data"
	"beliefscope/recorder/model"
)

// Experiment describes what to record.
type Experiment struct {
	Name string
	// Episodes is how many are recorded unless the caller says otherwise.
	Episodes int
	// Settings holds everything, other than model and seed, that decides the rows.
	Settings map[string]any
	Columns  []data.Column
	// Thoughts are further columns, which are kept only where the model reasons before it answers.
	Thoughts []data.Column
	// Assumptions are what had to be guessed of a user's input. They stay with the recording, as warnings.
	Assumptions []string
	// Reads declares the states that rows carry. Layers and Width, when left
	// out, are all the layers of the model at that site.
	Reads []data.Read
	// NeedsStates refuses a model that gives no hidden states, such as one behind a
	// server. Without it, such a model is recorded without the Reads: in Play, each
	// read that a query asks for comes back with no layers.
	NeedsStates bool
	// Samples holds a question of each form that Play asks. A run resumes or merges only while
	// they read the same. If it is nil and there is no Prepare, they are the questions
	// with which the first episodes open.
	Samples []model.Query
	// Alone plays one episode at a time, whatever the batch: each needs the whole machine.
	Alone bool
	// Prepare, if set, runs once before the episodes, to fit a probe for example.
	Prepare func(ctx context.Context, run *Run) error
	// Close, if set, releases what Prepare opened, however the run ended.
	Close func() error
	// Play returns the rows of one episode. Several episodes run at once, so it
	// must not write to anything that they share.
	Play func(ctx context.Context, episode Episode) ([]data.Row, error)
}

// Episode is one independent trial.
type Episode struct {
	Index int
	// Model batches this episode's queries with those of its neighbours.
	Model model.Model

	seed uint64
	set  string
}

// Rand returns the episode's random stream for one purpose, from its start.
// Streams of different purposes, episodes and episode sets are independent, so
// drawing more from one never shifts another.
func (e Episode) Rand(purpose string) *rand.Rand {
	key := fmt.Appendf(nil, "%d %q %d %q", e.seed, e.set, e.Index, purpose)
	return rand.New(rand.NewChaCha8(sha256.Sum256(key)))
}

func (e Experiment) close() error {
	if e.Close == nil {
		return nil
	}
	return e.Close()
}
