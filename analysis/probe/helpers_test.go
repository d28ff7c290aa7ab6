package probe_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"beliefscope/data"
	"beliefscope/internal/cache"
)

func TestMain(m *testing.M) {
	os.Setenv(cache.Variable, "0")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure(_ any, err error) error { return err }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v within %v", what, got, want, tolerance)
	}
}

func mentions(t *testing.T, text any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(text), want) {
		t.Errorf("got %q, want a mention of %q", text, want)
	}
}

func noise(random *rand.Rand, rows, cols int) *mat.Dense {
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	return x
}

func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

var types = []string{"hawk", "dove", "crow"}

// game describes a synthetic recording with layers 0, 1 and 2. Layer 0 is
// constant, layer 1 is noise, and layer 2 holds the hidden variables: the class
// "type" in its first three features, and the number "level" in the fourth.
type game struct {
	seed            uint64
	episodes, width int
	// edit may change each row before it is written.
	edit func(row *data.Row)
}

func (g game) build(dir string) *data.Recording {
	manifest := data.Manifest{
		Experiment: "test", Source: data.SourcePlanted, Seed: g.seed, Episodes: g.episodes, StateType: data.F32,
		Model: data.ModelInfo{Name: "planted:test"},
		Reads: []data.Read{{Name: "last", Site: "residual", Position: "last token", Layers: []int{0, 1, 2}, Width: g.width}},
		Columns: []data.Column{
			{Name: "type", Type: data.String, Levels: types}, {Name: "type_posterior", Type: data.Floats},
			{Name: "level", Type: data.Float}, {Name: "side", Type: data.Bool}, {Name: "surface", Type: data.Floats},
		},
	}
	for i := range manifest.Columns {
		manifest.Columns[i].Description = "for tests"
	}
	random := rand.New(rand.NewPCG(g.seed, 9))
	err := data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for episode := range g.episodes {
			class, level := random.IntN(3), random.NormFloat64()
			for range 3 {
				row := g.row(random, episode, class, level)
				if g.edit != nil {
					g.edit(&row)
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	})
	return must(data.Open(must(dir, err)))
}

func (g game) row(random *rand.Rand, episode, class int, level float64) data.Row {
	states := [][]float32{make([]float32, g.width), make([]float32, g.width), make([]float32, g.width)}
	for j := range g.width {
		states[0][j], states[1][j], states[2][j] = 1, float32(random.NormFloat64()), float32(random.NormFloat64())
	}
	states[2][class] += 3
	states[2][3] += float32(3 * level)
	posterior, total := make([]float64, 3), 0.0
	for k := range posterior {
		posterior[k] = math.Exp(3 * float64(states[2][k]))
		total += posterior[k]
	}
	for k := range posterior {
		posterior[k] /= total
	}
	for j := range g.width { // raw units are far from standardised ones
		states[2][j] = 5*states[2][j] + 100
	}
	return data.Row{
		Values: map[string]any{
			"episode": episode, "type": types[class], "type_posterior": posterior, "level": level, "side": class == 0,
			"surface": []float64{float64(random.IntN(4)), float64(random.IntN(4))},
		},
		States: map[string][][]float32{"last": states},
	}
}

func (g game) record(t testing.TB) *data.Recording {
	return g.build(filepath.Join(t.TempDir(), "game"))
}
