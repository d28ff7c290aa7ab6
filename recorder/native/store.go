package native

import (
	"unsafe"

	"beliefscope/internal/simd"
)

// pageSlots is the number of tokens in a page, the unit that the cache recycles.
const pageSlots = simd.PanelWidth

// store holds the keys and values of tokens, each token in a numbered slot. Both
// lie in the panels that the kernels multiply by.
type store struct {
	*config
	slots int
	// heads is indexed by block·KeyHeads + key head.
	heads  []headStore
	memory arena
}

type headStore struct {
	// keys is [page][HeadWidth][slot in the page].
	keys []float32
	// values is [panel of the head's width][slot][PanelWidth].
	values []float32
}

func (s *store) valuePanels() int { return ceilDiv(s.HeadWidth, simd.PanelWidth) }

// headFloats is the size of one slot in one head.
func (s *store) headFloats() int { return s.HeadWidth + s.valuePanels()*simd.PanelWidth }

func (s *store) slotBytes() int { return 4 * s.Blocks * s.KeyHeads * s.headFloats() }

func (s *store) head(block, keyHead int) headStore { return s.heads[block*s.KeyHeads+keyHead] }

// grow makes room for a number of slots, keeping what is stored.
func (s *store) grow(slots int) error {
	grown := store{config: s.config, slots: slots}
	memory, err := grown.memory.allocate(slots * s.slotBytes())
	if err != nil {
		return err
	}
	floats := unsafe.Slice((*float32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	for i := range s.Blocks * s.KeyHeads {
		own := floats[i*slots*s.headFloats():][:slots*s.headFloats()]
		grown.heads = append(grown.heads, headStore{own[:slots*s.HeadWidth], own[slots*s.HeadWidth:]})
	}
	for i, old := range s.heads {
		copy(grown.heads[i].keys, old.keys)
		for panel := range s.valuePanels() {
			size := s.slots * simd.PanelWidth
			copy(grown.heads[i].values[panel*slots*simd.PanelWidth:], old.values[panel*size:][:size])
		}
	}
	err = s.memory.release()
	*s = grown
	return err
}

// column starts at a slot's key, whose numbers lie pageSlots apart.
func (s *store) column(h headStore, slot int) []float32 {
	return h.keys[slot/pageSlots*pageSlots*s.HeadWidth+slot%pageSlots:]
}

func (s *store) panel(h headStore, panel, slot int) []float32 {
	return h.values[(panel*s.slots+slot)*simd.PanelWidth:][:simd.PanelWidth]
}

func (s *store) put(h headStore, slot int, key, value []float32) {
	column := s.column(h, slot)
	for i, x := range key {
		column[i*pageSlots] = x
	}
	for panel := range s.valuePanels() {
		copy(s.panel(h, panel, slot), value[panel*simd.PanelWidth:])
	}
}

// copy gives a slot another's keys and values, in the blocks from first up to end.
func (s *store) copy(to, from, first, end int) {
	for _, h := range s.heads[first*s.KeyHeads : end*s.KeyHeads] {
		dst, src := s.column(h, to), s.column(h, from)
		for i := range s.HeadWidth {
			dst[i*pageSlots] = src[i*pageSlots]
		}
		for panel := range s.valuePanels() {
			copy(s.panel(h, panel, to), s.panel(h, panel, from))
		}
	}
}

// score sets dst to the products of queries with the keys from slot on.
func (s *store) score(h headStore, dst, queries matrix, slot int) {
	simd.MultiplyPanels(dst, queries, h.keys, s.HeadWidth*pageSlots, slot, simd.Store)
}

// mix continues the sums in dst with the weighted values from slot on.
func (s *store) mix(h headStore, dst, weights matrix, slot int) {
	simd.MultiplyPanels(dst, weights, h.values[slot*simd.PanelWidth:], s.slots*simd.PanelWidth, 0, simd.Continue)
}
