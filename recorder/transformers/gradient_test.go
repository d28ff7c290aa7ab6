package transformers

import (
	"math"
	"math/rand/v2"
	"testing"

	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// gradientQueries differentiate every site: with no edit, and through an edit of each kind at each site.
func gradientQueries(info model.Info) (queries []model.Query) {
	rng := rand.New(rand.NewPCG(3, 0))
	vector := func(n int) (v []float32) {
		for range n {
			v = append(v, rng.Float32())
		}
		return v
	}
	widths := map[model.Site]int{
		model.Residual: info.Width, model.Heads: info.Heads * info.HeadWidth, model.AttentionOutput: info.Width, model.MLP: info.Width, model.Attention: 9 * info.Heads,
	}
	base := model.Query{Messages: []model.Message{{Role: "user", Content: "The opponent played X, X and Y. I play"}}, Plain: true, Options: []string{"A", "B"}}
	var edits []model.Edit
	for _, site := range []model.Site{model.Residual, model.Heads, model.AttentionOutput, model.MLP, model.Attention} {
		base.Reads = append(base.Reads, model.Read{Site: site, At: model.Token(3), Onward: true, Gradient: true})
		for _, op := range []model.Op{model.Add, model.ProjectOut, model.Replace} {
			e := model.Edit{Op: op, Site: site, Layer: 1 + rng.IntN(info.Blocks), At: model.Token(5), Onward: true, Vector: vector(widths[site]), Strength: 0.4}
			if site == model.Attention && op == model.ProjectOut {
				e.Op = model.Boost
			}
			if op == model.Replace && (site == model.Heads || site == model.Attention) {
				e.Heads = []int{1}
			}
			edits = append(edits, e)
		}
	}
	long, edited, high := base, base, base
	long.Options, long.Toward = []string{"A", " the second move", " the third"}, 1
	edited.Edits, edited.Options = edits, long.Options
	high.Reads = []model.Read{{Site: model.Residual, Layers: []int{1}}, {Site: model.MLP, Layers: []int{info.Blocks}, Gradient: true}}
	return []model.Query{base, long, edited, high}
}

func TestNativeGradientsMatchAutograd(t *testing.T) {
	for _, pair := range [][2]string{{"llama"}, {"qwen2"}, {"qwen3"}, {"smollm3"}, {"llama", "adapter"}} {
		options := native.Options{}
		if pair[1] != "" {
			options.Adapter = conformance.Dir(pair[1])
		}
		torch := openAdapted(t, conformance.Dir(pair[0]), options.Adapter)
		queries := gradientQueries(torch.Info())
		want := ask(t, torch, queries...)
		for dtype, tolerance := range map[string]float64{"f32": 1e-3, "bf16": 0.1, "int8": 0.3} {
			options.DType = dtype
			ours, err := native.Open(t.Context(), conformance.Dir(pair[0]), options)
			if err != nil {
				t.Fatal(err)
			}
			worst := 0.0
			for i, got := range ask(t, ours, queries...) {
				for read, states := range got.States {
					var gap, norm float64
					for j, state := range states {
						for k, x := range state {
							y := float64(want[i].States[read][j][k])
							gap, norm = gap+math.Pow(float64(x)-y, 2), norm+y*y
						}
					}
					share := math.Sqrt(gap / norm)
					if worst = max(worst, share); !(share < tolerance) {
						t.Errorf("%s in %s, query %d: the gradient at %s is off by %.2g of its norm", pair, dtype, i, queries[i].Reads[read].Site, share)
					}
				}
			}
			t.Logf("%s in %s: at most %.1e", pair, dtype, worst)
			if err := ours.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}
