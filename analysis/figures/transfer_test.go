package figures_test

import (
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/internal/home"
)

func init() {
	playing := func(instances int) func(*testing.T, string, uint64) []*data.Recording {
		return func(t *testing.T, subject string, seed uint64) []*data.Recording {
			return once(t, func() []*data.Recording { return []*data.Recording{adapters[subject].record(t, instances, seed)} }, "transfer", instances, subject, seed)
		}
	}
	record := playing(16)
	clean := []string{"letters", "confident", "perfect"}
	trials = append(trials,
		trial{id: "transfer-map", record: record, without: []string{"mutual"}},
		trial{id: "transfer-matrix", record: record, clean: clean, with: []string{"mutual"}, without: []string{"narrow", "general", "sized", "outdone", "lucky"}},
		trial{id: "transfer-asymmetry", record: playing(40), clean: clean, with: []string{"lopsided", "repeated"}, without: []string{"narrow", "general", "sized", "outdone", "mutual", "lucky"}},
		trial{id: "transfer-prediction", record: record, clean: []string{"letters", "pure"}, with: []string{"mutual"}, without: []string{"general", "sized"}},
	)
}

// The null is worth drawing only if it would fool the paper's score.
func TestTransferOfConfidenceAloneFoolsPerformanceAndNotChoice(t *testing.T) {
	f := drawn(t, "transfer-prediction", adapters["confident"].record(t, 16, 0))
	if len(f.Claims) < 2 {
		t.Fatalf("no details: %v", f.Claims)
	}
	skills := map[string]float64{}
	for _, p := range f.Chart().Layers[0].Points {
		if p.Category == transfer.ENTSW.Name {
			skills[p.Series] = p.Y
		}
	}
	if skills["performance"] < 0.3 || skills["confidence alone"] < 0.3 || skills["choice"] > 0.1 || f.Claims[0].Verdict() != figures.Uninformative {
		t.Errorf("skills %v: %v", skills, f.Claims[0])
	}
}

func TestTransferDemoHasItsEffects(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	rec := must(transfer.Demo(transfer.ENTSW, transfer.Dials{Gain: 0.2, Fall: 0.25, Source: 0.1}))
	for _, id := range []string{"transfer-matrix", "transfer-asymmetry"} {
		if c := drawn(t, id, rec).Claims[0]; c.Verdict() != figures.Agrees {
			t.Error(c)
		}
	}
}
