package native

import (
	"context"
	"fmt"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// runner turns jobs into rows for the forward pass. It takes them in waves that fit
// the cache: first all the prompts and options of a wave, then its texts, a token of
// each at a time. Whenever a text ends, waiting jobs take its room.
type runner struct {
	net   *network
	cache *cache
	pass  *pass
	// rows wait for the next forward pass, and lenses for its end.
	rows   []*row
	queued map[*node]*row
	lenses []lens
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
	most      int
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
	repeated := repeatedPrompts(jobs)
	defer r.clearQueue()
	results := make([]chat.Result, len(jobs))
	terms := make([][][]float64, len(jobs))
	// Gradients come first, and leave their tokens in the cache for the rest.
	for i, job := range jobs {
		var err error
		if results[i].States, err = r.differentiate(ctx, job); err != nil {
			return nil, err
		}
	}
	r.cache.makeRoom(jobs)
	var texts []*text
	for i := 0; i < len(jobs) || len(texts) > 0; {
		r.pinOnly(texts)
		for first := i; i < len(jobs) && (i == first && len(texts) == 0 || r.admits(jobs[i], texts)); i++ {
			changes := newEdits(jobs[i].Edits)
			path := r.addPrompt(jobs[i], changes, repeated[i])
			last := path[len(path)-1]
			r.addReads(results[i].States, path, jobs[i].Reads, changes)
			terms[i] = r.addOptions(last, jobs[i].Options, changes)
			if jobs[i].Next != nil {
				t := &text{next: jobs[i].Next, edits: changes, last: last, most: jobs[i].Most}
				r.await(t)
				texts = append(texts, t)
			}
		}
		err := r.flush(ctx)
		if err == nil {
			texts, err = r.generate(ctx, texts)
		}
		if err != nil {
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

// admits says whether the cache has room for one more job. Prompts alone take half of it, and leave
// the rest to what is remembered. Texts are given half of what they may still write, as most end early.
func (r *runner) admits(job chat.Job, texts []*text) bool {
	used := r.cache.pinned + len(r.rows)
	if len(texts) == 0 {
		return used < r.cache.budget/2
	}
	for _, t := range texts {
		used += (t.most-t.generated)/2 + pageSlots
	}
	return used+len(job.Tokens)+job.Most < r.cache.budget
}

func (r *runner) checkTokens(job chat.Job) error {
	for _, tokens := range append([][]int{job.Tokens}, job.Options...) {
		if id := slices.Max(tokens); id >= r.net.Vocabulary {
			return fmt.Errorf("the tokenizer gave id %d, but vocab_size is %d: tokenizer.json and the weights must come from the same model", id, r.net.Vocabulary)
		}
	}
	return nil
}

// repeatedPrompts marks the jobs whose tokens another job has too.
func repeatedPrompts(jobs []chat.Job) []bool {
	order, repeated := list.UpTo(len(jobs)), make([]bool, len(jobs))
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(jobs[a].Tokens, jobs[b].Tokens) })
	for i := 1; i < len(order); i++ {
		if a, b := order[i-1], order[i]; slices.Equal(jobs[a].Tokens, jobs[b].Tokens) {
			repeated[a], repeated[b] = true, true
		}
	}
	return repeated
}

// row returns a node's row, queueing one if need be.
func (r *runner) row(n *node, changes edits) *row {
	found := r.queued[n]
	if found == nil {
		found = &row{node: n, spared: changes.spared(n.position)}
		found.edits, _ = changes.at(n.position)
		r.queued[n], r.rows = found, append(r.rows, found)
	}
	return found
}

// follow returns the node for a token after parent, queued if it lacks the keys
// and values of some blocks. A heeded token is read, or scores an option.
func (r *runner) follow(parent *node, token int, changes edits, blocks int, heeded bool) *node {
	_, key := changes.at(parent.position + 1)
	n := r.cache.child(parent, token, key, r.net.format.refines() && (heeded || parent == &r.cache.root))
	if n.slot == noSlot || n.stored < blocks {
		queued := r.row(n, changes)
		queued.blocks = max(queued.blocks, blocks)
	}
	return n
}

// depths gives the number of blocks that a job needs of each token. It leaves out
// those after the last that anything is wanted from.
func (r *runner) depths(job chat.Job) []int {
	if len(job.Options) > 0 || job.Next != nil || len(job.Reads) == 0 {
		return slices.Repeat([]int{r.net.Blocks}, len(job.Tokens))
	}
	depths, last := make([]int, len(job.Tokens)), 0
	for _, read := range job.Reads {
		depths[read.Token], last = max(depths[read.Token], slices.Max(read.Layers)), max(last, read.Token)
	}
	for i := last; i > 0; i-- {
		depths[i-1] = max(depths[i-1], depths[i])
	}
	return depths[:last+1]
}

// addPrompt returns the nodes of a job's tokens. If other jobs repeat those, its
// edited rows get twins, so that the layers below the edits are computed once.
func (r *runner) addPrompt(job chat.Job, changes edits, repeated bool) (path []*node) {
	n, twin := &r.cache.root, &r.cache.root
	for i, depth := range r.depths(job) {
		// A prompt that is only continued ends as any token does, so that one which quotes the text finds it in the cache.
		last := i == len(job.Tokens)-1 && (job.Next == nil || len(job.Options) > 0)
		n = r.follow(n, job.Tokens[i], changes, depth, last)
		path = append(path, n)
		switch spared := changes.spared(i); {
		case spared == unedited:
			twin = n
		case repeated && min(spared, depth) > 0:
			twin = r.follow(twin, job.Tokens[i], nil, min(spared, depth), last)
			if queued := r.queued[n]; queued != nil {
				queued.twin = twin
			}
		}
	}
	return path
}

// addReads sets the states that the forward pass will fill: all but the gradients.
func (r *runner) addReads(states [][][]float32, path []*node, reads []chat.Read, changes edits) {
	for place, asked := range reads {
		if asked.Gradient {
			continue
		}
		size := asked.Size(r.net.shape())
		n := path[asked.Token]
		if r.net.format.refines() && !n.fine {
			// A fine copy, which no token follows, so that a read changes no answer.
			n = r.follow(n.parent, n.token, changes, slices.Max(asked.Layers), true)
		}
		at, layers := r.row(n, changes), make([][]float32, len(asked.Layers))
		for i, layer := range asked.Layers {
			layers[i] = make([]float32, size)
			if asked.Site != model.Lens {
				at.read(asked.Site, layer, layers[i])
				continue
			}
			l := lens{asked, make([]float32, r.net.Width), layers[i]}
			at.read(model.Residual, layer, l.residual)
			r.lenses = append(r.lenses, l)
		}
		states[place] = layers
	}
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
				n = r.follow(n, tokens[j-1], changes, r.net.Blocks, true)
			}
			at := r.row(n, changes)
			at.scores = append(at.scores, score{token, &terms[i][j]})
			at.reach(r.net.Blocks)
		}
	}
	return terms
}

// await has the next forward pass choose a text's next token.
func (r *runner) await(t *text) {
	at := r.row(t.last, t.edits)
	at.texts = append(at.texts, t)
	at.reach(r.net.Blocks)
}

// generate goes on until a text ends, and returns the others.
func (r *runner) generate(ctx context.Context, texts []*text) ([]*text, error) {
	for {
		before := len(texts)
		if texts = slices.DeleteFunc(texts, func(t *text) bool { return !t.more }); len(texts) < before || before == 0 {
			return texts, nil
		}
		advancing := texts
		if r.cache.pinned+len(texts)*pageSlots > r.cache.budget {
			// Finish as few texts as fit, to free their slots before the others grow.
			advancing = texts[:max(1, (r.cache.budget-r.cache.pinned)/pageSlots)]
		}
		for _, t := range advancing {
			// Rounded as in a prompt, so that a prompt which quotes the text finds it in the cache.
			t.last = r.follow(t.last, t.token, t.edits, r.net.Blocks, false)
			r.await(t)
			if t.last.slot == noSlot {
				if err := r.cache.placeGenerated(&t.slots, t.last, t.generated); err != nil {
					return nil, err
				}
			}
			t.generated++
		}
		if err := r.flush(ctx); err != nil {
			return nil, err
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
	for _, stage := range r.plan() {
		size := ceilDiv(len(stage), max(1, ceilDiv(len(stage), passRows)))
		for rows := range slices.Chunk(stage, max(size, 1)) {
			if err := r.pass.run(ctx, rows); err != nil {
				return err
			}
		}
	}
	return r.pass.look(ctx, r.lenses)
}

// plan settles where each row starts, and puts each after its parent. If any
// starts from its twin's state, the edited rows wait for a second stage.
func (r *runner) plan() (stages [2][]*row) {
	resume := func(at *row) {
		if at.paused.layer <= at.latestStart() {
			at.start = at.paused
		}
	}
	borrows := false
	for _, at := range r.rows {
		if at.twin == nil {
			continue
		}
		resume(at)
		// Another job may have made the row go deeper than its twin does.
		twinBlocks := at.twin.stored
		if queued := r.queued[at.twin]; queued != nil {
			twinBlocks = max(twinBlocks, queued.blocks)
		}
		if layer := min(at.spared, at.latestStart(), twinBlocks); layer > at.start.layer {
			at.start, borrows = r.row(at.twin, nil).keep(layer, r.net.Width), true
		}
	}
	var order func(*row)
	order = func(at *row) {
		if at == nil || at.ordered {
			return
		}
		at.ordered = true
		order(r.queued[at.parent])
		if at.twin == nil {
			resume(at)
		}
		if last := at.last(); last > 0 && at.blocks < r.net.Blocks {
			at.end = at.keep(last, r.net.Width)
		}
		if borrows && at.spared != unedited {
			stages[1] = append(stages[1], at)
		} else {
			stages[0] = append(stages[0], at)
		}
	}
	for _, at := range r.rows {
		order(at)
	}
	return stages
}

// clearQueue also takes from the cache whatever an error left without a slot.
func (r *runner) clearQueue() {
	for _, queued := range r.rows {
		if queued.slot == noSlot {
			r.cache.remove(queued.node)
		}
	}
	r.rows, r.lenses = nil, nil
	clear(r.queued)
}
