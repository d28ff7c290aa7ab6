package transfer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
)

// Dials set the parts of a synthetic transfer matrix.
type Dials struct {
	// Gain is that between two games at one point of the embedding, and Fall what
	// each unit of distance between them takes off.
	Gain, Fall float64
	// Source is the standard deviation of an effect of each source on all targets,
	// which makes transfer asymmetric. Noise is that of each cell.
	Source, Noise float64
}

// Plant makes a synthetic matrix for the 15 families, in which an embedding is
// known to be behind the gains.
func Plant(e Embedding, d Dials) (Matrix, error) {
	m, rng := Matrix{Games: Families()}, rand.New(rand.NewPCG(5, 6))
	points, err := e.Points(m.Games)
	for _, source := range points {
		var row []float64
		own := d.Source * rng.NormFloat64()
		for _, target := range points {
			row = append(row, d.Gain-d.Fall*floats.Distance(source, target, 1)+own+d.Noise*rng.NormFloat64())
		}
		m.Gain = append(m.Gain, row)
	}
	return m, err
}

// Demo returns a synthetic recording, for the figures, whose gains over the
// control are those that [Plant] gives, to within 0.01, and from -0.6 to 0.4. Each
// adapter is sure of one of two actions, so its performance and its [Choice] gain
// alike. The control itself gains 0.1 over the untuned model.
func Demo(e Embedding, d Dials) (*data.Recording, error) {
	m, err := Plant(e, d)
	if err != nil {
		return nil, err
	}
	key := cache.NewKey(fmt.Sprint("transfer ", e.Name, demoInstances, m.Gain))
	dir, err := home.Dir("planted", fmt.Sprintf("%x", key[:8]))
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, "transfer")
	if _, err := os.Stat(dir); err != nil {
		if err := m.record(dir, "planted:"+e.Name); err != nil {
			return nil, err
		}
	}
	return data.Open(dir)
}

const demoInstances = 50

func (m Matrix) record(dir, name string) error {
	const instances, untuned, control = demoInstances, 0.5, 0.6
	manifest := data.Manifest{
		Experiment: "transfer", Source: data.SourcePlanted, Model: data.ModelInfo{Name: name}, Episodes: 2 + len(m.Games),
		Settings: map[string]any{"instances": instances},
		Columns: []data.Column{
			{Name: "source", Type: data.String}, {Name: "target", Type: data.String},
			{Name: "instance", Type: data.Int}, {Name: "performance", Type: data.Float},
			{Name: "equilibrium", Type: data.Floats}, {Name: schema.ActionProbs, Type: data.Floats},
		},
	}
	return data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for episode := range manifest.Episodes {
			for cell := range len(m.Games) * instances {
				target, source, mean := cell/instances, Untuned, untuned
				if episode == 1 {
					source, mean = Control, control
				} else if episode > 1 {
					source, mean = m.Games[episode-2].Name, control+m.Gain[episode-2][target]
				}
				// Instances are in order of difficulty, and an adapter is right in the easiest.
				right := 0.0
				if float64(cell%instances)+0.5 < mean*instances {
					right = 1
				}
				if !yield(data.Row{Values: map[string]any{
					"episode": episode, "source": source, "target": m.Games[target].Name,
					"instance": cell % instances, "performance": right,
					"equilibrium": []float64{1, 0}, schema.ActionProbs: []float64{right, 1 - right},
				}}, nil) {
					return
				}
			}
		}
	})
}
