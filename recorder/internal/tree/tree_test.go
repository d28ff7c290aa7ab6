package tree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// seenBy lists the tokens that a node attends to, by the worker's rule.
func seenBy(b Batch, node int) (tokens []int) {
	for other := node - node%b.Width; other <= node; other++ {
		if node%b.Width < b.Ends[other] {
			tokens = append(tokens, b.Tokens[other])
		}
	}
	return tokens
}

func TestEveryTargetFollowsItsOwnPromptAlone(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := func(most int) (tokens []int) {
			for range 1 + rng.IntN(most) {
				tokens = append(tokens, 1+rng.IntN(3))
			}
			return tokens
		}
		want, got := map[string]float64{}, map[string]float64{}
		forests := []*Node{{}, {}, {}, {}}
		for range 12 {
			prompt, answer := text(9), text(3)
			forests[rng.IntN(3)].Follow(prompt...).Teach(answer, 0.5)
			for i, token := range answer {
				want[fmt.Sprint(slices.Concat(prompt, answer[:i]), token)] += 0.5
			}
		}
		b := Pack(forests)
		for _, target := range b.Targets {
			seen := seenBy(b, target.Node)
			if got[fmt.Sprint(seen, target.Token)] += target.Weight; b.Depths[target.Node] != len(seen)-1 {
				t.Errorf("seed %d: the last of %v has position %d", seed, seen, b.Depths[target.Node])
			}
		}
		if !maps.Equal(got, want) || len(b.Tokens)%b.Width != 0 {
			t.Errorf("seed %d: %d nodes in rows of %d teach %v, want %v", seed, len(b.Tokens), b.Width, got, want)
		}
	}
}

func TestAPatchedTokenIsABranchOfItsOwn(t *testing.T) {
	own, other := new(Node), new(Node)
	own.Follow(1, 2).Patched(9, other.Follow(3, 4, 5, 6, 9), Edit{Layer: 2})
	own.Follow(1, 2, 9).Teach([]int{7}, 1)
	b := Pack([]*Node{own, other})
	p := b.Patches[0]
	if got := fmt.Sprint(seenBy(b, p.Node), seenBy(b, p.Donor), p.Layer); got != "[1 2 9] [3 4 5 6 9] 2" || b.Targets[0].Node == p.Node {
		t.Errorf("the patch is %s, in %+v", got, b)
	}
}
