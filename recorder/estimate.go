package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"beliefscope/data"
	"beliefscope/recorder/model"
)

// Plan is what a recording would take, extrapolated from a few episodes.
type Plan struct {
	// Prompt is one of the prompts, as the model reads it.
	Prompt string
	// Episodes counts those of the shard; Tried, those that were played.
	Episodes, Tried int
	// Tokens counts prompt tokens, before shared prefixes are taken off.
	Tokens int64
	Time   time.Duration
	Bytes  int64
	// Usage is what a server would count, and perhaps charge for.
	Usage model.Usage
}

// String gives the sample prompt, then the estimates.
func (p Plan) String() string {
	tokens := fmt.Sprintf("%d prompt tokens, before shared prefixes are taken off", p.Tokens)
	if u := p.Usage; u.Requests > 0 {
		tokens = fmt.Sprintf("%d requests, with %d input tokens and %d output tokens as the server counts them", u.Requests, u.Input, u.Output)
	}
	return fmt.Sprintf("%s\n\n%d episodes, estimated from %d:\n  %s\n  %s\n  %.1f MB on disk",
		p.Prompt, p.Episodes, p.Tried, tokens, p.Time.Round(time.Second), float64(p.Bytes)/1e6)
}

// Estimate plays one batch of episodes, writes nothing, and says what [Record]
// would take. An experiment that first fits a probe fits it here too, on fewer
// episodes.
func Estimate(ctx context.Context, e Experiment, m model.Model, o Options) (plan Plan, err error) {
	run, err := newRun(e, m, o)
	if err != nil {
		return Plan{}, err
	}
	counter := run.tally
	defer func() { err = errors.Join(err, e.close()) }()
	// measure adds the cost of a step to the plan, as if it were scale times larger.
	measure := func(step func() (scale float64, err error)) error {
		start := time.Now()
		counter.tokens, counter.usage = 0, model.Usage{}
		scale, err := step()
		plan.Time += time.Duration(scale * float64(time.Since(start)))
		plan.Tokens += int64(scale * float64(counter.tokens))
		addUsage(&plan.Usage, counter.usage, scale)
		return err
	}
	if e.Prepare != nil {
		run.trial = &trial{}
		if err := measure(func() (float64, error) {
			err := e.Prepare(ctx, run)
			return max(1, float64(run.trial.wanted)/float64(max(1, run.trial.played))), err
		}); err != nil {
			return plan, err
		}
	}
	share := run.share()
	plan.Episodes, plan.Tried = len(share), min(len(share), run.options.Batch)
	scale := float64(plan.Episodes) / float64(max(1, plan.Tried))
	err = measure(func() (float64, error) {
		return scale, run.each(ctx, "", share[:plan.Tried], e.Play, func(_ int, rows []data.Row) error {
			for _, row := range run.keepLayers(rows) {
				if plan.Prompt == "" {
					plan.Prompt = row.Prompt
				}
				plan.Bytes += int64(scale * float64(size(row)))
			}
			return nil
		})
	})
	counter.report(run.options)
	return plan, err
}

// trial counts the unrecorded episodes of a dry run, which plays at most
// trialEpisodes of each set.
type trial struct{ wanted, played int }

const trialEpisodes = 24

// size is about what a row takes on disk, with bf16 states.
func size(row data.Row) int {
	text, _ := json.Marshal(row.Values) // values that do not encode are the writer's to report
	bytes := len(text) + len(row.Prompt)
	for _, layers := range row.States {
		for _, state := range layers {
			bytes += 2 * len(state)
		}
	}
	return bytes
}

func addUsage(total *model.Usage, u model.Usage, scale float64) {
	total.Requests += int64(scale * float64(u.Requests))
	total.Input += int64(scale * float64(u.Input))
	total.Output += int64(scale * float64(u.Output))
}
