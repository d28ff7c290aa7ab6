package stats

import (
	"slices"
	"testing"
)

func TestKeptResamplesAreThoseOfTheGenerator(t *testing.T) {
	// The last is too large to keep, and the one before it is asked for again.
	for _, d := range []drawing{{0, 50, 7}, {1, 50, 7}, {0, 50, 64}, {0, 50, 7}, {0, 5, mostKept / 16}} {
		s := settings{seed: d.seed, resamples: d.resamples}
		random, count := s.random(), 0
		for drawn := range s.draws(d.episodes) {
			if count++; len(drawn) != d.episodes || slices.ContainsFunc(drawn, func(g int32) bool { return int(g) != random.IntN(d.episodes) }) {
				t.Fatalf("%+v: resample %d differs", d, count)
			}
		}
		if count != d.resamples {
			t.Errorf("%+v: %d resamples", d, count)
		}
	}
}
