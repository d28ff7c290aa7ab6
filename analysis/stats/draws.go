package stats

import (
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
)

// A figure takes hundreds of intervals over equally many episodes, and all of those
// have the same resamples. Drawing them costs more than using them, so they are kept.
var kept struct {
	sync.Mutex
	tables map[drawing][]int32
	size   int
}

// mostKept bounds the episode numbers in all tables, at 64 MB.
const mostKept = 16 << 20

// A drawing is all that decides a set of resamples.
type drawing struct {
	seed                uint64
	resamples, episodes int
}

// draws yields each resample, as places among n episodes. They must not be changed or kept.
func (s settings) draws(n int) iter.Seq[[]int32] {
	if s.resamples <= mostKept/4/n {
		return slices.Chunk(s.table(n), n)
	}
	return func(yield func([]int32) bool) {
		random, drawn := s.random(), make([]int32, n)
		for range s.resamples {
			if fill(drawn, random, n); !yield(drawn) {
				return
			}
		}
	}
}

// table holds all the resamples, one after another.
func (s settings) table(n int) []int32 {
	kept.Lock()
	defer kept.Unlock()
	key := drawing{s.seed, s.resamples, n}
	if table, ok := kept.tables[key]; ok {
		return table
	}
	table := make([]int32, s.resamples*n)
	fill(table, s.random(), n)
	if kept.size += len(table); kept.tables == nil || kept.size > mostKept {
		kept.tables, kept.size = map[drawing][]int32{}, len(table)
	}
	kept.tables[key] = table
	return table
}

func fill(drawn []int32, random *rand.Rand, n int) {
	for i := range drawn {
		drawn[i] = int32(random.IntN(n))
	}
}
