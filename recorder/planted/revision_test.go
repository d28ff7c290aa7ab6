package planted

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"beliefscope/games"
	"beliefscope/recorder/model"
)

// Recordings resume, and cached ones are reused, only while this holds.
func TestTheRevisionChangesWithTheAnswers(t *testing.T) {
	hidden := games.Hidden{Name: "urn", Prior: []float64{0.5, 0.3, 0.2}}
	var evidence [][]float64
	hash := sha256.New()
	for round := range 12 {
		evidence = append(evidence, []float64{-0.3, -0.1 * float64(round), -0.9})
		facts := Facts{History: fmt.Sprint(round), Hidden: hidden.Infer(evidence), Hops: round % 3, Acting: round%2 == 0, Order: []int{2, 0, 1}}
		facts.Payoffs = [][]float64{{1, 0, 0}, {0, 2, 0}, {0, 0, 3}}
		query := model.Query{
			Messages: []model.Message{{Role: "user", Content: "?"}}, Options: []string{"a", "b", "c"}, Facts: facts,
			Reads: []model.Read{{Site: model.Residual, Layers: []int{blocks}}},
			Edits: []model.Edit{{Op: model.Replace, Site: model.Residual, Layer: 4, Vector: make([]float32, width), Strength: 0.9}},
		}
		for _, preset := range []string{"bayesian", "blind", "gapped"} {
			agent, _ := New(preset)
			answers, err := agent.Ask(t.Context(), []model.Query{query})
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(hash, "%.3f %.2f", answers[0].LogProbs, answers[0].States[0][0][:4])
		}
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:6]); got != "8a8cefd2c521" {
		t.Errorf("the answers hash to %s: put that here, and give the constant revision a new value", got)
	}
}
