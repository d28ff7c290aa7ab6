package games_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/games"
	"beliefscope/games/chameleon"
	"beliefscope/games/gamefile"
	"beliefscope/games/gametest"
	"beliefscope/games/hanabi"
	"beliefscope/games/kuhn"
	"beliefscope/games/matrix"
)

var update = flag.Bool("update", false, "rewrite the golden playthroughs")

func TestEveryGamePassesTheSuite(t *testing.T) {
	type options = gametest.Options
	informed := chameleon.Recorded()
	informed.Informed = true
	for name, c := range map[string]struct {
		game    games.Game
		options options
	}{
		"type":                  {matrix.Repeated{}, options{}},
		"type shuffled":         {matrix.Repeated{MaxRounds: 6, OwnMoves: true, ShuffleTypes: true, ShuffleLabels: true}, options{RoundPayoffs: true}},
		"strategy":              {matrix.Repeated{Strategy: true}, options{}},
		"strategy every round":  {matrix.Repeated{Strategy: true, MaxRounds: 6, EveryRound: true}, options{RoundPayoffs: true}},
		"sequence":              {matrix.Sequence{Rounds: 5, EveryRound: true}, options{}},
		"kuhn classic":          {kuhn.Game{}, options{}},
		"kuhn recorded":         {kuhn.Recorded(), options{Episodes: 1000}},
		"kuhn three players":    {kuhn.Game{Rules: kuhn.Rules{Players: 3, Rounds: 2, Bets: []int{1, 2}, Stack: 3}}, options{}},
		"kuhn four, by a model": {kuhn.Game{Rules: kuhn.Rules{Players: 4}}, options{Opponents: true}},
		"chameleon":             {chameleon.Recorded(), options{Episodes: 200}},
		"chameleon own moves":   {chameleon.Game{OwnMoves: true, ShuffleWords: true, Concealment: 0.3}, options{Episodes: 100}},
		"chameleon by a model":  {chameleon.Game{}, options{Episodes: 100, Opponents: true}},
		"informed":              {informed, options{}},
		"informed by a model":   {chameleon.Game{Informed: true, OwnMoves: true}, options{Episodes: 200, Opponents: true}},
		"hanabi":                {hanabi.Game{}, options{Episodes: 24, Rewrites: true}},
	} {
		t.Run(name, func(t *testing.T) {
			if err := gametest.Check(c.game, c.options); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestGoldenPlaythroughs(t *testing.T) {
	for _, game := range []games.Game{
		matrix.Repeated{MinRounds: 4, MaxRounds: 4, EveryRound: true},
		matrix.Repeated{MinRounds: 4, MaxRounds: 4, EveryRound: true, Strategy: true},
		kuhn.Recorded(), chameleon.Recorded(), chameleon.Game{Informed: true, OwnMoves: true}, hanabi.Game{}, gamefile.Bargain(),
	} {
		got, err := gametest.Playthrough(game, 3)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join("testdata", game.Name()+".txt")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); if this is meant, run go test ./games -run Golden -update:\n%s", path, err, got)
		}
	}
}

func TestWordingReplacesBlocks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wording.tmpl")
	saved := "\ufeff{{define \"round\"}}#{{.Round}} é\r\n{{end}}\r\n{{define \"rules\"}}{{end}}\r\n{{define \"lead-move\"}}Move:{{end}}"
	if err := os.WriteFile(path, []byte(saved), 0o644); err != nil {
		t.Fatal(err)
	}
	wording, err := games.LoadWording(path)
	if err != nil {
		t.Fatal(err)
	}
	m, err := matrix.Repeated{MinRounds: 2, MaxRounds: 2, Wording: wording}.Chain(rand.New(rand.NewPCG(1, 1)))
	if err != nil || !strings.HasPrefix(m.Text, "Your opponent is") || !strings.HasSuffix(m.Text, "Rounds:\n#1 é\n#2 é\n") || m.Action.Lead != "Move:" {
		t.Errorf("got %q, lead %q, error %v", m.Text, m.Action.Lead, err)
	}
	if m, _ := (matrix.Repeated{}).Chain(rand.New(rand.NewPCG(1, 1))); !strings.HasPrefix(m.Text, "In each round") {
		t.Errorf("the replacement reached the default wording: %q", m.Text)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	classic, err := kuhn.Rules{}.Uniform()
	if err != nil {
		t.Fatal(err)
	}
	answering := func(rows ...[]float64) games.Policy {
		return func([]games.View) ([][]float64, error) { return rows, nil }
	}
	second := kuhn.Game{Seats: []int{1}}
	for _, c := range []struct {
		game      games.Game
		opponents games.Policy
		want      string
	}{
		{matrix.Repeated{MinRounds: 5}, nil, "in order"},
		{matrix.Repeated{MaxRounds: 201}, nil, "0 to 200"},
		{matrix.Sequence{}, nil, "from 1 to 200"},
		{matrix.Repeated{}, answering(), "leave Opponents nil"},
		{matrix.Repeated{Wording: "Just text."}, nil, "outside any block"},
		{matrix.Repeated{Wording: `{{define "rulez"}}x{{end}}`}, nil, "its blocks are"},
		{matrix.Repeated{Wording: `{{define "rules"}}`}, nil, "unexpected EOF"},
		{kuhn.Game{Wording: `{{define "deal"}}{{.Secret}}{{end}}`}, nil, `"Secret"`},
		{chameleon.Game{Wording: `{{define "lead-guess"}}{{.Secret}}{{end}}`}, nil, `"Secret"`},
		{hanabi.Game{Wording: `{{define "rules"}}{{.Secret}}{{end}}`}, nil, `"Secret"`},
		{kuhn.Game{Seats: []int{2}}, nil, "0 to 1"},
		{kuhn.Game{Rules: kuhn.Rules{Players: 4, Deck: 52}}, nil, "too large for exact posteriors"},
		{kuhn.Game{Rules: kuhn.Rules{Deck: 4}, Opponents: classic}, nil, "not made for the rules"},
		{second, answering([]float64{1, 0}), "answered 1 of 2"},
		{second, answering([]float64{1}, []float64{1}), "1 probabilities for the 2 options"},
		{second, answering([]float64{1, 0}, []float64{math.NaN(), 1}), "not probabilities"},
		{chameleon.Game{Categories: []string{"planets"}}, nil, "choose from animals, food"},
		{chameleon.Game{Concealment: math.NaN()}, nil, "from 0 to 1"},
		{chameleon.Game{Cards: []chameleon.Card{{}}}, nil, "has 0 words"},
		{hanabi.Game{}, answering(), "leave Opponents nil"},
	} {
		table := games.Table{Subject: func(games.Moment) (int, error) { return 0, nil }, Opponents: c.opponents}
		if _, err := c.game.Play(rand.New(rand.NewPCG(3, 1)), table); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want an error with %q", c.game, err, c.want)
		}
	}
}
