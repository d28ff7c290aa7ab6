package transformers

import (
	"context"
	"fmt"

	"beliefscope/recorder/internal/chat"
)

// runner runs jobs in the worker.
type runner struct{ *Model }

func (r runner) Run(ctx context.Context, jobs []chat.Job) ([]chat.Result, error) {
	results, err := r.score(ctx, jobs)
	if err != nil {
		return nil, err
	}
	// Prompts fill half of a generating batch, and leave the rest for what they write.
	var batch []chat.Job
	longest := 0
	for _, job := range jobs {
		if job.Next == nil {
			continue
		}
		if longest = max(longest, len(job.Tokens)); len(batch) == 16 || (len(batch)+1)*longest > r.opts.BatchTokens/2 {
			if err := r.generate(ctx, batch); err != nil {
				return nil, err
			}
			batch, longest = nil, len(job.Tokens)
		}
		batch = append(batch, job)
	}
	return results, r.generate(ctx, batch)
}

func (r runner) score(ctx context.Context, jobs []chat.Job) ([]chat.Result, error) {
	var scored []chat.Job
	for _, job := range jobs {
		if len(job.Options)+len(job.Reads) > 0 {
			scored = append(scored, job)
		}
	}
	results := make([]chat.Result, len(jobs))
	if len(scored) == 0 {
		return results, nil
	}
	floats, err := r.worker.call(ctx, "run", arguments{"jobs": scored}, nil)
	if err != nil {
		return nil, err
	}
	taken := 0
	take := func(n int) []float32 {
		if taken += n; taken > len(floats) {
			return nil
		}
		return floats[taken-n : taken : taken]
	}
	for i, job := range jobs {
		for _, logProb := range take(len(job.Options)) {
			results[i].LogProbs = append(results[i].LogProbs, float64(logProb))
		}
		for _, read := range job.Reads {
			states := make([][]float32, len(read.Layers))
			for j := range states {
				states[j] = take(read.Size(r.bare.info))
			}
			results[i].States = append(results[i].States, states)
		}
	}
	if taken != len(floats) {
		return nil, fmt.Errorf("%s gave %d numbers where its configuration promises %d: this architecture's states cannot be read", r.bare.info.Name, len(floats), taken)
	}
	return results, nil
}

// generate steps a batch until every job has ended.
func (r runner) generate(ctx context.Context, jobs []chat.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	logits, err := r.worker.call(ctx, "begin", arguments{"jobs": jobs}, nil)
	for err == nil && len(jobs) > 0 {
		var keep, tokens []int
		var going []chat.Job
		size := len(logits) / len(jobs)
		for i, job := range jobs {
			if token, more := job.Next(logits[i*size : (i+1)*size]); more {
				keep, tokens, going = append(keep, i), append(tokens, token), append(going, job)
			}
		}
		jobs = going
		logits, err = r.worker.call(ctx, "step", arguments{"keep": keep, "tokens": tokens}, nil)
	}
	return err
}
