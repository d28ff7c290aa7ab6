package transfer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/games/matrix"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func symmetric(row ...[]float64) matrix.Game {
	g := matrix.Game{Row: row, Column: row}
	g.Column = g.Swap().Row
	return g
}

var (
	dilemma = symmetric([]float64{3, 0}, []float64{5, 1})
	rps     = symmetric([]float64{0, -1, 1}, []float64{1, 0, -1}, []float64{-1, 1, 0})
)

func random(rng *rand.Rand) matrix.Game {
	var g matrix.Game
	columns := 2 + rng.IntN(3)
	for range 2 + rng.IntN(3) {
		var row, column []float64
		for range columns {
			row, column = append(row, rng.NormFloat64()), append(column, rng.NormFloat64())
		}
		g.Row, g.Column = append(g.Row, row), append(g.Column, column)
	}
	return g
}

func TestEmbeddingsWorkedByHand(t *testing.T) {
	bits := func(p float64) float64 { return -p*math.Log2(p) - (1-p)*math.Log2(1-p) }
	for _, c := range []struct {
		name string
		e    transfer.Embedding
		g    matrix.Game
		want []float64
	}{
		{"Prisoner's Dilemma", transfer.ENTSW, dilemma, []float64{0, 0}},
		// Stag is as good as hare when 4p = 3p + 2(1 − p).
		{"Stag Hunt", transfer.ENTSW, symmetric([]float64{4, 0}, []float64{3, 2}), []float64{bits(2. / 3), 1}},
		// Swerving is as good as not when 3p + (1 − p) = 6p.
		{"Chicken", transfer.ENTSW, symmetric([]float64{3, 1}, []float64{6, 0}), []float64{bits(0.25), 1}},
		{"Rock-Paper-Scissors", transfer.ENTSW, rps, []float64{1, 1}},
		{"Prisoner's Dilemma", transfer.Payoffs, dilemma, []float64{0.6, 0, 1, 0.2}},
		{"Prisoner's Dilemma", transfer.Responses, dilemma, []float64{0.25, 0.25, 0}},
		{"Rock-Paper-Scissors", transfer.Responses, rps, []float64{0, 0, 1}},
		{"Rock-Paper-Scissors", transfer.Energies, rps, []float64{0, 1}},
	} {
		if got := must(c.e.Of(c.g)); !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%s of %s is %v, want %v", c.e.Name, c.name, got, c.want)
		}
	}
}

func TestENTSWIgnoresLabelsAndScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var games []matrix.Game
	for _, f := range matrix.Families() {
		games = append(games, f.Sample(rng), f.Sample(rng), random(rng), random(rng))
	}
	for _, g := range games {
		other := g.Shuffle(rng)
		for _, payoffs := range []*[][]float64{&other.Row, &other.Column} {
			scale, shift := float64(1+rng.IntN(5)), float64(rng.IntN(20)-10)
			*payoffs = slices.Clone(*payoffs)
			for i, row := range *payoffs {
				(*payoffs)[i] = floats.ScaleTo(make([]float64, len(row)), scale, row)
				floats.AddConst(shift, (*payoffs)[i])
			}
		}
		if a, b := must(transfer.ENTSW.Of(g)), must(transfer.ENTSW.Of(other)); !floats.EqualApprox(a, b, 1e-7) {
			t.Errorf("%v is at %v, but %v at %v", g, a, other, b)
		}
	}
}

func TestTheDecompositionSumsBackAndItsPartsArePure(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	flat := func(g matrix.Game) []float64 {
		return slices.Concat(slices.Concat(g.Row...), slices.Concat(g.Column...))
	}
	for range 50 {
		g := random(rng)
		potential, harmonic, rest, err := transfer.Decompose(g)
		sum := flat(potential)
		floats.Add(sum, flat(harmonic))
		floats.Add(sum, flat(rest))
		if err != nil || !floats.EqualApprox(sum, flat(g), 1e-12) {
			t.Fatalf("the parts of %v sum to %v (%v)", g, sum, err)
		}
		// Monderer and Shapley: in a potential game the gains round any square sum to zero.
		r, c := potential.Row, potential.Column
		if round := r[1][0] - r[0][0] + c[1][1] - c[1][0] + r[0][1] - r[1][1] + c[0][0] - c[0][1]; math.Abs(round) > 1e-12 {
			t.Errorf("the potential part gains %g round a square", round)
		}
		// In a harmonic game the gains from all deviations at an outcome sum to zero.
		net := 0.0
		for _, row := range harmonic.Row {
			net += row[0] - harmonic.Row[0][0]
		}
		for _, payoff := range harmonic.Column[0] {
			net += payoff - harmonic.Column[0][0]
		}
		if math.Abs(net) > 1e-12 {
			t.Errorf("the harmonic part has a net flow of %g", net)
		}
		if shares := must(transfer.Energies.Of(matrix.Game{Row: g.Row, Column: g.Row})); shares[1] > 1e-20 {
			t.Errorf("a game of common payoffs has the harmonic share %g", shares[1])
		}
	}
}

// dials makes gains that fall with distance in an embedding, plus an effect of each game.
func dials(signal float64) transfer.Dials {
	return transfer.Dials{Gain: 0.1 * signal, Fall: 0.2 * signal, Source: 0.02, Noise: 0.01}
}

func plant(e transfer.Embedding, signal float64) transfer.Matrix {
	return must(transfer.Plant(e, dials(signal)))
}

func TestTheGeneratingEmbeddingWinsOnHeldOutGames(t *testing.T) {
	for _, truth := range []transfer.Embedding{transfer.ENTSW, transfer.Payoffs} {
		m := plant(truth, 1)
		best := must(transfer.Predict(m, truth, transfer.OneGame))
		if best.Skill.Low < 0.5 || best.P > 0.01 {
			t.Errorf("%s on its own matrix: %+v", truth.Name, best)
		}
		for _, e := range transfer.Embeddings() {
			p := must(transfer.Predict(m, e, transfer.OneGame))
			if e.Name != truth.Name && p.Error.Value <= best.Error.Value || e.Of == nil && p.P < 0.5 {
				t.Errorf("%s on the matrix of %s: %+v", e.Name, truth.Name, p)
			}
		}
	}
}

func TestEffectsOfSingleGamesAreMemorisedButDoNotGeneralise(t *testing.T) {
	m := plant(transfer.ENTSW, 0)
	if p := must(transfer.Predict(m, transfer.Identity, transfer.OnePair)); p.Skill.Low < 0.3 || p.P > 0.01 {
		t.Errorf("identity, leaving out one pair: %+v", p)
	}
	if p := must(transfer.Predict(m, transfer.ENTSW, transfer.OneGame)); p.P < 0.05 {
		t.Errorf("ENT-SW predicts a matrix that it has no part in: %+v", p)
	}
}

func TestANewDilemmaIsPlacedBesideTheOld(t *testing.T) {
	placed := must(transfer.Place(plant(transfer.ENTSW, 1), transfer.ENTSW, dilemma))
	names, gains := placed.Col("game").Records(), placed.Col("to_yours").Float()
	near, far := gains[slices.Index(names, "prisoners-dilemma")], gains[slices.Index(names, "rock-paper-scissors")]
	if math.Abs(near-0.1) > 0.03 || math.Abs(far+0.3) > 0.03 {
		t.Errorf("predicted %g and %g, planted 0.1 and -0.3", near, far)
	}
}

func TestLoadMatrix(t *testing.T) {
	load := func(text string) (transfer.Matrix, error) {
		path := filepath.Join(t.TempDir(), "gains.csv")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return transfer.LoadMatrix(path)
	}
	for _, text := range []string{
		"source,chicken,stag-hunt\nchicken,,0.25\nstag-hunt,-1,\n",
		",chicken,stag-hunt,source\n,0,0.25,chicken\n,-1,0,stag-hunt\n",
		"\ufeff;Stag Hunt;Chicken\r\nChicken;0,25;0\r\nStag Hunt;0;-1\r\n",
	} {
		if m, err := load(text); err != nil || m.Gain[0][1] != 0.25 || m.Gain[1][0] != -1 {
			t.Errorf("%q gave %v, %v", text, m.Gain, err)
		}
	}
	for text, want := range map[string]string{
		"s,chicken,leader\nchicken,0,\nleader,1,0\n":   "line 2: the column leader",
		"s,chicken,leader\nchicken,0,1\nleeder,1,0\n":  `line 3: "leeder"`,
		"s,chicken,harmony\nchicken,0,1\nleader,1,0\n": "leader but no column",
		"s,chicken,leader\nchicken,0,1\n":              "1 rows and 2 columns",
		"":                                             "gains.csv: the file is empty",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestAPlantedMatrixIsFoundAndNotTheAnswerFormat(t *testing.T) {
	planted := plant(transfer.ENTSW, 1)
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	rec := must(transfer.Demo(transfer.ENTSW, dials(1)))
	for _, scores := range []transfer.Scores{must(transfer.Measure(rec)), must(transfer.MeasureBy(rec, transfer.Choice))} {
		if !floats.EqualApprox(slices.Concat(must(scores.Matrix()).Gain...), slices.Concat(planted.Gain...), 0.0101) {
			t.Error("the gains over the control are not the planted ones")
		}
		// The last four families have three actions, so each has three peers.
		want := planted.Gain[14][14] - (planted.Gain[11][14]+planted.Gain[12][14]+planted.Gain[13][14])/3
		if got := must(scores.Gain("travellers-dilemma", transfer.SameSize, "travellers-dilemma")); math.Abs(got.Value-want) > 0.02 {
			t.Errorf("the gain over the others of its size is %v, want %g", got, want)
		}
	}
}

func TestConfidenceIsPerformanceOverAllOrdersAndCannotMoveChoice(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	draw := func(n int) []float64 {
		p := make([]float64, n)
		for i := range p {
			p[i] = rng.ExpFloat64()
		}
		return floats.ScaleTo(p, 1/floats.Sum(p), p)
	}
	for trial := range 40 {
		n := 2 + trial%3
		probs, equilibrium, orders := draw(n), draw(n), combin.Permutations(n, n)
		var performance, choice float64
		for _, order := range orders {
			moved, surer := make([]float64, n), make([]float64, n)
			for i, from := range order {
				moved[i], surer[i] = probs[from], math.Pow(probs[from], 5)
			}
			floats.Scale(1/floats.Sum(surer), surer)
			if transfer.Choice(moved, equilibrium) != transfer.Choice(surer, equilibrium) {
				t.Errorf("being surer than %v changes the choice", moved)
			}
			performance += (1 - floats.Distance(moved, equilibrium, 1)/2) / float64(len(orders))
			choice += transfer.Choice(moved, equilibrium)
		}
		if got := transfer.Confidence(probs, equilibrium); math.Abs(got-performance) > 1e-12 || math.Abs(choice) > 1e-12 {
			t.Errorf("%v against %v: confidence %g, want %g; choices sum to %g, want 0", probs, equilibrium, got, performance, choice)
		}
	}
	even, sure := []float64{0.5, 0.5}, []float64{1, 0}
	if transfer.Choice(sure, sure) != 0.5 || transfer.Choice(even, sure) != 0 || !math.IsNaN(transfer.Choice(sure, even)) {
		t.Error("the right choice must score a half, a tie 0, and an even mix nothing")
	}
}

func ExampleEmbedding() {
	fmt.Println(transfer.ENTSW.Of(dilemma))
	// Output: [0 0] <nil>
}

func TestSeedsWidenAGainByStudentsInterval(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "transfer")
	manifest := data.Manifest{Experiment: "transfer", Source: data.SourcePlanted, Model: data.ModelInfo{Name: "planted:seeds"}, Episodes: 10, Columns: []data.Column{
		{Name: "source", Type: data.String}, {Name: "target", Type: data.String},
		{Name: "instance", Type: data.Int}, {Name: "seed", Type: data.Int}, {Name: "performance", Type: data.Float},
	}}
	// The control scores 0.5 in every game, and seed k of the adapter scores 0.5 + k/10.
	err := data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for row := range 40 {
			episode, source, performance := row/4, transfer.Control, 0.5
			if episode >= 5 {
				source, performance = "chicken", float64(episode)/10
			}
			yield(data.Row{Values: map[string]any{
				"episode": episode, "source": source, "target": "chicken", "instance": row % 4, "seed": episode % 5, "performance": performance,
			}}, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	// Student's tables give 2.7764 for 4 degrees of freedom, and the standard error is √0.005.
	got, margin := must(must(transfer.Measure(must(data.Open(dir)))).Gain("chicken", transfer.Control, "chicken")), 2.7764*math.Sqrt(0.005)
	if !floats.EqualApprox([]float64{got.Low, got.Value, got.High}, []float64{0.2 - margin, 0.2, 0.2 + margin}, 1e-4) {
		t.Errorf("the gain is %v, want 0.2 ± %.4f", got, margin)
	}
}
