package native

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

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
		description := fmt.Appendf(nil, "%s %s %d %v %x ", e.Op, e.Site, e.Layer, e.Heads, e.Strength)
		all = append(all, &edit{e, sha256.Sum256(safetensors.AppendF32(description, e.Vector))})
	}
	return all
}

func (e *edit) changes(position int) bool {
	return position == e.Token || e.Onward && position > e.Token
}

// at returns those that change the token at a position.
func (all edits) at(position int) (active edits, key editKey) {
	for _, e := range all {
		if e.changes(position) {
			active, key = append(active, e), sha256.Sum256(append(key[:], e.key[:]...))
		}
	}
	return active, key
}

// spared is the highest layer of the residual stream that reaches the token at a
// position as if there were no edits. It is [unedited] if none comes that early.
func (all edits) spared(position int) int {
	layer := unedited
	for _, e := range all {
		if e.Token <= position {
			layer = min(layer, below(e.Site, e.Layer))
		}
	}
	return layer
}

const unedited = math.MaxInt

// below is the layer of the residual stream from which a site's state is computed.
func below(site model.Site, layer int) int {
	if site == model.Residual || site == entry {
		return layer
	}
	return layer - 1
}

// apply edits a state that is made of some heads.
func (e *edit) apply(x []float32, heads int) {
	if len(e.Heads) == 0 {
		e.combine(x, e.Vector)
	}
	width := len(x) / heads
	for _, head := range e.Heads {
		e.combine(x[head*width:][:width], e.Vector[head*width:][:width])
	}
}

// applyToPattern edits one head's attention weights, unless it is for other heads.
func (e *edit) applyToPattern(weights []float32, head, heads int) (applied bool) {
	if len(e.Heads) > 0 && !slices.Contains(e.Heads, head) {
		return false
	}
	run, vector := len(e.Vector)/heads, make([]float32, len(weights))
	copy(vector, e.Vector[head*run:][:run])
	if e.Op != model.Boost {
		e.combine(weights, vector)
		return true
	}
	scores := make([]float64, len(weights))
	for i, w := range weights {
		scores[i] = math.Log(float64(w)) + e.Strength*float64(vector[i])
	}
	largest, total := slices.Max(scores), 0.0
	for i, score := range scores {
		scores[i] = math.Exp(score - largest)
		total += scores[i]
	}
	for i, score := range scores {
		weights[i] = float32(score / total)
	}
	return true
}

func (e *edit) combine(x, vector []float32) {
	// The state becomes keep·x + add·Vector.
	keep, add := 1.0, e.Strength
	switch e.Op {
	case model.Replace:
		keep = 1 - e.Strength
	case model.ProjectOut:
		var along, square float64
		for i, v := range vector {
			along += float64(v) * float64(x[i])
			square += float64(v) * float64(v)
		}
		add = -e.Strength * along / max(square, math.SmallestNonzeroFloat64)
	}
	for i, v := range vector {
		x[i] = float32(keep*float64(x[i]) + add*float64(v))
	}
}
