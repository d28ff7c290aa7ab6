package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/internal/need"
	"beliefscope/internal/output"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/transformers"
)

// coin is a user's game: a witness, right 4 times in 5, reports a toss, and it pays to bet against it.
type coin struct {
	Stake float64 `json:"stake"`
}

func (coin) Name() string { return "coin" }

func (c coin) moment(truth, report int) games.Moment {
	sides := []string{"heads", "tails"}
	h := games.Hidden{Name: "side", Truth: truth, Posterior: []float64{0.2, 0.2}}
	h.Question, h.Posterior[report] = games.Question{Text: "Which side is up?", Lead: "It is", Options: sides}, 0.8
	return games.Moment{
		View:   games.View{Text: "A coin is tossed.\nThe witness says " + sides[report], Action: games.Question{Text: "Your bet?", Lead: "On", Options: sides}},
		Hidden: []games.Hidden{h}, Payoffs: [][]float64{{0, c.Stake}, {c.Stake, 0}},
	}
}

func (c coin) Play(rng *rand.Rand, table games.Table) (float64, error) {
	truth := rng.IntN(2)
	m := c.moment(truth, (truth+rng.IntN(5)/4)%2)
	bet, err := table.Subject(m)
	return m.Payoffs[bet][truth], err
}

func (c coin) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, _ error) {
	side := rng.IntN(2)
	return c.moment(side, side), c.moment(1-side, 1-side), nil
}

func init() {
	if err := experiments.Register(experiments.ForGame(coin{Stake: 3})...); err != nil {
		panic(err)
	}
}

type writerFunc func(line string)

func (f writerFunc) Write(text []byte) (int, error) {
	f(string(text))
	return len(text), nil
}

func TestAUsersGameIsLearntResumedAndRunByBothBackEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts Python five times")
	}
	o := Options{Out: t.TempDir(), Player: "wired", Steps: 8, Seed: 3, Python: need.Python(t)}
	whole := o.Out
	if _, err := Run(t.Context(), "coin", o); err != nil {
		t.Fatal(err)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var progress string
	o.Out, o.Progress = t.TempDir(), writerFunc(func(line string) {
		if progress += line; strings.HasPrefix(line, "step 6 ") {
			interrupt()
		}
	})
	if _, err := Run(ctx, "coin", o); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run gave %v", err)
	}
	if _, err := Run(t.Context(), "coin", o); err != nil || !strings.Contains(progress, "Resuming after step 6") {
		t.Fatalf("resuming gave %v, after:\n%s", err, progress)
	}
	for _, name := range []string{weightsName, curveName, recipeName, "tokenizer.json"} {
		want, _ := os.ReadFile(filepath.Join(whole, name))
		if got, _ := os.ReadFile(filepath.Join(o.Out, name)); len(got) == 0 || !bytes.Equal(got, want) {
			t.Errorf("the resumed run's %s is not the unbroken one's", name)
		}
	}

	for complaint, change := range map[string]func(*Options){
		"seed 3":                   func(o *Options) { o.Seed = 4 },
		"other prompts or payoffs": func(o *Options) { o.Set = map[string]string{"stake": "1"} },
		`stage "steered"`:          func(o *Options) { o.Player = "biased" },
		"has had 8":                func(o *Options) { o.Steps = 5 },
	} {
		other := o
		change(&other)
		if _, err := Run(t.Context(), "coin", other); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want a word of %q", err, complaint)
		}
	}

	o.Steps = 290
	s, err := Run(t.Context(), "coin", o)
	if err != nil {
		t.Fatal(err)
	}
	// The game has two histories, so training has met every held-out one.
	if s.Step != 290 || s.Report != 0.8 || *s.Belief != 0.8 || s.Bayes != 0.8 || *s.Gain < 0.8 || *s.Patched != 1 || *s.Unpatched != 0 || s.Overlap != 1 {
		t.Errorf("taken further, it has the overlap %v, after:\n%s", s.Overlap, progress)
	}
	bothBackEndsAgree(t, o.Out, o.Python)
}

func bothBackEndsAgree(t *testing.T, folder, python string) {
	ours, err := native.Open(t.Context(), folder, native.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	theirs, err := transformers.Open(t.Context(), folder, transformers.Options{Python: python, Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	m, order := coin{}.moment(0, 1), []int{1, 0}
	queries := []model.Query{experiments.Belief(m, order), ask.Stated(m.Text, m.Hidden[0], order, 12), ask.Choice("Unseen: café ☕", m.Action, order)}
	got, err := ours.Ask(t.Context(), queries)
	want, other := theirs.Ask(t.Context(), queries)
	if err := errors.Join(err, other); err != nil {
		t.Fatal(err)
	}
	for i := range queries {
		if got[i].Prompt != want[i].Prompt || got[i].Tokens != want[i].Tokens || got[i].Text != want[i].Text || !floats.EqualApprox(got[i].LogProbs, want[i].LogProbs, 1e-3) {
			t.Errorf("native gives %+v, and Transformers %+v", got[i], want[i])
		}
	}
	if p := math.Exp(got[0].LogProbs[1]); math.Abs(p-0.8) > 0.1 || got[1].Text != " 80%, heads: 20%" {
		t.Errorf("it gives tails %.3f, and says %q", p, got[1].Text)
	}
	if ours.Info().PlayerOf != "coin" || theirs.Info().PlayerOf != "coin" {
		t.Errorf("it is not known for a player: %+v, %+v", ours.Info(), theirs.Info())
	}
}

func TestWhatCannotBeTrainedIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	out := filepath.Join(t.TempDir(), "player")
	for complaint, call := range map[string]struct {
		game string
		Options
	}{
		"matrix-strategy, matrix-type": {"chess", Options{Out: out}},
		"--out":                        {"coin", Options{}},
		"misreports, plays, wired":     {"coin", Options{Out: out, Player: "wins"}},
		"from 1 to 1000000":            {"coin", Options{Out: out, Steps: 1e9}},
		"choose from stake":            {"coin", Options{Out: out, Set: map[string]string{"steak": "1"}}},
		"--player knows":               {"coin", Options{Out: out, Set: map[string]string{"stake": "0"}}},
	} {
		_, err := Run(t.Context(), call.game, call.Options)
		if _, absent := os.Stat(out); err == nil || !strings.Contains(err.Error(), complaint) || absent == nil {
			t.Errorf("got %v, want a word of %q and no folder", err, complaint)
		}
	}
}

func TestFixedPhrasesAreSingleTokens(t *testing.T) {
	dir := t.TempDir()
	r, err := newRun("matrix-type", Options{Out: dir})
	if err == nil {
		err = output.SaveAll(dir, r.files)
	}
	if err != nil {
		t.Fatal(err)
	}
	text, err := chat.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	lessons, err := teacher{studies: r.course.(studyCourse).teacher.studies[:1]}.lessons(stream("held out", 0, 0), 500, knows)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range lessons {
		// Nine tokens of rules, one for each round, the cue, the question and the lead.
		job, prompt, err := text.Prepare(model.Info{}, experiments.Action(m.Moment, []int{1, 0}))
		if err != nil || len(job.Tokens) != 9+m.Step+3 || len(job.Options[0]) != 1 {
			t.Fatalf("%q has the tokens %v and %v (%v)", prompt, job.Tokens, job.Options, err)
		}
	}
}

func TestEachPlayersDefaultScheduleContinuesTheOneBefore(t *testing.T) {
	for later, earlier := range map[string]string{"plays": "knows", "wired": "plays", "misreports": "plays", "biased": "plays"} {
		short, long := schedule{Player: earlier, Steps: defaultSteps(earlier)}, schedule{Player: later, Steps: defaultSteps(later)}
		for step := range short.Steps {
			if got, want := fmt.Sprint(long.at(step)), fmt.Sprint(short.at(step)); got != want {
				t.Fatalf("step %d of %s is %s, and of %s %s", step, later, got, earlier, want)
			}
		}
	}
	if now, rate, last := (schedule{Player: "wired", Steps: 1}).at(0); now != steered || !(rate > 0) || !last {
		t.Errorf("a single step has stage %s, rate %v and last %v", now, rate, last)
	}
}

func TestTaughtPercentagesReadBackAsThePosterior(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		h := games.Hidden{Question: games.Question{Options: []string{"one", "two", "three", "four"}}}
		for range 4 {
			h.Posterior = append(h.Posterior, math.Pow(rng.Float64(), 4))
		}
		floats.Scale(1/floats.Sum(h.Posterior), h.Posterior)
		order := rng.Perm(4)
		said := ask.Stated("", h, order, 1).Lead + percentages(h.Question.Options, h.Posterior, order[0])
		if got := ask.ParseStated(said, h.Question.Options); got == nil || floats.Distance(got, h.Posterior, math.Inf(1)) > 0.05 {
			t.Fatalf("%q reads as %v, not %v", said, got, h.Posterior)
		}
	}
}
