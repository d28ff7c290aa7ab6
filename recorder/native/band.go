package native

import (
	"runtime"
	"slices"

	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

const (
	// The tallest band still fits a core's own cache.
	maxBand = 8 * simd.TileRows
	// The shortest still has enough arithmetic to hide the fetching of weights.
	minBand = 2 * simd.TileRows
)

// band is some consecutive rows of a pass. Between one attention and the next,
// rows are independent, so a band goes through all those steps on its own.
type band struct {
	*pass
	*bandSpace
	first, count int
	// threads is how many threads share the columns of each product.
	threads int
}

type bandSpace struct {
	normed, packed, rests, keys, values, gate, up matrix
	runs                                          [maxBand / 2]rest
}

func newBandSpace(c *config) *bandSpace {
	packedCols := simd.PackedCols(max(c.Width, c.Inner, c.Heads*c.HeadWidth))
	return &bandSpace{
		normed: newMatrix(maxBand, c.Width),
		packed: newMatrix(maxBand, packedCols),
		rests:  newMatrix(maxBand, packedCols),
		keys:   newMatrix(maxBand, c.KeyHeads*c.HeadWidth),
		values: newMatrix(maxBand, c.KeyHeads*c.HeadWidth),
		gate:   newMatrix(maxBand, c.Inner),
		up:     newMatrix(maxBand, c.Inner),
	}
}

// eachBand calls work on bands that cover the rows from one on. Given enough
// rows, each thread takes whole bands, which get shorter so that the threads finish
// together. Otherwise all threads share each band, and read the weights once.
func (p *pass) eachBand(from int, work func(*band)) {
	run := func(first, end, threads int) {
		space := p.bandSpace.Get().(*bandSpace)
		defer p.bandSpace.Put(space)
		work(&band{pass: p, bandSpace: space, first: from + first, count: end - first, threads: threads})
	}
	rows, threads := len(p.rows)-from, runtime.GOMAXPROCS(0)
	if rows < 2*minBand*threads {
		for first, left := 0, ceilDiv(rows, maxBand); left > 0; left-- {
			end := min(rows, first+roundUp(ceilDiv(rows-first, left), simd.TileRows))
			run(first, end, threads)
			first = end
		}
		return
	}
	bounds := []int{0}
	for end := 0; end < rows; {
		share := roundUp((rows-end)/(2*threads), simd.TileRows)
		end = min(rows, end+min(max(share, minBand), maxBand))
		bounds = append(bounds, end)
	}
	simd.Parallel(len(bounds)-1, func(i int) { run(bounds[i], bounds[i+1], 1) })
}

// of returns the band's rows of one of the pass's matrices.
func (b *band) of(m matrix) matrix { return m.View(b.first, 0, b.count, m.Cols) }

// own returns the used rows of one of the band's matrices.
func (b *band) own(m matrix) matrix { return m.View(0, 0, b.count, m.Cols) }

func (b *band) ownRows() []*row { return b.rows[b.first:][:b.count] }

func (b *band) visit(site model.Site, layer int, states matrix) {
	for i, r := range b.ownRows() {
		r.visit(site, layer, states.Row(b.first+i), b.Heads)
	}
}

// enter starts rows at a layer: from their embeddings, or from states computed before.
func (b *band) enter(layer int) {
	for i := b.first; i < b.first+b.count; i++ {
		if r := b.rows[i]; layer == 0 {
			b.embedding.Row(b.residual.Row(i), r.token)
		} else {
			copy(b.residual.Row(i), r.start.residual)
		}
		b.setAngles(b.cos.Row(i), b.sin.Row(i), b.rows[i].position)
	}
	b.arrive(layer)
}

// arrive does all that comes between a layer of the residual stream and the next attention.
func (b *band) arrive(layer int) {
	b.visit(entry, layer, b.residual)
	b.visit(model.Residual, layer, b.residual)
	b.project(layer)
}

func (b *band) normalise(weight []float32) matrix {
	for i := range b.count {
		simd.RMSNorm(b.normed.Row(i), b.residual.Row(b.first+i), weight, b.Epsilon)
	}
	return b.own(b.normed)
}

// project computes a block's queries, and stores its keys and values, as far as they are wanted.
func (b *band) project(index int) {
	attends := func(r *row) bool { return index < r.last() }
	stores := func(r *row) bool { return r.stored <= index && index < r.blocks }
	var products []product
	if slices.ContainsFunc(b.ownRows(), attends) {
		products = append(products, product{b.blocks[index].query, b.of(b.queries)})
	}
	if slices.ContainsFunc(b.ownRows(), stores) {
		products = append(products, product{b.blocks[index].key, b.own(b.keys)}, product{b.blocks[index].value, b.own(b.values)})
	}
	if products == nil {
		return
	}
	block := &b.blocks[index]
	b.multiply(b.normalise(block.attentionNorm), simd.Store, products...)
	for i, r := range b.ownRows() {
		if attends(r) {
			b.rotate(b.queries.Row(b.first+i), block.queryNorm, index, b.first+i)
		}
		if !stores(r) {
			continue
		}
		b.rotate(b.keys.Row(i), block.keyNorm, index, b.first+i)
		for head := range b.KeyHeads {
			from, to := head*b.HeadWidth, (head+1)*b.HeadWidth
			b.store.put(b.store.head(index, head), r.slot, b.keys.Row(i)[from:to], b.values.Row(i)[from:to])
		}
	}
}

// rotate gives each head its norm and then the position of a row, where the block has them.
func (b *band) rotate(heads, norm []float32, block, row int) {
	for head := range slices.Chunk(heads, b.HeadWidth) {
		if norm != nil {
			simd.RMSNorm(head, head, norm, b.Epsilon)
		}
		if b.rotates(block) {
			simd.Rotate(head, b.cos.Row(row), b.sin.Row(row))
		}
	}
}

// finishBlock adds the attention's output and the MLP's to the residual stream.
func (b *band) finishBlock(index int) {
	block := &b.blocks[index]
	b.visit(model.Heads, index+1, b.heads)
	b.addOutput(model.AttentionOutput, index+1, block.output, b.of(b.heads))

	x := b.pack(block.gate, b.normalise(block.mlpNorm))
	splitColumns(b.Inner, b.threads, func(first, cols int) {
		gate, up := b.gate.View(0, first, b.count, cols), b.up.View(0, first, b.count, cols)
		block.gate.apply(gate, x, first/simd.PanelWidth, simd.Store)
		block.up.apply(up, x, first/simd.PanelWidth, simd.Store)
		// The last columns run on into the rows' padding, which holds zeros.
		gate.Cols, up.Cols = roundUp(cols, simd.Lanes), roundUp(cols, simd.Lanes)
		for i := range b.count {
			simd.SwiGLU(gate.Row(i), gate.Row(i), up.Row(i))
		}
	})
	b.addOutput(model.MLP, index+1, block.down, b.own(b.gate))
	b.arrive(index + 1)
}

// addOutput adds a product to the residual stream. If a row reads or edits it, it
// is also computed on its own, in b.normed, so that unedited rows keep their bits.
func (b *band) addOutput(site model.Site, layer int, l linear, x matrix) {
	var edited []int
	if slices.ContainsFunc(b.ownRows(), func(r *row) bool { return r.watches(site, layer) }) {
		b.multiply(x, simd.Store, product{l, b.own(b.normed)})
		for i, r := range b.ownRows() {
			if r.visit(site, layer, b.normed.Row(i), b.Heads) {
				simd.Axpy(1, b.residual.Row(b.first+i), b.normed.Row(i))
				edited = append(edited, i)
			}
		}
	}
	b.multiply(x, simd.Add, product{l, b.of(b.residual)})
	for _, i := range edited {
		copy(b.residual.Row(b.first+i), b.normed.Row(i))
	}
}

// product is a layer and the destination of its outputs.
type product struct {
	layer linear
	dst   matrix
}

// multiply applies layers to the same input, sharing out their columns as one.
func (b *band) multiply(x matrix, mode simd.Mode, products ...product) {
	in, total := b.pack(products[0].layer, x), 0
	for _, p := range products {
		total += p.layer.Panels() * simd.PanelWidth
	}
	splitColumns(total, b.threads, func(first, cols int) {
		for _, p := range products {
			if from, to := max(first, 0), min(first+cols, p.layer.Out); from < to {
				p.layer.apply(p.dst.View(0, from, x.Rows, to-from), in, from/simd.PanelWidth, mode)
			}
			first -= p.layer.Panels() * simd.PanelWidth
		}
	})
}

// splitColumns calls work in parallel on runs of whole panels. The runs get
// shorter, so that the threads finish together.
func splitColumns(cols, threads int, work func(first, cols int)) {
	if threads == 1 {
		work(0, cols)
		return
	}
	bounds := append(make([]int, 0, 32), 0)
	for end := 0; end < cols; {
		end = min(cols, end+roundUp(ceilDiv(cols-end, 2*threads), simd.PanelWidth))
		bounds = append(bounds, end)
	}
	simd.Parallel(len(bounds)-1, func(i int) { work(bounds[i], bounds[i+1]-bounds[i]) })
}
