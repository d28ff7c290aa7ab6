package chat

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"strings"

	"beliefscope/recorder/model"
)

// Ask answers queries with a runner. Those that think take one run for the
// reasoning; then all take one for the answer.
func (c *Chat) Ask(ctx context.Context, info model.Info, runner Runner, queries []model.Query) ([]model.Answer, error) {
	prompts := make([]*prompt, len(queries))
	for i, q := range queries {
		err := q.Check(info)
		if err == nil {
			prompts[i], err = c.open(q)
		}
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
	}
	answers := make([]model.Answer, len(queries))
	if err := c.reason(ctx, runner, prompts, answers); err != nil {
		return nil, err
	}
	var b batch
	for i, p := range prompts {
		if answers[i].Invalid {
			continue
		}
		job, err := p.job(info)
		var w *writer
		if g := p.query.Generate; g != nil && err == nil {
			w, err = c.newWriter(*g, answerStream), p.fits(p.ids, g.MaxTokens)
		}
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
		answers[i].Prompt, answers[i].Tokens = p.text, len(p.ids)
		b.add(i, job, w)
	}
	results, err := b.run(ctx, runner)
	if err != nil {
		return nil, err
	}
	for j, i := range b.queries {
		if err := results[j].checkFinite(b.jobs[j]); err != nil {
			return nil, fmt.Errorf("query %d: %w: weaken any edit, and use bf16 or f32 rather than f16", i, err)
		}
		answers[i].LogProbs, answers[i].States = results[j].LogProbs, results[j].States
		if w := b.writers[j]; w != nil {
			answers[i].Text = w.text
		}
	}
	return answers, nil
}

// reason extends each thinking prompt past its reasoning, or marks its answer invalid.
func (c *Chat) reason(ctx context.Context, runner Runner, prompts []*prompt, answers []model.Answer) error {
	var b batch
	for i, p := range prompts {
		if !p.think {
			continue
		}
		job, err := p.reasoningJob()
		if err != nil {
			return fmt.Errorf("query %d: %w", i, err)
		}
		b.add(i, job, c.newReasoner(p))
	}
	if _, err := b.run(ctx, runner); err != nil {
		return err
	}
	for j, i := range b.queries {
		p, w := prompts[i], b.writers[j]
		answers[i].Thought = strings.TrimSpace(w.text)
		if w.stopped {
			p.text += w.text + c.thinking.end + c.thinking.rest
		} else {
			answers[i].Prompt, answers[i].Tokens, answers[i].Invalid = p.text, len(p.ids), true
		}
	}
	return nil
}

// newReasoner samples as the query's generation does. Where that is greedy, under
// which reasoning tends to loop, it samples as the checkpoint recommends, seeded by
// the prompt, so that equal queries still give equal answers.
func (c *Chat) newReasoner(p *prompt) *writer {
	g := model.Generation{MaxTokens: p.query.Think, Stop: []string{c.thinking.end}}
	if answer := p.query.Generate; answer != nil {
		g.Temperature, g.Seed = answer.Temperature, answer.Seed
	}
	if g.Temperature > 0 {
		return c.newWriter(g, thoughtStream)
	}
	seed := fnv.New64a()
	fmt.Fprint(seed, g.Seed, p.text)
	g.Seed = seed.Sum64()
	w := c.newWriter(g, thoughtStream)
	w.sampling = c.reasoning
	return w
}

func (p *prompt) reasoningJob() (Job, error) {
	if err := p.tokenize(); err != nil {
		return Job{}, err
	}
	if err := p.fits(p.ids, p.query.Think); err != nil {
		return Job{}, err
	}
	edits, err := p.edits(true)
	return Job{Tokens: p.ids, Edits: edits}, err
}

// batch is the jobs of one run, with the query and the writer of each.
type batch struct {
	jobs    []Job
	queries []int
	writers []*writer
}

func (b *batch) add(query int, job Job, w *writer) {
	if w != nil {
		job.Next = w.next
	}
	b.jobs, b.queries, b.writers = append(b.jobs, job), append(b.queries, query), append(b.writers, w)
}

func (b *batch) run(ctx context.Context, runner Runner) ([]Result, error) {
	if err := ctx.Err(); err != nil || len(b.jobs) == 0 {
		return nil, err
	}
	results, err := runner.Run(ctx, b.jobs)
	if err != nil {
		return nil, err
	}
	for j, w := range b.writers {
		if w != nil && w.err != nil {
			return nil, fmt.Errorf("query %d: %w", b.queries[j], w.err)
		}
	}
	return results, nil
}

func (r Result) checkFinite(job Job) error {
	for i, read := range r.States {
		for j, state := range read {
			for column, x := range state {
				if x-x != 0 {
					return fmt.Errorf("read %d has %v at layer %d, column %d", i, x, job.Reads[i].Layers[j], column)
				}
			}
		}
	}
	for i, logProb := range r.LogProbs {
		if math.IsNaN(logProb) {
			return fmt.Errorf("the log-probability of option %d is NaN", i)
		}
	}
	return nil
}
