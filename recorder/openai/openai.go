package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"beliefscope/recorder/model"
)

const (
	defaultSamples = 20
	mostSamples    = 10_000
)

// Options say where the server is and how to use it. Only BaseURL is required.
type Options struct {
	// BaseURL is the address before "/chat/completions", such as http://127.0.0.1:8080/v1.
	BaseURL string
	// Samples above 0 counts that many answers to each question. Zero takes
	// log-probabilities, or 20 samples from a server that gives none.
	Samples int
	// Concurrency bounds the requests under way at once. The default is 4.
	Concurrency int
	// Timeout bounds one try of a request. The default is 5 minutes.
	Timeout time.Duration
	// Progress receives news of retries. It may be nil.
	Progress io.Writer
}

// remote is a model behind a server.
type remote struct {
	dialect
	client *client
	opts   Options
	info   model.Info
	// lengths holds, by its text, the tokens of a greeting whose answer has begun.
	lengths sync.Map
	noting  sync.Mutex
}

// Open reaches the model of this name on a server.
func Open(ctx context.Context, name string, opts Options) (model.Model, error) {
	if opts.Samples < 0 || opts.Samples > mostSamples || opts.Concurrency < 0 || opts.Timeout < 0 {
		return nil, fmt.Errorf("%d samples, %d requests at once and a time-out of %v: use positive numbers, and at most %d samples",
			opts.Samples, opts.Concurrency, opts.Timeout, mostSamples)
	}
	opts.Concurrency, opts.Timeout = cmp.Or(opts.Concurrency, 4), cmp.Or(opts.Timeout, 5*time.Minute)
	opts.Progress = cmp.Or(opts.Progress, io.Discard)
	m := &remote{opts: opts, info: model.Info{Name: name, Backend: "openai"}}
	var err error
	if m.client, err = newClient(name, opts, m.note); err != nil {
		return nil, err
	}
	if m.dialect, err = learn(ctx, m.client, opts.Samples); err != nil {
		return nil, err
	}
	m.info.Revision = m.client.served
	m.info.Probabilities = fmt.Sprintf("log-probabilities, top %d", m.top)
	if m.top == 0 {
		if m.biased != nil {
			return nil, m.biased
		}
		m.info.Probabilities = fmt.Sprintf("%d samples", cmp.Or(opts.Samples, defaultSamples))
	}
	if !m.continues {
		m.info.Probabilities += ", lead by instruction"
	}
	m.note("%s serves %s; option probabilities come from %s", m.client.host, m.info.Revision, m.info.Probabilities)
	if m.direct.varied["temperature"] == nil {
		m.note("The server takes no temperature, so stated beliefs are sampled, not greedy.")
	}
	return m, nil
}

func (m *remote) note(format string, args ...any) {
	m.noting.Lock()
	defer m.noting.Unlock()
	fmt.Fprintf(m.opts.Progress, format+"\n", args...)
}

func (m *remote) Info() model.Info { return m.info }

func (m *remote) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	for i, q := range queries {
		if err := cmp.Or(q.Check(m.info), m.check(q)); err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
	}
	for _, q := range queries {
		if q.Think > 0 && m.thinking == nil {
			t := trial{ctx: ctx, client: m.client, settings: fields{m.limit: max(q.Think, fewestTokens)}}
			thinking := t.mode(thinkingOn)
			thinking.varied["n"] = m.direct.varied["n"]
			if t.failure != nil {
				return nil, t.failure
			}
			m.thinking = &thinking
		}
	}
	answers := make([]model.Answer, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(m.opts.Concurrency)
	for i, q := range queries {
		group.Go(func() error { return (&question{remote: m, Query: q, answer: &answers[i]}).ask(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}

func (m *remote) check(q model.Query) error {
	switch {
	case q.Plain:
		return errors.New("a server puts every prompt in its chat template, and this one is plain text: use the native or transformers back end")
	case q.Think == 0 && m.reasons:
		return fmt.Errorf("%s reasons before every answer: give it room with --think, as in --think 2000", m.info.Name)
	case q.Think > 0 && m.top > 0 && len(q.Options) > 0:
		return errors.New("a server cannot score options after reasoning: add --samples N to count its answers")
	}
	return nil
}

func (m *remote) Close() error {
	m.client.http.HTTPClient.CloseIdleConnections()
	return nil
}
