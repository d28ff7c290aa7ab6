package live_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games/kuhn"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/internal/conformance/peer"
	"beliefscope/recorder/live"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/trained"
)

func openNative(_ *testing.T, dir, _ string) model.Model { return must(live.Open(dir)) }

func TestAgreesWithTransformerLens(t *testing.T)          { peer.Run(t, openNative) }
func TestRealModelAgreesWithTransformerLens(t *testing.T) { peer.RunReal(t, openNative, 1) }

func tiny(t *testing.T, name string) live.Model {
	m := must(live.Open(conformance.Dir(name)))
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func player(t *testing.T, name string, options native.Options) live.Model {
	m := must(trained.Open(name, "matrix-type", func(folder, _ string) (model.Model, error) { return native.Open(t.Context(), folder, options) }))
	t.Cleanup(func() { _ = m.Close() })
	return live.Model{Model: m}
}

// drawn fails unless every chart of the result can be drawn both ways.
func drawn(t *testing.T, r live.Result) live.Result {
	t.Helper()
	for _, c := range append([]chart.Chart{r.Chart()}, r.Charts()...) {
		for _, format := range []string{"svg", "vl.json"} {
			if err := c.Write(io.Discard, format); err != nil {
				t.Error(err)
			}
		}
	}
	return r
}

func where(df dataframe.DataFrame, column string, value any) dataframe.DataFrame {
	return df.Filter(dataframe.F{Colname: column, Comparator: series.Eq, Comparando: value})
}

func warns(r live.Result, words string) bool {
	return strings.Contains(strings.Join(r.Warnings(), " "), words)
}

func TestTheSweepFindsWhereThePlayerWasWired(t *testing.T) {
	pairs := must(live.Pairs(matrix.Repeated{MinRounds: 6, MaxRounds: 10}, 16, 1))
	wired := player(t, "trained:wired", native.Options{})
	tokens := must(wired.Tokens(pairs[0].Recipient)).Frame().Col("text").Records()
	cue := slices.IndexFunc(tokens, func(text string) bool { return strings.HasSuffix(text, "Question:") }) - len(tokens)
	sweep := func(m live.Model) live.Result { return drawn(t, must(m.Patch(pairs, live.From(cue-2)))) }

	r := sweep(wired)
	atCue := where(r.Frame(), "token", cue)
	if found := atCue.Col("found").Records(); !slices.Equal(found, []string{"false", "true", "true", "true", "false"}) {
		t.Errorf("at the cue, layers 0 to 4 are found %v", found)
	}
	if share, random := atCue.Col("share").Float()[2], atCue.Col("random").Float()[2]; share < 0.8 || random > share/2 {
		t.Errorf("at layer 2 the cue recovers %g, and a random vector %g", share, random)
	}
	if !strings.Contains(r.Summary(), "(cue) at layers 1 to 3") || len(r.Warnings()) > 0 {
		t.Errorf("the summary is %q, with the warnings %q", r.Summary(), r.Warnings())
	}
	if r := sweep(player(t, "trained:plays", native.Options{})); where(where(r.Frame(), "token", cue), "found", true).Nrow() > 0 || r.Summary() == "" {
		t.Errorf("a player that acts by another route gives %q", r.Summary())
	}
	for _, m := range []live.Model{player(t, "trained:wired", native.Options{RandomSeed: new(uint64(1))}), player(t, "trained:knows", native.Options{})} {
		if r := sweep(m); where(r.Frame(), "found", true).Nrow() > 0 || !warns(r, "no effect to recover") || !math.IsNaN(r.Frame().Col("share").Float()[0]) {
			t.Errorf("%s gives %q, with the warnings %q", m.Info().Name, r.Summary(), r.Warnings())
		}
	}
}

// spy counts the queries that make a model run, and keeps the last call's.
type spy struct {
	model.Model
	ran  *int
	last *[]model.Query
}

func spyOn(m model.Model) spy { return spy{m, new(0), new([]model.Query)} }

func (s spy) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers, err := s.Model.Ask(ctx, queries)
	for _, a := range answers {
		if a.LogProbs != nil || len(slices.Concat(a.States...)) > 0 {
			*s.ran++
		}
	}
	*s.last = queries
	return answers, err
}

func TestTheControlIsAsLongAsThePatchsChange(t *testing.T) {
	watched := spyOn(tiny(t, "llama"))
	m, pair := live.Model{Model: watched}, live.Pair{Recipient: live.Text("you played X", "X", "Y"), Donor: live.Text("you played Y", "X", "Y")}
	drawn(t, must(m.Patch([]live.Pair{pair}, live.Site(model.Heads), live.Layers(2))))
	patch, control := (*watched.last)[2].Edits[0], (*watched.last)[3].Edits[0]
	pair.Recipient.Reads = []model.Read{{Site: model.Heads, Layers: []int{2}}}
	own, width := must(m.Ask(t.Context(), []model.Query{pair.Recipient.Query}))[0].States[0][0], m.Info().HeadWidth
	var change, random float64
	for i := width; i < 2*width; i++ {
		change, random = change+math.Pow(float64(patch.Vector[i]-own[i]), 2), random+math.Pow(float64(control.Vector[i]), 2)
	}
	if !slices.Equal(control.Heads, []int{1}) || control.Op != model.Add || change == 0 || math.Abs(random/change-1) > 1e-4 {
		t.Errorf("the control %s to heads %v has the squared length %g, and the change %g", control.Op, control.Heads, random, change)
	}
}

func TestPairsOfUnequalLengthArePatchedAtTheirCommonEnding(t *testing.T) {
	m := tiny(t, "qwen2")
	pair := live.Pair{Recipient: live.Text("A, they played", "X", "Y"), Donor: live.Text("B B B, they played", "X", "Y")}
	last := where(where(must(m.Patch([]live.Pair{pair}, live.From(-2))).Frame(), "token", -1), "layer", m.Info().Blocks)
	runs := must(m.Ask(t.Context(), []model.Query{pair.Recipient.Query, pair.Donor.Query}))
	if got, want := last.Col("shift").Float()[0], runs[1].LogProbs[1]-runs[1].LogProbs[0]-runs[0].LogProbs[1]+runs[0].LogProbs[0]; math.Abs(got-want) > 1e-6 {
		t.Errorf("the donor's last state shifts the log-odds by %g, and its own run by %g", got, want)
	}
	if r := must(m.Patch(must(live.Pairs(kuhn.Recorded(), 2, 1)), live.Layers(2), live.NoControl())); !warns(r, "common ending") {
		t.Errorf("a game's pairs give the warnings %q", r.Warnings())
	}
}

func TestBadRequestsAreRefusedBeforeAnyWork(t *testing.T) {
	watched := spyOn(tiny(t, "llama"))
	m, short, long := live.Model{Model: watched}, live.Text("you played A,", "X", "Y"), live.Text("you played B or B,", "X", "Y")
	good, huge := live.Pair{Recipient: short, Donor: short}, live.Text(strings.Repeat("you played A ", 1000), "X", "Y")
	everything := huge.Query
	everything.Reads = slices.Repeat([]model.Read{{Site: model.Attention, At: model.Token(0), Onward: true}}, 40)
	edited := short
	edited.Edits = []model.Edit{{Op: model.Replace, Site: model.Attention, Layer: 1, Vector: make([]float32, 3), Strength: 1}}
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"no token 40: the prompt has tokens 0 to": failure(m.Attention(short, live.At(40))),
		"no token -41":                     failure(m.Lens(short, live.From(-41))),
		"pair 0: no token 9":               failure(m.Patch([]live.Pair{{Recipient: short, Donor: long}}, live.At(9))),
		"query 1: read 0: no token 99":     failure(m.Ask(t.Context(), []model.Query{short.Query, {Messages: short.Messages, Reads: []model.Read{{Site: model.MLP, At: model.Token(99)}}}})),
		"no layer 0: the attention site":   failure(m.Attention(short, live.Layers(0))),
		"pair 1: the prompts do not align": failure(m.Patch([]live.Pair{good, {Recipient: short, Donor: long}})),
		"ending with live.From(-1)":        failure(m.Patch([]live.Pair{{Recipient: long, Donor: short}})),
		"prompts of equal length":          failure(m.Patch([]live.Pair{{Recipient: long, Donor: short}}, live.At(-1), live.Site(model.Attention))),
		"the same two":                     failure(m.Patch([]live.Pair{{Recipient: short, Donor: live.Text("B")}})),
		"there are 0 pairs":                failure(m.Patch(nil)),
		"the pattern covers 1 tokens":      failure(m.Lens(edited)),
		"no use for live.Site":             failure(m.Lens(short, live.Site(model.MLP))),
		"both begin with the token":        failure(m.Lens(live.Text("Q", "XY", "XZ"))),
		"and the limit is 200000":          failure(m.Attention(huge, live.From(0))),
		"GB of memory":                     failure(m.Ask(t.Context(), slices.Repeat([]model.Query{everything}, 4))),
		"shows no tokens":                  failure(must(live.Open("planted:bayesian")).Tokens(short)),
		"there is no probe":                failure(m.Belief(short, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if *watched.ran > 0 {
		t.Errorf("%d queries were run", *watched.ran)
	}
}

func TestTheBeliefAtTheCueIsTheRecordings(t *testing.T) {
	m, out := player(t, "trained:wired", native.Options{}), t.TempDir()
	e := must(must(experiments.Find("matrix-type")).New(experiments.Setup{}))
	if err := recorder.Record(t.Context(), e, m, recorder.Options{Out: out, Episodes: 60}); err != nil {
		t.Fatal(err)
	}
	fitted := must(probe.Sweep(must(data.Open(out)), "opponent_type", probe.Layers(1, 3), probe.L2(10), probe.NoControls()))
	game := matrix.Repeated{MinRounds: 5, MaxRounds: 5, EveryRound: true}
	r := drawn(t, must(m.Belief(must(live.Episode(game, 1)), fitted.Result)))

	position, rows := must(live.Position(game, 1)), where(where(r.Frame(), "layer", 3), "class", "red")
	atCue, looked := where(rows, "fitted", true), must(m.Steer(position, fitted.Layers[1].Probe, "red", 0)).Col("value").Float()[0]
	if atCue.Nrow() != 1 || atCue.Col("belief").Float()[0] != looked || !warns(r, "away from where it was trained") {
		t.Errorf("the belief at the cue is %v, want %g; the warnings are %q", atCue, looked, r.Warnings())
	}
	// The exact belief changes as each round's line ends.
	h, round := position.Hidden[0], -1
	exact, texts := rows.Col("exact").Float(), rows.Col("text").Records()
	for i := slices.IndexFunc(exact, func(p float64) bool { return p > 0 }); i < len(exact); i++ {
		if exact[i] != exact[i-1] {
			round++
			if read := strings.Join(texts[:i+1], ""); math.Abs(exact[i]-h.Infer(h.Evidence[:round]).Posterior[0]) > 1e-9 || strings.Count(read, ", opponent ") != round {
				t.Errorf("the exact belief of round %d is %g, after %q", round, exact[i], read)
			}
		}
	}
	if round != 5 {
		t.Errorf("the exact belief changed %d times", round)
	}
}

func labelled(format string) dataframe.DataFrame {
	var prompts, labels []string
	for i := range 24 {
		prompts, labels = append(prompts, fmt.Sprintf(format, i, "AB"[i%2])), append(labels, "AB"[i%2:][:1])
	}
	return dataframe.New(series.New(prompts, series.String, "prompt"), series.New(labels, series.String, "move"))
}

func TestOwnPromptsAreReadWhereAsked(t *testing.T) {
	m, text := tiny(t, "qwen2"), "Round 3: QZ B, café."
	prompt := live.Text(text)
	prompt.Plain, prompt.Reads = false, []model.Read{{Site: model.Residual, At: model.Token(0), Onward: true, Layers: []int{2}}}
	tokens := drawn(t, must(m.Tokens(prompt))).Frame()
	states, texts, parts := must(m.Ask(t.Context(), []model.Query{prompt.Query}))[0].States[0], tokens.Col("text").Records(), tokens.Col("part").Records()
	start := slices.Index(parts, "message")
	end, marked := start+slices.Index(parts[start:], "template"), slices.Index(texts, "Q")
	for read, c := range map[string]struct {
		format   string
		from, to int
	}{
		"last": {"Round %d: QZ %c, café.", len(texts) - 1, len(texts)},
		"mean": {"Round %d: QZ %c, café.", start, end},
		"span": {"Round %d: [[QZ]] %c, café.", marked, marked + 2},
	} {
		rec := must(m.Record(labelled(c.format), read, filepath.Join(t.TempDir(), read), live.Layers(2)))
		got := must(rec.States(2)).RawRowView(3)
		for j := range got {
			want := 0.0
			for _, state := range states[c.from:c.to] {
				want += float64(state[j]) / float64(c.to-c.from)
			}
			if math.Abs(got[j]-want) > 0.01*math.Abs(want)+1e-5 { // states are stored in bf16
				t.Fatalf("%s: number %d is %g, want %g", read, j, got[j], want)
			}
		}
		if moves := must(rec.Strings("move")); moves[3] != "B" || !strings.Contains(must(rec.Prompt(3)), text) {
			t.Errorf("%s: row 3 has the move %s and the prompt %q", read, moves[3], must(rec.Prompt(3)))
		}
	}
}

func TestTheBeliefGoesOnThroughWhatTheModelWrites(t *testing.T) {
	m := tiny(t, "qwen3")
	fitted := must(probe.Fit(must(m.Record(labelled("Round %d: you played %c"), "last", t.TempDir())), "move", probe.Layers(1), probe.L2(1), probe.NoControls()))
	for _, c := range conformance.Cases(t, "qwen3") {
		if c.Query.Think == 0 && c.Query.Generate == nil {
			continue
		}
		r := drawn(t, must(m.Belief(live.Prompt{Query: c.Query}, fitted)))
		rows := where(r.Frame(), "class", "A")
		part := func(name string) string {
			return strings.Join(where(rows, "part", name).Col("text").Records(), "")
		}
		// A token that holds a part of a letter has no text of its own.
		letters := func(text string) string { return regexp.MustCompile(`[^!-~]`).ReplaceAllString(text, "") }
		if letters(part("reasoning")) != letters(c.Answer.Thought) || letters(part("generated")) != letters(c.Answer.Text) || warns(r, "did not end") != c.Answer.Invalid {
			t.Errorf("%s: the reasoning is %q and the text %q, want %q and %q", c.Name, part("reasoning"), part("generated"), c.Answer.Thought, c.Answer.Text)
		}
	}
}
