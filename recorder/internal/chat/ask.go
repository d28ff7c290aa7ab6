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
	prompts, jobs := make([]*prompt, len(queries)), make([]Job, len(queries))
	bytes := 0
	for i, q := range queries {
		err := q.Check(info)
		if err == nil {
			prompts[i], err = c.open(q)
		}
		if err == nil {
			jobs[i], err = prompts[i].firstJob(info)
		}
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
		bytes += prompts[i].readBytes(info)
	}
	if err := checkMemory(bytes); err != nil {
		return nil, err
	}
	answers := make([]model.Answer, len(queries))
	if err := c.reason(ctx, runner, prompts, jobs, answers); err != nil {
		return nil, err
	}
	var b batch
	for i, p := range prompts {
		if answers[i].Invalid {
			continue
		}
		var err error
		if p.think {
			jobs[i], err = p.job(info)
		}
		var w *writer
		if g := p.query.Generate; g != nil && err == nil {
			w, err = c.newWriter(*g, answerStream), p.fits(p.ids, g.MaxTokens)
		}
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
		p.describe(&answers[i])
		if w != nil || len(jobs[i].Options)+len(jobs[i].Reads) > 0 {
			b.add(i, jobs[i], w)
		}
	}
	results, err := b.run(ctx, runner)
	if err != nil {
		return nil, err
	}
	for j, i := range b.queries {
		if err := results[j].checkFinite(b.jobs[j]); err != nil {
			return nil, fmt.Errorf("query %d: %w: weaken any edit, and use bf16 or f32 rather than f16", i, err)
		}
		answers[i].LogProbs = results[j].LogProbs
		prompts[i].deliver(&answers[i], results[j].States)
		if w := b.writers[j]; w != nil {
			answers[i].Text, answers[i].Cut = w.text, !w.ended && !w.stopped
		}
	}
	return answers, nil
}

// reason extends each thinking prompt past its reasoning, or marks its answer invalid.
func (c *Chat) reason(ctx context.Context, runner Runner, prompts []*prompt, jobs []Job, answers []model.Answer) error {
	var b batch
	for i, p := range prompts {
		if p.think {
			b.add(i, jobs[i], c.newReasoner(p))
		}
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
			p.describe(&answers[i])
			answers[i].Invalid = true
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

// firstJob is that of the reasoning, if there is any, and else that of the answer.
func (p *prompt) firstJob(info model.Info) (Job, error) {
	if !p.think {
		return p.job(info)
	}
	if err := p.tokenize(); err != nil {
		return Job{}, err
	}
	if err := p.fits(p.ids, p.query.Think); err != nil {
		return Job{}, err
	}
	var places []model.Position
	for _, read := range p.query.Reads {
		places = append(places, read.At)
	}
	for _, edit := range p.query.Edits {
		places = append(places, edit.At)
	}
	for _, at := range places {
		if at.Tokens > p.mostTokens() || at.Tokens <= -p.mostTokens() {
			return Job{}, fmt.Errorf("no token %d: with its reasoning, the prompt has at most %d tokens", at.Tokens-1, p.mostTokens())
		}
	}
	edits, err := p.edits(info, true)
	return Job{Tokens: p.ids, Edits: edits}, err
}

// mostTokens bounds the prompt's final length, before any reasoning.
func (p *prompt) mostTokens() int {
	if !p.think {
		return len(p.ids)
	}
	return len(p.ids) + p.query.Think + len(p.thinking.rest) + len(p.query.Lead) // no token is shorter than a byte
}

// describe fills in what is known of an answer without running the model.
func (p *prompt) describe(a *model.Answer) {
	a.Prompt, a.Tokens, a.IDs, a.Ends, a.ReadAt = p.text, len(p.ids), p.ids, p.ends, p.readAt
	if p.readAt != nil {
		a.States = make([][][]float32, len(p.readAt))
	}
}

// batch is the jobs of one run, with the query and the writer of each.
type batch struct {
	jobs    []Job
	queries []int
	writers []*writer
}

func (b *batch) add(query int, job Job, w *writer) {
	if w != nil {
		job.Next, job.Most = w.next, w.settings.MaxTokens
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
