package native

import (
	"crypto/sha256"
	"fmt"
	"math"

	"beliefscope/internal/safetensors"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// editKey identifies a list of edits by what they do. It is zero for none.
type editKey [sha256.Size]byte

type edit struct {
	chat.Edit
	key editKey
}

// edits is a list of edits, in the order in which they apply.
type edits []*edit

func newEdits(list []chat.Edit) edits {
	var all edits
	for _, e := range list {
		description := fmt.Appendf(nil, "%s %s %d %x ", e.Op, e.Site, e.Layer, e.Strength)
		all = append(all, &edit{e, sha256.Sum256(safetensors.AppendF32(description, e.Vector))})
	}
	return all
}

// at returns those that change the token at a position.
func (all edits) at(position int) (active edits, key editKey) {
	for _, e := range all {
		if position == e.Token || e.Onward && position > e.Token {
			active, key = append(active, e), sha256.Sum256(append(key[:], e.key[:]...))
		}
	}
	return active, key
}

func (e *edit) apply(x []float32) {
	// The state becomes keep·x + add·Vector.
	keep, add := 1.0, e.Strength
	switch e.Op {
	case model.Replace:
		keep = 1 - e.Strength
	case model.ProjectOut:
		var along, square float64
		for i, v := range e.Vector {
			along += float64(v) * float64(x[i])
			square += float64(v) * float64(v)
		}
		add = -e.Strength * along / max(square, math.SmallestNonzeroFloat64)
	}
	for i, v := range e.Vector {
		x[i] = float32(keep*float64(x[i]) + add*float64(v))
	}
}
