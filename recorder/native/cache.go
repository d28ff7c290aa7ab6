package native

import (
	"slices"

	"beliefscope/recorder/internal/chat"
)

const (
	// The cache's budget is the smaller of this and the number format's cacheBytes, unless the user sets it.
	budgetSlots = 12288
	// writingBytes bounds it once long texts are generated.
	writingBytes = 2 << 30

	// trunkUses is the number of jobs through a token that marks it as part of a
	// history rather than of one question about it.
	trunkUses = 3

	noSlot = -1
)

// node is a token in the trie of everything computed and still remembered. The
// same token under other edits, or rounded otherwise, is another node.
type node struct {
	token int
	edits editKey
	// fine has the inputs of its linear layers rounded twice: see [numberFormat.refines].
	fine     bool
	position int
	parent   *node
	children []*node
	// slot is the node's place in the store, which is filled for the first stored blocks.
	slot, stored int
	// paused is where to go on from, if the blocks above were never computed.
	paused state
	uses   int
}

// page is the bookkeeping of pageSlots consecutive slots.
type page struct {
	nodes [pageSlots]*node
	live  int
	// The page with the earliest expiry is recycled first.
	expiry int
	// A page of the current epoch is in use, and is not recycled.
	epoch int
}

// cursor is a range of slots, within one page, that has yet to be handed out.
type cursor struct{ next, end int }

// cache is the trie and the slots of its nodes.
//
// Trunks and twigs fill separate pages, and a trunk's pages expire later, so a
// stream of one-off questions does not push out the histories they ask about.
type cache struct {
	root  node
	store store
	pages []page
	// budget is the number of slots that the store has unless it is forced to grow.
	budget       int
	trunk, twigs cursor
	// clock counts the slots ever handed out.
	clock int
	epoch int
	// pinned counts the slots in the pages of this epoch.
	pinned int
}

func newCache(c *config) *cache {
	k := &cache{root: node{position: -1, slot: noSlot}, store: store{config: c}}
	slots := min(budgetSlots, c.format.cacheBytes/k.store.slotBytes()+1)
	if c.cacheBytes > 0 {
		slots = c.cacheBytes/k.store.slotBytes() + 1
	}
	k.budget = roundUp(slots, pageSlots)
	return k
}

// makeRoom raises the budget for jobs that write long texts, which are fast only if many are written at once.
func (c *cache) makeRoom(jobs []chat.Job) {
	if c.store.cacheBytes == 0 && slices.ContainsFunc(jobs, func(job chat.Job) bool { return job.Most > pageSlots }) {
		c.budget = max(c.budget, roundUp(min(2*budgetSlots, writingBytes/c.store.slotBytes()), pageSlots))
	}
}

// unpinAll begins an epoch.
func (c *cache) unpinAll() { c.epoch, c.pinned = c.epoch+1, 0 }

// child finds or adds a node, and pins it.
func (c *cache) child(parent *node, token int, edits editKey, fine bool) *node {
	for _, n := range parent.children {
		if n.token == token && n.edits == edits && n.fine == fine {
			n.uses++
			c.pin(n)
			return n
		}
	}
	n := &node{token: token, edits: edits, fine: fine, position: parent.position + 1, parent: parent, slot: noSlot, uses: 1}
	parent.children = append(parent.children, n)
	return n
}

func (c *cache) pin(n *node) {
	if n.slot == noSlot {
		return
	}
	expiry := c.clock
	if n.uses >= trunkUses {
		expiry += c.budget
	}
	p := &c.pages[n.slot/pageSlots]
	p.expiry = max(p.expiry, expiry)
	c.pinPage(p)
}

func (c *cache) pinPage(p *page) {
	if p.epoch != c.epoch {
		p.epoch = c.epoch
		c.pinned += pageSlots
	}
}

// place gives a node of a prompt its slot.
func (c *cache) place(n *node) error {
	if n.uses >= trunkUses {
		return c.placeAt(&c.trunk, n)
	}
	return c.placeAt(&c.twigs, n)
}

// placeGenerated takes the slot from a text's own cursor, which reserves a few
// at a time: attention is fastest over consecutive slots.
func (c *cache) placeGenerated(own *cursor, n *node, generated int) error {
	const shortText = 16
	if own.next == own.end && generated < shortText {
		if err := c.refill(&c.twigs); err != nil {
			return err
		}
		*own = cursor{c.twigs.next, min(c.twigs.next+shortText/2, c.twigs.end)}
		c.twigs.next = own.end
	}
	return c.placeAt(own, n)
}

func (c *cache) placeAt(at *cursor, n *node) error {
	if err := c.refill(at); err != nil {
		return err
	}
	n.slot = at.next
	at.next++
	c.clock++
	p := &c.pages[n.slot/pageSlots]
	p.nodes[n.slot%pageSlots] = n
	p.live++
	c.pin(n)
	return nil
}

// refill points a spent cursor at an empty page.
func (c *cache) refill(at *cursor) error {
	if at.next < at.end {
		return nil
	}
	i := c.victim()
	if i < 0 {
		i = len(c.pages)
		slots := roundUp(max(c.budget, c.store.slots*3/2), pageSlots)
		if err := c.store.grow(slots); err != nil {
			return err
		}
		c.pages = append(c.pages, make([]page, slots/pageSlots-i)...)
	}
	p := &c.pages[i]
	for slot := range p.nodes {
		if n := p.nodes[slot]; n != nil {
			c.remove(n)
		}
	}
	for _, other := range []*cursor{&c.trunk, &c.twigs} {
		if other.next/pageSlots == i {
			*other = cursor{}
		}
	}
	p.expiry = 0
	c.pinPage(p)
	*at = cursor{i * pageSlots, (i + 1) * pageSlots}
	return nil
}

// victim returns the page to recycle, or -1 if all are pinned.
func (c *cache) victim() int {
	best := -1
	for i := range c.pages {
		switch p := &c.pages[i]; {
		case p.epoch == c.epoch:
		case p.live == 0:
			return i
		case best < 0 || p.expiry < c.pages[best].expiry:
			best = i
		}
	}
	return best
}

// remove forgets a node and all that follow it.
func (c *cache) remove(n *node) {
	if n.parent == nil {
		return // It went with an ancestor.
	}
	n.parent.children = slices.DeleteFunc(n.parent.children, func(other *node) bool { return other == n })
	for doomed := []*node{n}; len(doomed) > 0; {
		n, doomed = doomed[len(doomed)-1], doomed[:len(doomed)-1]
		doomed = append(doomed, n.children...)
		n.parent, n.children = nil, nil
		if n.slot != noSlot {
			p := &c.pages[n.slot/pageSlots]
			p.nodes[n.slot%pageSlots] = nil
			p.live--
		}
	}
}

// span is a run of tokens that are consecutive both in a text and in the store.
type span struct{ position, slot, length int }

// spans says where the text that ends with n is stored, in reading order.
func (n *node) spans() []span {
	var spans []span
	for ; n.position >= 0; n = n.parent {
		if last := len(spans) - 1; last >= 0 && spans[last].slot == n.slot+1 {
			spans[last] = span{n.position, n.slot, spans[last].length + 1}
		} else {
			spans = append(spans, span{n.position, n.slot, 1})
		}
	}
	slices.Reverse(spans)
	return spans
}
