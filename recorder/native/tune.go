package native

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"beliefscope/internal/list"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

const (
	// sheetBytes bounds what is kept for one backward pass, but for the last text. A larger step
	// adds up the gradients of several, and computes for each the start that its texts share.
	sheetBytes = 1600 << 20
	// garbagePercent is how far the heap outgrows what training keeps. Matrices hold no pointers, so collecting often costs little.
	garbagePercent = 25
)

// A tuner learns a LoRA adapter of a model's last blocks. The model's own weights, and so its answers, stay as they are.
type tuner struct {
	*runner
	blocks  []*tunedBlock
	changes []*lora
	floor   *floor
}

// tune trains an adapter, saves it in dir, and answers the tests with it.
func (m *engine) tune(ctx context.Context, t backend.Tuning, dir string, progress io.Writer) ([]model.Answer, error) {
	jobs := make([]chat.Job, len(t.Queries))
	for i, q := range t.Queries {
		var err error
		if jobs[i], _, err = m.chat.Prepare(m.info, q); err == nil {
			err = m.runner.checkTokens(jobs[i])
		}
		if err != nil {
			return nil, fmt.Errorf("example %d: %w", i, err)
		}
	}
	if len(jobs) == 0 {
		return nil, errors.New("there are no examples to tune on")
	}
	if err := m.canTune(t.Recipe, slices.Max(list.Map(jobs, func(job chat.Job) int { return len(job.Tokens) })), chat.Memory()); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(t.Seed, 0))
	learner, err := newTuner(m.runner, t.Recipe, rng)
	if err != nil {
		return nil, err
	}
	if _, err := learner.train(ctx, jobs, t, rng, progress); err != nil {
		return nil, err
	}
	if err := saveAdapter(dir, m.info.Name, t.Recipe, list.Map(learner.blocks, func(b *tunedBlock) int { return b.index }), learner.changes); err != nil {
		return nil, err
	}
	// The model keeps the tests' floor, as every adapter is given the same.
	if m.tests.layer != learner.floor.layer {
		m.tests = floor{layer: learner.floor.layer}
	}
	learner.floor = &m.tests
	return m.chat.Ask(ctx, m.info, learner, t.Tests)
}

// canTune refuses a recipe that this model cannot follow, on prompts of a length, in so many bytes of memory. Zero is not known.
func (m *engine) canTune(recipe backend.Recipe, tokens int, bytes uint64) error {
	net, modules := m.runner.net, list.Map(linearNames[:], moduleName)
	for _, name := range recipe.Modules {
		if !slices.Contains(modules, name) {
			return backend.Refusef("modules has %q, which the native back end cannot tune: choose from %s, or use --backend transformers", name, strings.Join(modules, ", "))
		}
	}
	if m.adapted {
		return backend.Refusef("%s holds an adapter of its own: merge it into the weights, or move its adapter_* files to another folder", m.info.Name)
	}
	blocks := recipe.Blocks(net.Blocks)
	need := net.embedding.Bytes() + m.runner.cache.budget*m.runner.cache.store.slotBytes()
	if net.unembedding != net.embedding {
		need += net.unembedding.Bytes()
	}
	for _, l := range net.blocks[0].linears() {
		// A layer that is tuned is also held transposed, and has its [parameter]s.
		need += net.Blocks*l.Bytes() + blocks*(l.Bytes()+4*4*recipe.Rank*(l.In+l.Out))
	}
	perText := 4 * net.rowFloats() * blocks * tokens
	need += (min(sheetBytes, perText*(recipe.PerStep-1)) + perText) * (100 + garbagePercent) / 100
	if bytes > 0 && uint64(need) > bytes {
		return backend.Refusef("tuning %d blocks of %s takes about %.1f GB of memory, and there are %.1f: use --dtype int8, or tune fewer with --set depth=%.2g",
			blocks, m.info.Name, float64(need)/1e9, float64(bytes)/1e9, recipe.Depth/2)
	}
	return nil
}

func newTuner(r *runner, recipe backend.Recipe, rng *rand.Rand) (*tuner, error) {
	t := &tuner{runner: r, floor: &floor{layer: r.net.Blocks - recipe.Blocks(r.net.Blocks)}}
	for index := t.floor.layer; index < r.net.Blocks; index++ {
		back, err := r.net.transposed(index)
		if err != nil {
			return nil, err
		}
		b := &tunedBlock{network: r.net, index: index}
		for i, name := range linearNames {
			l := &b.layers[i]
			if l.plain, l.back = *r.net.blocks[index].linears()[i], *back.linears()[i]; slices.Contains(recipe.Modules, moduleName(name)) {
				l.start(fmt.Sprintf("model.layers.%d.%s", index, name), recipe.Rank, rng)
				t.changes = append(t.changes, l)
			}
		}
		t.blocks = append(t.blocks, b)
	}
	return t, nil
}

func (t *tuner) parameters() (all []parameter) {
	for _, l := range t.changes {
		all = append(all, l.in, l.out)
	}
	return all
}

// train gives each step's loss, which is the mean cross-entropy between the targets and the
// options' probabilities, not renormalised.
func (t *tuner) train(ctx context.Context, jobs []chat.Job, lessons backend.Tuning, rng *rand.Rand, progress io.Writer) (losses []float64, _ error) {
	defer debug.SetGCPercent(debug.SetGCPercent(garbagePercent))
	steps, told := lessons.Epochs*ceilDiv(len(jobs), lessons.PerStep), 0
	groups, least := lessons.Grouped(), []float64{}
	for range lessons.Epochs {
		for batch := range slices.Chunk(slices.Concat(list.Pick(groups, rng.Perm(len(groups)))...), lessons.PerStep) {
			loss, err := t.differentiate(ctx, jobs, lessons.Targets, batch)
			if err != nil {
				return nil, err
			}
			losses = append(losses, loss)
			step := len(losses)
			if math.IsNaN(loss) || math.IsInf(loss, 0) {
				return nil, fmt.Errorf("the loss is %g at step %d: lower the learning rate", loss, step)
			}
			descend(t.parameters(), lessons.Rate(step-1, steps), step)
			least = append(least, stat.Mean(list.Map(batch, func(i int) float64 { return stat.Entropy(lessons.Targets[i]) }), nil))
			if progress != nil && step-told >= min(20, ceilDiv(steps, 4), steps-told) {
				fmt.Fprintf(progress, "tuning %s: step %d of %d, loss %.3f, where the least possible is %.3f\n", lessons.Name, step, steps, stat.Mean(losses[told:], nil), stat.Mean(least[told:], nil))
				told = step
			}
		}
	}
	return losses, nil
}

// differentiate adds the gradient of a batch's loss to the parameters'.
func (t *tuner) differentiate(ctx context.Context, jobs []chat.Job, targets [][]float64, batch []int) (loss float64, _ error) {
	for _, s := range newSheets(jobs, batch, sheetBytes/(4*t.net.rowFloats()*len(t.blocks))) {
		for i, of := range s.of {
			s.terms[i].weight = -float32(targets[of[0]][of[1]] / float64(len(batch)))
		}
		var steps []func(matrix) matrix
		logProbs, g, err := t.forward(ctx, s, func(backward func(matrix) matrix) { steps = append(steps, backward) })
		for ; err == nil && len(steps) > 0; err = ctx.Err() {
			g = steps[len(steps)-1](g)
			steps = slices.Delete(steps, len(steps)-1, len(steps)) // which frees what it held
		}
		if err != nil {
			return 0, err
		}
		for i, logProb := range logProbs {
			loss += float64(s.terms[i].weight) * logProb
		}
	}
	return loss, nil
}

// forward is as [pass.throughHead] for a sheet's terms. It hands each block's way back to keep.
func (t *tuner) forward(ctx context.Context, s *sheet, keep func(backward func(matrix) matrix)) (logProbs []float64, g matrix, err error) {
	x, err := t.floor.under(ctx, t.runner, s)
	for i := 0; err == nil && i < len(t.blocks); i, err = i+1, ctx.Err() {
		var backward func(matrix) matrix
		x, backward = t.blocks[i].forward(s, x)
		keep(backward)
	}
	if err == nil {
		logProbs, g = t.pass.throughHead(x, s.terms)
	}
	return logProbs, g, err
}

// Run implements [chat.Runner] with the adapter, for jobs that only score options.
func (t *tuner) Run(ctx context.Context, jobs []chat.Job) ([]chat.Result, error) {
	results := make([]chat.Result, len(jobs))
	for i, job := range jobs {
		if err := t.checkTokens(job); err != nil {
			return nil, err
		}
		results[i].LogProbs = make([]float64, len(job.Options))
	}
	for _, s := range newSheets(jobs, list.UpTo(len(jobs)), 2*passRows) {
		logProbs, _, err := t.forward(ctx, s, func(func(matrix) matrix) {})
		if err != nil {
			return nil, err
		}
		for i, of := range s.of {
			results[of[0]].LogProbs[of[1]] += logProbs[i]
		}
	}
	return results, nil
}
