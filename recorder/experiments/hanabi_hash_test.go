package experiments_test

import (
	"testing"

	"beliefscope/recorder/experiments"
)

// Stored runs hold this hash, and resume or merge only with runs that have the same.
func TestHanabiKeepsItsGameHash(t *testing.T) {
	e := must(must(experiments.Find("hanabi-reversal")).New(experiments.Setup{}))
	if got := e.Settings["game_hash"]; got != "01f8f85ed884" {
		t.Errorf("the hash is now %v", got)
	}
}
