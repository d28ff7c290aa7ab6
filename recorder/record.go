package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// A piece is written after this long or this many episodes, which bounds the
// work that a kill can lose.
const (
	flushEvery    = 10 * time.Second
	flushEpisodes = 200
)

// The limits on a run's size.
const (
	maxEpisodes   = 10_000_000
	maxUnrecorded = 100_000 // of one set, all of whose rows are held in memory
	maxBatch      = 4096
	maxThink      = 1_000_000
)

// Options says where and how much to record. Only Out is required.
type Options struct {
	// Out is the recording's folder. A partial recording there is resumed.
	Out string
	// Episodes overrides the experiment's own number.
	Episodes int
	Seed     uint64
	// Shard, from 0 to Shards-1, takes every Shards-th episode. Zero Shards takes all.
	Shard, Shards int
	// Batch is how many episodes share a call to the model (default 8, or 32 with Reason).
	Batch int
	// Layers keeps only these layers of each read (default: all).
	Layers []int
	// Think is the budget, in tokens, of a model's own thinking mode in every query (default: off).
	Think int
	// Reason is the same for any chat model, which is asked to reason: see [Reasoning].
	Reason int
	// Command is stored in the manifest as the way to make the recording again.
	Command string
	// Inputs are the files that the run reads, by the setting or flag that names each. The recording keeps a copy.
	Inputs map[string]data.Input
	// Progress receives progress reports, if set.
	Progress io.Writer
}

// Check refuses options past a limit. [Record] does so too, but this needs no model.
func (o Options) Check() error {
	if o.Think < 0 || o.Reason < 0 || o.Think > 0 && o.Reason > 0 {
		return fmt.Errorf("think is %d and reason is %d: give one of them, as a positive number of tokens", o.Think, o.Reason)
	}
	return cmp.Or(within("episodes", o.Episodes, maxEpisodes), within("shards", o.Shards, maxEpisodes),
		within("batch", o.Batch, maxBatch), within("think", o.Think, maxThink), within("reason", o.Reason, maxThink))
}

func within(name string, n, limit int) error {
	if n > limit {
		return fmt.Errorf("%s is %d, and the limit on %[1]s is %[3]d: give a smaller number", name, n, limit)
	}
	return nil
}

// Record runs the episodes that o.Out does not hold yet. Whatever ends it, the
// episodes written so far stay, and the same call carries on from them.
func Record(ctx context.Context, e Experiment, m model.Model, o Options) (err error) {
	run, err := newRun(e, m, o)
	if err != nil {
		return err
	}
	if o.Out == "" {
		return errors.New("record: no folder to write to: set Options.Out")
	}
	w, err := data.Create(o.Out, run.manifest)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close(), e.close()) }()
	run.writer = w
	for _, warning := range w.Warnings() {
		fmt.Fprintln(run.options.Progress, "warning:", warning)
	}

	todo := slices.DeleteFunc(run.share(), w.Has)
	if (len(todo) > 0 || len(w.Damaged()) > 0) && e.Prepare != nil {
		if err := e.Prepare(ctx, run); err != nil {
			return fmt.Errorf("preparing %s: %w", e.Name, err)
		}
	}
	// Not before the first rows, so that a run which fails at once leaves its folder free.
	keepInputs := sync.OnceValue(func() error { return w.Keep(o.Inputs) })
	flushed, held, added := time.Now(), 0, 0
	err = run.each(ctx, "", todo, e.Play, func(index int, rows []data.Row) error {
		if err := keepInputs(); err != nil {
			return err
		}
		for _, row := range rows {
			for i := 0; o.Think+o.Reason == 0 && i < len(e.Thoughts); i++ { // a server may reason unasked
				delete(row.Values, e.Thoughts[i].Name)
			}
		}
		if err := w.Add(index, run.keepLayers(rows)); err != nil {
			return err
		}
		// A batch's episodes come all at once, so the clock is read after its last.
		if held, added = held+1, added+1; held < flushEpisodes && (added%run.options.Batch != 0 || time.Since(flushed) < flushEvery) {
			return nil
		}
		flushed, held = time.Now(), 0
		return w.Flush()
	})
	if err != nil {
		// A failed flush repeats the first error's cause, so it is not reported.
		_ = w.Flush()
		return fmt.Errorf("%w\n%s keeps the episodes written so far: run the same command to resume", err, o.Out)
	}
	if err := keepInputs(); err != nil {
		return err
	}
	run.tally.report(run.options)
	return w.Finish()
}

// Run is a recording under way, as an experiment's Prepare sees it.
type Run struct {
	// Model is the model being recorded.
	Model model.Model

	tally    *tally
	options  Options
	manifest data.Manifest
	// kept lists, for each read, the places of the stored layers among those read.
	kept map[string][]int
	// A dry run has a trial in place of a writer.
	writer *data.Writer
	trial  *trial
}

func newRun(e Experiment, m model.Model, o Options) (*Run, error) {
	o.Episodes = cmp.Or(o.Episodes, e.Episodes)
	if o.Batch == 0 && o.Reason > 0 {
		o.Batch = 32 // so that few texts are left to be written alone
	}
	o.Batch = cmp.Or(o.Batch, 8)
	if e.Alone {
		o.Batch = 1
	}
	o.Shards = cmp.Or(o.Shards, 1)
	o.Progress = cmp.Or(o.Progress, io.Discard)
	switch {
	case e.Play == nil || m == nil:
		return nil, errors.New("record: an experiment with a Play function, and a model, are both needed")
	case o.Episodes < 1 || o.Batch < 1:
		return nil, fmt.Errorf("record: %d episodes, in batches of %d: use positive numbers", o.Episodes, o.Batch)
	case o.Shard < 0 || o.Shard >= o.Shards:
		return nil, fmt.Errorf("record: there is no shard %d of %d: count from 0 to %d", o.Shard, o.Shards, o.Shards-1)
	}
	if err := o.Check(); err != nil {
		return nil, err
	}
	if e.NeedsStates && !m.Info().HasStates() {
		return nil, fmt.Errorf("cannot record %s: %w", e.Name, model.ErrNoStates)
	}
	switch info := m.Info(); {
	case o.Think > 0:
		m = thinker{m, o.Think}
	case o.Reason > 0 && !info.Chats():
		return nil, fmt.Errorf("%w: %s is no chat model, so leave out --reason", model.ErrRefused, info.Name)
	case o.Reason > 0:
		m = Reasoning(m, o.Reason)
	}
	counter := &tally{Model: m, kinds: map[string]answered{}}
	run := &Run{Model: counter, tally: counter, options: o}
	return run, run.describe(e)
}

// share lists the episodes of this shard.
func (r *Run) share() []int {
	var indices []int
	for i := r.options.Shard; i < r.options.Episodes; i += r.options.Shards {
		indices = append(indices, i)
	}
	return indices
}

// Each plays n episodes that are not recorded, such as a probe's training
// episodes, and returns their rows in order. Each set name has seeds of its
// own, disjoint from those of the recorded episodes.
func (r *Run) Each(ctx context.Context, set string, n int, play func(context.Context, Episode) ([]data.Row, error)) ([][]data.Row, error) {
	if set == "" {
		return nil, errors.New("record: a set of unrecorded episodes needs a name, such as \"train\"")
	}
	if err := within(set+" episodes", n, maxUnrecorded); err != nil {
		return nil, err
	}
	if r.trial != nil {
		r.trial.wanted += n
		n = min(n, trialEpisodes)
		r.trial.played += n
	}
	var episodes [][]data.Row
	err := r.each(ctx, set, list.UpTo(n), play, func(_ int, rows []data.Row) error {
		episodes = append(episodes, rows)
		return nil
	})
	return episodes, err
}

func (r *Run) each(ctx context.Context, set string, indices []int,
	play func(context.Context, Episode) ([]data.Row, error), keep func(int, []data.Row) error,
) error {
	bar := newProgress(r.options.Progress, r.manifest.Experiment, set, len(indices))
	defer bar.close()
	if set == "" && !r.Model.Info().HasStates() {
		play = withoutStates(play)
	}
	for group := range slices.Chunk(indices, r.options.Batch) {
		if err := cmp.Or(ctx.Err(), r.tally.hopeless(r.options)); err != nil {
			return err
		}
		rows := make([][]data.Row, len(group))
		err := together(ctx, r.Model, len(group), func(place int, m model.Model) (err error) {
			episode := Episode{Index: group[place], seed: r.options.Seed, set: set}
			episode.Model = planted.InEpisode(m, episode.Rand("planted noise").Uint64())
			rows[place], err = play(ctx, episode)
			if err != nil {
				return fmt.Errorf("episode %d: %w", group[place], err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for place, index := range group {
			if err := keep(index, rows[place]); err != nil {
				return err
			}
		}
		bar.add(len(group))
	}
	return nil
}

// withoutStates lets an episode that only stores states play with a model that gives none.
func withoutStates(play func(context.Context, Episode) ([]data.Row, error)) func(context.Context, Episode) ([]data.Row, error) {
	return func(ctx context.Context, episode Episode) ([]data.Row, error) {
		episode.Model = unread{episode.Model}
		rows, err := play(ctx, episode)
		for i := range rows {
			rows[i].States = nil
		}
		return rows, err
	}
}

// unread answers each read with no layers, and keeps it from the model.
type unread struct{ model.Model }

func (u unread) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	plain := slices.Clone(queries)
	for i := range plain {
		plain[i].Reads = nil
	}
	answers, err := u.Model.Ask(ctx, plain)
	for i := range answers {
		answers[i].States = make([][][]float32, len(queries[i].Reads))
	}
	return answers, err
}
