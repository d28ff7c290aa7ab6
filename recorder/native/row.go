package native

import (
	"slices"

	"beliefscope/recorder/model"
)

// row is a token to compute: either it is new, or more is wanted from it. It runs
// only through the layers that are needed, and starts as high as it can.
//
// A token that has been through every block keeps no hidden state, because
// computing it again from the cached keys and values is cheap and gives the same bits.
type row struct {
	*node
	edits  edits
	reads  []read
	scores []score
	texts  []*text

	// blocks counts those whose keys and values are needed, and top is the highest
	// layer at which the token's own state is.
	blocks, top int
	// spared is as in [edits.spared]. Up to that layer, twin, which is the same
	// token of the same text without edits, can stand in for it. It may be nil.
	spared int
	twin   *node
	// start is the state with which it joins the pass. It leaves end behind.
	start, end state
	ordered    bool
}

// state is a layer of the residual stream, before any edit there. The zero state
// is the embedding.
type state struct {
	layer    int
	residual []float32
}

// entry is the site at which a [state] is read.
const entry model.Site = "entry"

// read is a state to copy out.
type read struct {
	site  model.Site
	layer int
	into  []float32
}

// score asks for the log-probability that token comes next.
type score struct {
	token int
	into  *float64
}

func (r *row) wantsLogits() bool { return len(r.scores)+len(r.texts) > 0 }

// last is the highest layer that the row reaches. Of the block above that, it
// computes at most the keys and values.
func (r *row) last() int { return max(r.top, r.blocks-1) }

// reach has the row compute its state at a layer.
func (r *row) reach(layer int) { r.top, r.blocks = max(r.top, layer), max(r.blocks, layer) }

func (r *row) read(site model.Site, layer int, into []float32) {
	r.reads = append(r.reads, read{site, layer, into})
	r.reach(layer)
}

// keep returns a state of the row, which its pass will fill.
func (r *row) keep(layer, width int) state {
	for _, kept := range r.reads {
		if kept.site == entry && kept.layer == layer {
			return state{layer, kept.into}
		}
	}
	s := state{layer, make([]float32, width)}
	r.read(entry, layer, s.residual)
	return s
}

// latestStart is the highest layer from which all that is wanted can be computed.
func (r *row) latestStart() int {
	layer := r.last()
	for _, wanted := range r.reads {
		layer = min(layer, below(wanted.site, wanted.layer))
	}
	return layer
}

func (r *row) watches(site model.Site, layer int) bool {
	return slices.ContainsFunc(r.edits, func(e *edit) bool { return e.Layer == layer && e.Site == site }) ||
		slices.ContainsFunc(r.reads, func(wanted read) bool { return wanted.layer == layer && wanted.site == site })
}

// visit applies the row's edits of a state, and then its reads.
func (r *row) visit(site model.Site, layer int, state []float32, heads int) (edited bool) {
	for _, e := range r.edits {
		if e.Layer == layer && e.Site == site {
			e.apply(state, heads)
			edited = true
		}
	}
	for _, wanted := range r.reads {
		if wanted.layer == layer && wanted.site == site {
			copy(wanted.into, state)
		}
	}
	return edited
}
