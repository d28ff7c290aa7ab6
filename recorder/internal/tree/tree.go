// Package tree lays out training prompts so that those with a common beginning
// compute it once. Each token sees only its ancestors, so every path from a root
// is read exactly as that prompt would be alone.
package tree

import "slices"

// Node is a token after those of its ancestors. The zero Node is an empty forest.
type Node struct {
	token    int
	children []*Node
	size     int
	next     []Target
	// donor, if set, is that of the edit.
	donor *Node
	edit  Edit
	// index is the node's place in a Batch.
	index int
}

// Follow returns the node that the tokens lead to from n, adding what is missing.
func (n *Node) Follow(tokens ...int) *Node {
	for _, token := range tokens {
		i := slices.IndexFunc(n.children, func(child *Node) bool { return child.token == token && child.donor == nil })
		if i < 0 {
			i, n.children = len(n.children), append(n.children, &Node{token: token})
		}
		n = n.children[i]
	}
	return n
}

// Patched adds a token after n whose residual state is edited toward the donor's.
// The donor must be in the same batch.
func (n *Node) Patched(token int, donor *Node, edit Edit) *Node {
	n.children = append(n.children, &Node{token: token, donor: donor, edit: edit})
	return n.children[len(n.children)-1]
}

// Teach asks for the tokens to follow n, each with a weight in the loss.
func (n *Node) Teach(tokens []int, weight float64) {
	for i, token := range tokens {
		if i > 0 {
			n = n.Follow(tokens[i-1])
		}
		n.next = append(n.next, Target{Token: token, Weight: weight})
	}
}

// Batch holds trees side by side in rows of Width nodes, each node before its
// descendants. A node is known by its index in the lists, which run row by row.
type Batch struct {
	Width  int   `json:"width"`
	Tokens []int `json:"tokens"`
	// Depths are the tokens' positions in their prompts.
	Depths []int `json:"depths"`
	// Ends gives the column after each node's last descendant.
	Ends    []int    `json:"ends"`
	Targets []Target `json:"targets"`
	Patches []Patch  `json:"patches"`
}

// Target adds -Weight × log P(Token follows Node) to the loss.
type Target struct {
	Node   int     `json:"node"`
	Token  int     `json:"token"`
	Weight float64 `json:"weight"`
}

// Edit adds a vector to a node's residual state: Strength times the donor's state
// minus its own, and a random one that is Noise times as long as that difference.
type Edit struct {
	Layer    int     `json:"layer"`
	Strength float64 `json:"strength"`
	Noise    float64 `json:"noise"`
	// Onward adds the vector to the node's descendants too.
	Onward bool `json:"onward"`
}

// Patch is an edit in its place.
type Patch struct {
	Node  int `json:"node"`
	Donor int `json:"donor"`
	Edit
}

// lanes is the number of floats in a processor's widest vector. PyTorch's attention is
// quickest on rows of whole vectors.
const lanes = 16

// Pack lays out forests, largest tree first, in rows just wide enough for that tree.
func Pack(forests []*Node) Batch {
	var trees []*Node
	for _, forest := range forests {
		forest.measure()
		trees = append(trees, forest.children...)
	}
	slices.SortStableFunc(trees, func(a, b *Node) int { return b.size - a.size })
	var b Batch
	var patched []*Node
	var place func(n *Node, depth int)
	place = func(n *Node, depth int) {
		n.index = len(b.Tokens)
		b.Tokens, b.Depths, b.Ends = append(b.Tokens, n.token), append(b.Depths, depth), append(b.Ends, n.index%b.Width+n.size)
		for _, target := range n.next {
			target.Node = n.index
			b.Targets = append(b.Targets, target)
		}
		if n.donor != nil {
			patched = append(patched, n)
		}
		for _, child := range n.children {
			place(child, depth+1)
		}
	}
	for len(trees) > 0 || b.Width > 0 && len(b.Tokens)%b.Width > 0 {
		if b.Width == 0 {
			b.Width = (trees[0].size + lanes - 1) / lanes * lanes
		}
		room := b.Width - len(b.Tokens)%b.Width
		if i := slices.IndexFunc(trees, func(n *Node) bool { return n.size <= room }); i >= 0 {
			place(trees[i], 0)
			trees = slices.Delete(trees, i, i+1)
		} else {
			place(&Node{size: 1}, 0) // padding, which only sees itself
		}
	}
	for _, n := range patched {
		b.Patches = append(b.Patches, Patch{n.index, n.donor.index, n.edit})
	}
	return b
}

func (n *Node) measure() int {
	n.size = 1
	for _, child := range n.children {
		n.size += child.measure()
	}
	return n.size
}
