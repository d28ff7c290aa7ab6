package conformance

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/recorder/model"
)

// tolerance allows for f32 sums taken in another order.
const tolerance = 2e-4

// Open opens a checkpoint in f32, with an adapter unless adapterDir is empty.
// The suite closes it.
type Open = func(t *testing.T, dir, adapterDir string) model.Model

// Run checks a back end on the tiny Llama, Qwen2, Qwen3 and SmolLM3, and on the adapters.
func Run(t *testing.T, open Open) {
	for _, name := range []string{"llama", "qwen2", "qwen3", "smollm3"} {
		t.Run(name, func(t *testing.T) { RunFamily(t, open, name) })
	}
	for _, pair := range [][2]string{{"llama", "adapter"}, {"qwen3", "adapter-qwen3"}} {
		t.Run(pair[1], func(t *testing.T) {
			m := open(t, Dir(pair[0]), Dir(pair[1]))
			defer m.Close()
			if m.Info().Adapter == "" {
				t.Error("Info does not name the adapter")
			}
			suite{m, Cases(t, pair[1])}.references(t, tolerance)
		})
	}
}

// RunFamily checks a back end on one of [Dir]'s checkpoints.
func RunFamily(t *testing.T, open Open, name string) {
	s := suite{open(t, Dir(name), ""), Cases(t, name)}
	defer s.model.Close()
	t.Run("info", s.info)
	t.Run("references", func(t *testing.T) { s.references(t, tolerance) })
	t.Run("batch", s.batch)
	t.Run("strength 0", s.strengthZero)
	t.Run("cached prefix", s.cachedPrefix)
	t.Run("plain text", s.plainText)
	t.Run("sites", s.sites)
	t.Run("generation", s.generation)
	t.Run("bad queries", s.badQueries)
}

// RunReal checks a back end on [RealModel], downloading it if need be.
func RunReal(t *testing.T, open Open) {
	m := open(t, need.Model(t, RealModel), "")
	defer m.Close()
	suite{m, Cases(t, "smollm2")}.references(t, 1e-3)
}

type suite struct {
	model model.Model
	cases []Case // the first has options and reads, and no edits
}

func (s suite) ask(t *testing.T, queries ...model.Query) []model.Answer {
	t.Helper()
	answers, err := s.model.Ask(t.Context(), queries)
	if err != nil || len(answers) != len(queries) {
		t.Fatalf("%d answers to %d queries: %v", len(answers), len(queries), err)
	}
	return answers
}

func (s suite) info(t *testing.T) {
	info, states := s.model.Info(), s.cases[0].Answer.States
	if info.Blocks != len(states[1]) || info.Width != len(states[0][0]) || info.Heads*info.HeadWidth != len(states[1][0]) {
		t.Errorf("%+v is not the checkpoint's shape", info)
	}
	if info.Name == "" || info.Backend == "" || info.DType == "" || info.Adapter != "" || info.Synthetic {
		t.Errorf("%+v does not describe the checkpoint", info)
	}
}

func (s suite) references(t *testing.T, tolerance float64) {
	var gap Gap
	for _, c := range s.cases {
		gap = gap.max(Compare(t, c.Name, s.ask(t, c.Query)[0], c.Answer, tolerance))
	}
	t.Logf("largest gaps from Transformers: log-probability %.2g, state %.2g absolute and %.2g relative", gap.LogProb, gap.State, gap.Relative)
}

// batch asks every case twice in one call: edited and plain prompts then share
// their tokens, and none may see another's edit.
func (s suite) batch(t *testing.T) {
	cases := slices.Clone(s.cases)
	slices.Reverse(cases)
	cases = append(cases, s.cases...)
	var queries []model.Query
	for _, c := range cases {
		queries = append(queries, c.Query)
	}
	for i, got := range s.ask(t, queries...) {
		Compare(t, cases[i].Name, got, cases[i].Answer, tolerance)
	}

	// Suffixes of unequal length after one prefix, one of them a prefix of the rest.
	queries = nil
	for i := range 9 {
		q := s.cases[0].Query
		q.Lead += strings.Repeat(" you played A", i%5) + strings.Repeat(" B", i/2)
		queries = append(queries, q)
	}
	for i, got := range s.ask(t, queries...) {
		Compare(t, queries[i].Lead, got, s.ask(t, queries[i])[0], tolerance)
	}
	s.ask(t)
}

func (s suite) strengthZero(t *testing.T) {
	plain := s.cases[0].Query
	for _, c := range s.cases {
		if len(c.Query.Edits) == 0 {
			continue
		}
		q := plain
		q.Edits = slices.Clone(c.Query.Edits)
		for i := range q.Edits {
			q.Edits[i].Strength = 0
		}
		answers := s.ask(t, q, plain)
		Compare(t, c.Name, answers[0], answers[1], 0)
	}
}

// cachedPrefix reads tokens that an earlier call computed without reading them,
// and checks that answers own their memory.
func (s suite) cachedPrefix(t *testing.T) {
	c := s.cases[0]
	s.ask(t, s.cases[1].Query)
	s.ask(t, model.Query{Messages: c.Query.Messages, Lead: c.Query.Lead + " and more", Options: []string{" A"}})
	first := s.ask(t, c.Query)[0]
	s.ask(t, s.cases[1].Query)
	Compare(t, "after other calls", first, c.Answer, tolerance)
	for _, states := range first.States {
		for _, state := range states {
			clear(state)
		}
	}
	Compare(t, "after the caller changed an answer", s.ask(t, c.Query)[0], c.Answer, tolerance)
	bare := model.Query{Messages: c.Query.Messages, Lead: c.Query.Lead}
	Compare(t, "nothing asked", s.ask(t, bare)[0], model.Answer{Prompt: c.Answer.Prompt, Tokens: c.Answer.Tokens}, 0)
}

// plainText spells out the template of a stored case, which must change nothing.
func (s suite) plainText(t *testing.T) {
	c := s.cases[0]
	q, rest := c.Query, strings.TrimSuffix(c.Answer.Prompt, c.Query.Lead)
	q.Plain, q.Think, q.Messages, q.Reads = true, 5, nil, slices.Clone(q.Reads)
	for _, message := range c.Query.Messages {
		var before string
		before, rest, _ = strings.Cut(rest, message.Content)
		q.Messages = append(q.Messages, model.Message{Role: "system", Content: before}, message)
	}
	q.Messages = append(q.Messages, model.Message{Role: "system", Content: rest})
	for i, read := range q.Reads {
		if read.At.End > 0 {
			q.Reads[i].At.Message = 2*read.At.Message + 1
		}
	}
	Compare(t, c.Name, s.ask(t, q)[0], c.Answer, tolerance)
}

// sites checks what must hold of any architecture. Package peer has stored answers.
func (s suite) sites(t *testing.T) {
	c, blocks := s.cases[0], s.model.Info().Blocks
	sites := []model.Site{model.Residual, model.AttentionOutput, model.MLP, model.Heads, model.Attention}
	q := c.Query
	q.Options, q.Reads = []string{"X"}, []model.Read{{Site: model.Residual, Layers: []int{blocks - 1}}}
	for _, site := range append(sites, model.Lens) {
		q.Reads = append(q.Reads, model.Read{Site: site, Layers: []int{blocks}})
	}
	a := s.ask(t, q)[0]
	for i, before := range a.States[0][0] {
		if sum := before + a.States[2][0][i] + a.States[3][0][i]; math.Abs(float64(sum-a.States[1][0][i])) > tolerance {
			t.Fatalf("the block's two outputs take %g to %g, but the block gives %g", before, sum, a.States[1][0][i])
		}
	}
	if lens := float64(a.States[len(sites)+1][0][0]); math.Abs(lens-a.LogProbs[0]) > tolerance {
		t.Errorf("the last layer's lens gives %g, and the model %g", lens, a.LogProbs[0])
	}
	// A state put back in its place changes nothing, and nor does a boost of nothing.
	edits := []model.Edit{{Op: model.Boost, Site: model.Attention, Layer: blocks, Vector: make([]float32, len(a.States[len(sites)][0])), Strength: 1}}
	for i, site := range sites {
		edits = append(edits, model.Edit{Op: model.Replace, Site: site, Layer: blocks, Vector: a.States[i+1][0], Strength: 1})
	}
	for _, e := range edits {
		q = c.Query
		q.Edits = []model.Edit{e}
		Compare(t, string(e.Op)+" at "+string(e.Site), s.ask(t, q)[0], c.Answer, tolerance)
	}
}

func (s suite) generation(t *testing.T) {
	with := func(g model.Generation) model.Query {
		g.MaxTokens = 12
		return model.Query{Messages: s.cases[0].Query.Messages, Lead: s.cases[0].Query.Lead, Generate: &g}
	}
	one, two := with(model.Generation{Temperature: 1, Seed: 1}), with(model.Generation{Temperature: 1, Seed: 2})
	answers := s.ask(t, one, two, with(model.Generation{}), with(model.Generation{Temperature: 1e-6}))
	if again := s.ask(t, one)[0].Text; again != answers[0].Text || again == answers[1].Text {
		t.Errorf("seed 1 gave %q and %q; seed 2 gave %q", answers[0].Text, again, answers[1].Text)
	}
	if answers[2].Text != answers[3].Text {
		t.Errorf("greedy gave %q, but a temperature near 0 gave %q", answers[2].Text, answers[3].Text)
	}
	letters := []rune(answers[0].Text)
	if len(letters) < 4 {
		t.Fatalf("the sample %q is too short to stop", answers[0].Text)
	}
	stop := strings.TrimRight(string(letters[len(letters)/2:]), "\uFFFD")
	want, _, _ := strings.Cut(answers[0].Text, stop)
	one.Generate.Stop = []string{"never written", stop}
	if got := s.ask(t, one)[0].Text; got != want {
		t.Errorf("stopping at %q gave %q, want %q", stop, got, want)
	}
}

func (s suite) badQueries(t *testing.T) {
	info, good := s.model.Info(), s.cases[0]
	huge := slices.Repeat([]float32{math.MaxFloat32}, info.Width)
	for want, spoil := range map[string]func(*model.Query){
		"no messages":  func(q *model.Query) { q.Messages = nil },
		"no layer 0":   func(q *model.Query) { q.Reads = []model.Read{{Site: model.Heads, Layers: []int{0}}} },
		"no layer 99":  func(q *model.Query) { q.Reads = []model.Read{{Site: model.Residual, Layers: []int{99}}} },
		"no message 7": func(q *model.Query) { q.Reads = []model.Read{{Site: model.Residual, At: model.Position{Message: 7}}} },
		"vector has 1": func(q *model.Query) {
			q.Edits = []model.Edit{{Op: model.Add, Site: model.Residual, Vector: []float32{1}}}
		},
		"weaken any edit": func(q *model.Query) {
			q.Edits = []model.Edit{{Op: model.Add, Site: model.Residual, Vector: huge, Strength: 10}}
		},
		"joins the end": func(q *model.Query) { q.Lead, q.Options = "you ", []string{"played"} },
		"do not fit":    func(q *model.Query) { q.Generate = &model.Generation{MaxTokens: math.MaxInt} },
		"far past":      func(q *model.Query) { q.Lead = strings.Repeat("a", 20<<20) },
	} {
		q := good.Query
		spoil(&q)
		_, err := s.model.Ask(t.Context(), []model.Query{good.Query, q})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "query 1") {
			t.Errorf("got %v, want an error about query 1 with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.model.Ask(ctx, []model.Query{good.Query}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	Compare(t, "after bad queries", s.ask(t, good.Query)[0], good.Answer, tolerance)
}
