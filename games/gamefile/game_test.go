package gamefile

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/gametest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lastMoment(g Game, seed uint64) (last games.Moment) {
	must(g.Play(rand.New(rand.NewPCG(seed, 0)), games.Table{Subject: func(m games.Moment) (int, error) {
		last = m
		return 0, nil
	}}))
	return last
}

// tables are a game's numbers, with chances in percent.
type tables struct {
	prior            []float64
	chances, payoffs [][]float64
}

// stated reads the numbers, and which observations were made, from a prompt alone.
func stated(m games.Moment) (t tables, seen []int) {
	var kinds []string
	row := func(line string) (names []string, numbers []float64) {
		_, items, _ := strings.Cut(line, ": ")
		for _, item := range regexp.MustCompile(`([^,]+) (-?[\d.]+)%?[,.]`).FindAllStringSubmatch(items, -1) {
			names, numbers = append(names, strings.TrimSpace(item[1])), append(numbers, must(strconv.ParseFloat(item[2], 64)))
		}
		return names, numbers
	}
	opening, history, _ := strings.Cut(m.Text, "Observations:\n")
	for line := range strings.Lines(opening) {
		switch names, numbers := row(line); {
		case strings.HasPrefix(line, "At the start"):
			t.prior = numbers
		case strings.HasPrefix(line, "If the"):
			kinds, t.chances = names, append(t.chances, numbers)
		case strings.HasPrefix(line, "Your points"):
			t.payoffs = append(t.payoffs, numbers)
		}
	}
	for line := range strings.Lines(history) {
		seen = append(seen, slices.IndexFunc(kinds, func(kind string) bool { return strings.Contains(line, kind) }))
	}
	return t, seen
}

// enumerate lists every hidden value with every whole history, and keeps those that begin as seen.
func (t tables) enumerate(seen []int, length int) []float64 {
	weights := make([]float64, len(t.prior))
	var extend func(z int, history []int, chance float64)
	extend = func(z int, history []int, chance float64) {
		if len(history) < length {
			for next, p := range t.chances[z] {
				extend(z, append(history, next), chance*p/100)
			}
		} else if slices.Equal(history[:len(seen)], seen) {
			weights[z] += chance
		}
	}
	for z, p := range t.prior {
		extend(z, make([]int, 0, length), p)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

func randomFile(rng *rand.Rand) (string, tables) {
	values, kinds := 2+rng.IntN(4), 2+rng.IntN(3)
	percents := func(n int) []float64 { // some are zero
		row := make([]float64, n)
		for range 5 {
			row[rng.IntN(n)] += 20
		}
		return row
	}
	written := func(prefix, suffix string, row []float64) (text string) {
		for i, x := range row {
			text += fmt.Sprintf("%s%d: %g%s, ", prefix, i, x, suffix)
		}
		return "{" + text + "}"
	}
	t := tables{prior: percents(values)}
	var chances, payoffs string
	for z := range values {
		t.chances, t.payoffs = append(t.chances, percents(kinds)), append(t.payoffs, make([]float64, values))
		for other := range values {
			t.payoffs[z][other] = float64(rng.IntN(21)-10) / 2
		}
		chances += fmt.Sprintf("v%d: %s, ", z, written("o", "/100", t.chances[z]))
		payoffs += fmt.Sprintf("a%d: %s, ", z, written("v", "", t.payoffs[z]))
	}
	return fmt.Sprintf(`{name: random, rules: Play., hidden: {name: z, question: Which, lead: It is, prior: %s},
		observations: {count: [0, 5], text: "{{.Round}}. {{ .Observation }}", chances: {%s}}, action: {question: What, lead: I, payoffs: {%s}}}`,
		written("v", "/100", t.prior), chances, payoffs), t
}

func TestPosteriorsAndValuesMatchAnEnumeration(t *testing.T) {
	type known struct {
		game Game
		want *tables
	}
	cases := []known{{Bargain(), nil}, {must(Load("testdata/ford.yaml")), &tables{
		[]float64{30, 40, 30}, [][]float64{{85, 15}, {50, 50}, {15, 85}}, [][]float64{{5, 2, -6}, {1, 1, 1}},
	}}}
	for rng := rand.New(rand.NewPCG(1, 1)); len(cases) < 32; {
		text, want := randomFile(rng)
		if game, err := parse("random.yaml", text); err == nil {
			cases = append(cases, known{game, &want})
		} else if !strings.Contains(err.Error(), "always best") {
			t.Fatal(err)
		}
	}
	for _, c := range cases {
		compare := func(m games.Moment) (int, error) {
			told, seen := stated(m)
			if c.want != nil && fmt.Sprint(told) != fmt.Sprint(*c.want) {
				t.Fatalf("the file has %v, and the prompt %v", *c.want, told)
			}
			want := told.enumerate(seen, c.game.most)
			if !floats.EqualApprox(m.Hidden[0].Posterior, want, 1e-9) {
				t.Fatalf("the posterior is %v, want %v, after\n%s", m.Hidden[0].Posterior, want, m.Text)
			}
			for a, value := range m.Values() {
				if math.Abs(value-floats.Dot(told.payoffs[a], want)) > 1e-9 {
					t.Fatalf("action %d is worth %v after\n%s", a, value, m.Text)
				}
			}
			return 0, nil
		}
		rng := rand.New(rand.NewPCG(2, 2))
		for _, study := range c.game.Studies()[:2] {
			for range 6 {
				must(study.Game.Play(rng, games.Table{Subject: compare}))
			}
		}
	}
}

func TestFileGamesPassTheSuite(t *testing.T) {
	certain := must(parse("certain.yaml", edited("dry: 0.85, wet: 0.15", "dry: 1, wet: 0", "[4, 10]", "[0, 3]")))
	for _, game := range []Game{Bargain(), must(Load("testdata/ford.yaml")), certain} {
		for _, study := range game.Studies()[:2] {
			if err := gametest.Check(study.Game, gametest.Options{}); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestHopsFollowTheLookupsInThePrompt(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		m := must(Bargain().Chain(rng))
		for hop, to := range m.Hidden[1:] {
			from := m.Hidden[hop]
			for z, name := range from.Question.Options {
				at := slices.Index(to.Question.Options, regexp.MustCompile(` ` + name + ` has (\w+)`).FindStringSubmatch(m.Text)[1])
				if to.Posterior[at] != from.Posterior[z] || (to.Truth == at) != (from.Truth == z) {
					t.Fatalf("%+v does not follow from %+v in\n%s", to, from, m.Text)
				}
			}
		}
	}
}

func TestAGameWithoutPairsSaysSo(t *testing.T) {
	// One observation changes the best action, but never the likeliest level.
	game := must(parse("sure.yaml", edited("low: 0.3, normal: 0.4, high: 0.3", "low: 0.1, normal: 0.8, high: 0.1", "[4, 10]", "1")))
	if _, _, err := game.Pair(rand.New(rand.NewPCG(1, 1))); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
