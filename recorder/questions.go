package recorder

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"beliefscope/recorder/model"
)

// rehearsed is how many episodes show their opening questions.
const rehearsed = 8

// wording is a digest of the experiment's questions, which no model is asked for.
// It is the same in every shard, and in any program that asks the same.
func (r *Run) wording(e Experiment) string {
	stage := &rehearsal{Model: r.Model, queries: e.Samples}
	if e.Samples == nil && e.Prepare == nil {
		for index := range min(rehearsed, r.options.Episodes) {
			// It stops at its first question. Any other failure comes again in the real run.
			if _, _ = e.Play(context.Background(), Episode{Index: index, Model: stage, seed: r.options.Seed}); stage.queries == nil {
				break
			}
		}
	}
	if stage.queries == nil {
		return ""
	}
	// Only these fields, so that a query can gain others.
	hash := sha256.New()
	for _, q := range stage.queries {
		_ = json.NewEncoder(hash).Encode([]any{q.Messages, q.Plain, q.Lead, q.Options, q.Generate}) // text and numbers encode
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

// rehearsal notes queries, and answers none.
type rehearsal struct {
	model.Model
	queries []model.Query
}

func (r *rehearsal) Ask(_ context.Context, queries []model.Query) ([]model.Answer, error) {
	r.queries = append(r.queries, queries...)
	return nil, errors.New("a rehearsal has no answers")
}
