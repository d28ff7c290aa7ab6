package native

import (
	"context"
	"fmt"
	"slices"

	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// runner turns jobs into rows for the forward pass. It takes them in waves that
// fit the cache: first all the prompts and options of a wave, then its texts, a
// token of each at a time.
type runner struct {
	net   *network
	cache *cache
	pass  *pass
	// rows wait for the next forward pass, each after its parent.
	rows   []*row
	queued map[*node]*row
}

// row is a token to compute: either it is new, or something is wanted from it.
// No hidden state is kept between passes, because computing one token again
// from the cached keys and values is cheap and gives the same bits.
type row struct {
	*node
	edits  edits
	reads  []read
	scores []score
	texts  []*text
}

func (r *row) wantsLogits() bool { return len(r.scores)+len(r.texts) > 0 }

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

// text is a generation in progress.
type text struct {
	next  func(logits []float32) (token int, more bool)
	edits edits
	// last is the latest token computed, and token the one chosen to follow it.
	last      *node
	token     int
	more      bool
	generated int
	slots     cursor
}

func newRunner(net *network) *runner {
	c := newCache(net.config)
	return &runner{net: net, cache: c, pass: newPass(net, &c.store), queued: make(map[*node]*row)}
}

// Run implements [chat.Runner].
func (r *runner) Run(ctx context.Context, jobs []chat.Job) ([]chat.Result, error) {
	for _, job := range jobs {
		if err := r.checkTokens(job); err != nil {
			return nil, err
		}
	}
	defer r.clearQueue()
	results := make([]chat.Result, len(jobs))
	terms := make([][][]float64, len(jobs))
	for i := 0; i < len(jobs); {
		r.cache.unpinAll()
		var texts []*text
		for first := i; i == first || i < len(jobs) && r.cache.pinned+len(r.rows) < r.cache.budget/2; i++ {
			changes := newEdits(jobs[i].Edits)
			path := r.addPrompt(jobs[i].Tokens, changes)
			last := path[len(path)-1]
			results[i].States = r.addReads(path, jobs[i].Reads, changes)
			terms[i] = r.addOptions(last, jobs[i].Options, changes)
			if jobs[i].Next != nil {
				t := &text{next: jobs[i].Next, edits: changes, last: last}
				r.await(t)
				texts = append(texts, t)
			}
		}
		if err := r.flush(ctx); err != nil {
			return nil, err
		}
		if err := r.generate(ctx, texts); err != nil {
			return nil, err
		}
	}
	for i, options := range terms {
		for _, option := range options {
			var sum float64
			for _, term := range option {
				sum += term
			}
			results[i].LogProbs = append(results[i].LogProbs, sum)
		}
	}
	return results, nil
}

func (r *runner) checkTokens(job chat.Job) error {
	for _, tokens := range append([][]int{job.Tokens}, job.Options...) {
		if id := slices.Max(tokens); id >= r.net.Vocabulary {
			return fmt.Errorf("the tokenizer gave id %d, but vocab_size is %d: tokenizer.json and the weights must come from the same model", id, r.net.Vocabulary)
		}
	}
	return nil
}

// row returns a node's row, queueing one if need be.
func (r *runner) row(n *node, changes edits) *row {
	found := r.queued[n]
	if found == nil {
		found = &row{node: n}
		found.edits, _ = changes.at(n.position)
		r.queued[n], r.rows = found, append(r.rows, found)
	}
	return found
}

// follow returns the node for a token after parent, queued if it is new.
func (r *runner) follow(parent *node, token int, changes edits) *node {
	_, key := changes.at(parent.position + 1)
	n := r.cache.child(parent, token, key)
	if !n.ready && n.uses == 1 {
		r.row(n, changes)
	}
	return n
}

func (r *runner) addPrompt(tokens []int, changes edits) []*node {
	path := make([]*node, len(tokens))
	n := &r.cache.root
	for i, token := range tokens {
		n = r.follow(n, token, changes)
		path[i] = n
	}
	return path
}

// addReads returns the states that the forward pass will fill.
func (r *runner) addReads(path []*node, reads []chat.Read, changes edits) [][][]float32 {
	var states [][][]float32
	for _, asked := range reads {
		width := r.net.Width
		if asked.Site == model.Heads {
			width = r.net.Heads * r.net.HeadWidth
		}
		at := r.row(path[asked.Token], changes)
		layers := slices.Collect(slices.Chunk(make([]float32, len(asked.Layers)*width), width))
		for i, layer := range asked.Layers {
			at.reads = append(at.reads, read{asked.Site, layer, layers[i]})
		}
		states = append(states, layers)
	}
	return states
}

// addOptions returns the log-probabilities, token by token, that the forward
// pass will fill. An option's last token is scored but never computed.
func (r *runner) addOptions(last *node, options [][]int, changes edits) [][]float64 {
	terms := make([][]float64, len(options))
	for i, tokens := range options {
		terms[i] = make([]float64, len(tokens))
		n := last
		for j, token := range tokens {
			if j > 0 {
				n = r.follow(n, tokens[j-1], changes)
			}
			at := r.row(n, changes)
			at.scores = append(at.scores, score{token, &terms[i][j]})
		}
	}
	return terms
}

// await has the next forward pass choose a text's next token.
func (r *runner) await(t *text) {
	at := r.row(t.last, t.edits)
	at.texts = append(at.texts, t)
}

func (r *runner) generate(ctx context.Context, texts []*text) error {
	for {
		before := len(texts)
		if texts = slices.DeleteFunc(texts, func(t *text) bool { return !t.more }); len(texts) == 0 {
			return nil
		}
		crowded := func() bool { return r.cache.pinned+len(texts)*pageSlots > r.cache.budget }
		if len(texts) < before && crowded() {
			r.pinOnly(texts)
		}
		advancing := texts
		if crowded() {
			// Finish as few texts as fit, to free their slots before the others grow.
			advancing = texts[:max(1, (r.cache.budget-r.cache.pinned)/pageSlots)]
		}
		for _, t := range advancing {
			t.last = r.follow(t.last, t.token, t.edits)
			r.await(t)
			if t.last.slot == noSlot {
				if err := r.cache.placeGenerated(&t.slots, t.last, t.generated); err != nil {
					return err
				}
			}
			t.generated++
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
}

func (r *runner) pinOnly(texts []*text) {
	r.cache.unpinAll()
	for _, t := range texts {
		for n := t.last; n != nil; n = n.parent {
			r.cache.pin(n)
		}
	}
}

// flush computes the queued rows.
func (r *runner) flush(ctx context.Context) error {
	defer r.clearQueue()
	for _, queued := range r.rows {
		if queued.slot == noSlot {
			if err := r.cache.place(queued.node); err != nil {
				return err
			}
		}
	}
	size := ceilDiv(len(r.rows), max(1, ceilDiv(len(r.rows), passRows)))
	for rows := range slices.Chunk(r.rows, max(size, 1)) {
		if err := r.pass.run(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

// clearQueue also takes from the cache whatever an error left uncomputed.
func (r *runner) clearQueue() {
	for _, queued := range r.rows {
		if !queued.ready {
			r.cache.remove(queued.node)
		}
	}
	r.rows = nil
	clear(r.queued)
}
