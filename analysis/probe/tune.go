package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"beliefscope/analysis/probe/internal/solver"
	"beliefscope/internal/cache"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// fit is a cross-validated probe on one input.
type fit struct {
	Predictions [][]float64 // held out
	// Choices has one for each fold, trained without it, and then one on all rows.
	Choices []choice
}

// choice is a model, with the loss that it was chosen for.
type choice struct {
	Model    solver.Model
	L2, Loss float64
}

// fitAll fits each input.
func (s *study) fitAll(inputs []input, what string) ([]fit, error) {
	fits := make([]fit, len(inputs))
	size := len(s.rows) * inputs[0].width
	progress := s.progress
	if progress == nil {
		progress = io.Discard
		if size*len(inputs) > 1<<26 {
			progress = os.Stderr
		}
	}
	// Small layers share the cores better side by side; large ones would not fit in memory so.
	var group errgroup.Group
	group.SetLimit(max(1, min(runtime.GOMAXPROCS(0), 4, (1<<23)/size)))
	var mutex sync.Mutex
	errs, done, start := make([]error, len(inputs)), 0, time.Now()
	for i, in := range inputs {
		group.Go(func() error {
			if fits[i], errs[i] = s.fit(in); errs[i] == nil {
				mutex.Lock()
				defer mutex.Unlock()
				done++
				fmt.Fprintf(progress, "%s: %s, %d of %d done in %s\n", s.name, what, done, len(inputs), time.Since(start).Round(time.Second))
			}
			return nil
		})
	}
	_ = group.Wait()
	err := cmp.Or(errs...)
	if stopped := s.ctx.Err(); err != nil && stopped != nil {
		err = s.errorf("stopped with %d of %d %s done: %w", done, len(inputs), what, stopped)
	}
	return fits, err
}

// nested reports whether anything is chosen inside the training folds.
func (s *study) nested() bool {
	return !s.finalOnly && (len(s.inputs) > 1 || len(s.grid(1)) > 1 && !s.leakyPenalty)
}

func (s *study) plan() plan {
	p := newPlan(s.blocks, s.folds, s.parts, s.nested())
	if s.finalOnly && len(s.inputs) == 1 && len(s.grid(1)) == 1 { // nothing to choose, so no folds
		p.folds, p.splits, p.judges = 0, p.splits[s.folds:], make([][]trial, 1)
	}
	return p
}

// key identifies everything but the input that a fit depends on.
func (s *study) key() cache.Key {
	return cache.NewKey(s.method, s.nested(), s.plan().folds, s.rows, s.blocks, s.parts, s.folds,
		slices.Concat(s.target.values...), s.target.classes, s.classes)
}

func (s *study) fit(in input) (fit, error) {
	if err := s.ctx.Err(); err != nil {
		return fit{}, err
	}
	return cache.Do(cache.NewKey("fit", s.key(), in.key()), func() (fit, error) {
		if len(s.rows)*in.width > 1<<24 {
			runtime.GC() // frees the last layer before this one is loaded
		}
		x, err := in.load(s.rows)
		if err != nil {
			return fit{}, err
		}
		plan := s.plan()
		design, err := solver.NewDesign(x, plan.bounds)
		if bad := (solver.NotFinite{}); errors.As(err, &bad) {
			bad.Row = s.rows[bad.Row]
			return fit{}, s.errorf("features: %w in single precision: drop or mend that row", bad)
		}
		return s.tune(design, plan, in.width)
	})
}

// grid lists the penalties to try, strongest first.
func (s *study) grid(width int) (penalties []float64) {
	switch {
	case s.penalties != nil:
		return s.penalties
	case s.kind == MeanDifference:
		return []float64{0}
	case s.kind == MLP:
		return []float64{30, 3, 0.3}
	}
	// Near rows × width, even a direction shared by all features is shrunk by half.
	top := math.Round(math.Log10(float64(len(s.rows) * width)))
	if s.kind == Logistic {
		top--
	}
	for power := int(max(top, 3)); power >= -2; power-- {
		penalties = append(penalties, math.Pow10(power))
	}
	return penalties
}

func (s *study) link() link {
	return link{Classes: len(s.target.classes), Fitted: s.classes, Clipped: s.kind == Ridge}
}

func (s *study) path(design *solver.Design, plan plan, tuned bool) solver.Path {
	link := s.link()
	task := solver.Task{
		Y: link.encode(s.target.values), Classes: link.Classes > 0 && !link.Clipped,
		Features: s.top, LeakyFeatures: s.leakyFeatures, MaxIterations: s.iterations,
	}
	for i, train := range plan.splits {
		// A fixed penalty names one exact answer. Among penalties a factor apart,
		// and more so for models that only rank them, less precision is needed.
		tolerance := 1e-5
		if i > plan.folds {
			tolerance = 2e-2
		} else if tuned {
			tolerance = 1e-3
		}
		task.Splits = append(task.Splits, solver.Split{Train: train, Tolerance: tolerance})
	}
	switch s.kind {
	case MeanDifference:
		return solver.NewMeans(design, task)
	case MLP:
		return solver.NewMLP(design, task, s.hidden, s.seed)
	}
	return solver.NewLinear(design, task)
}

// tune walks down the penalties. Each fold keeps the model of the penalty that
// does best in its own trials, and stops once those have clearly turned worse.
func (s *study) tune(design *solver.Design, plan plan, width int) (fit, error) {
	grid := s.grid(width)
	path, link := s.path(design, plan, len(grid) > 1), s.link()
	if s.leakyPenalty && len(grid) > 1 {
		for fold := range plan.folds {
			plan.judges[fold] = plan.judges[plan.folds]
		}
	}
	result := fit{Predictions: make([][]float64, len(s.rows)), Choices: make([]choice, plan.folds+1)}
	walking, first := list.UpTo(plan.folds+1), make([]float64, plan.folds+1)
	if s.finalOnly {
		walking = walking[plan.folds:]
	}
	// The model on all rows judges nothing, so unless it gains from warm starts
	// it is fitted only once, at the end.
	last := plan.folds
	late := !path.Warm() && len(grid) > 1
	for step, l2 := range grid {
		wanted := make([]bool, len(plan.splits))
		for _, who := range walking {
			wanted[who] = who != last || !late
			for _, t := range plan.judges[who] {
				wanted[t.split] = true
			}
		}
		if err := path.Fit(s.ctx, l2, wanted); err != nil {
			return result, s.errorf("%w", err)
		}
		stopped := make([]bool, plan.folds+1)
		simd.Parallel(len(walking), func(i int) {
			who, loss := walking[i], 0.0
			for _, t := range plan.judges[who] {
				loss += link.loss(path.Outputs(t.split), s.target.values, plan.bounds[t.block], plan.bounds[t.block+1])
			}
			if step == 0 {
				first[who] = loss
			}
			best := &result.Choices[who]
			if step == 0 || loss < best.Loss {
				if best.L2, best.Loss = l2, loss; wanted[who] {
					best.Model = path.Model(who)
				}
				if who < plan.folds {
					from, to := plan.rows(who)
					for row := from; row < to; row++ {
						result.Predictions[row] = link.decode(columnOf(path.Outputs(who), row, nil))
					}
				}
			}
			perfect := s.kind != Ridge && loss < 1e-3*first[who]
			stopped[who] = s.penalties == nil && (loss > 1.15*best.Loss || perfect)
		})
		if walking = slices.DeleteFunc(walking, func(who int) bool { return stopped[who] }); len(walking) == 0 {
			break
		}
	}
	if late {
		wanted := make([]bool, len(plan.splits))
		wanted[last] = true
		if err := path.Fit(s.ctx, result.Choices[last].L2, wanted); err != nil {
			return result, s.errorf("%w", err)
		}
		result.Choices[last].Model = path.Model(last)
	}
	return result, nil
}

func columnOf(m simd.Matrix[float64], column int, dst []float64) []float64 {
	dst = slices.Grow(dst[:0], m.Rows)
	for k := range m.Rows {
		dst = append(dst, m.Row(k)[column])
	}
	return dst
}

// link ties a model's outputs to predictions. Classes that never occur are not
// fitted, and two classes share one output.
type link struct {
	Classes int   `json:"classes"` // 0 for numbers
	Fitted  []int `json:"fitted,omitempty"`
	Clipped bool  `json:"clipped,omitempty"` // outputs are shares, not logits
}

// outputs lists the column of the target that each output predicts.
func (l link) outputs(width int) []int {
	switch {
	case l.Classes == 0:
		return list.UpTo(width)
	case len(l.Fitted) == 2:
		return l.Fitted[1:]
	}
	return l.Fitted
}

func (l link) encode(values [][]float64) simd.Matrix[float64] {
	outputs := l.outputs(len(values[0]))
	y := linalg.New[float64](len(outputs), len(values))
	for k, column := range outputs {
		for i, row := range values {
			y.Row(k)[i] = row[column]
		}
	}
	return y
}

// decode turns outputs, which it overwrites, into a prediction.
func (l link) decode(outputs []float64) []float64 {
	if l.Classes == 0 {
		return outputs
	}
	if !l.Clipped {
		solver.Softmax(outputs)
	}
	p := make([]float64, l.Classes)
	for k, class := range l.outputs(0) {
		p[class] = outputs[k]
	}
	if len(outputs) == 1 {
		p[l.Fitted[0]] = 1 - outputs[0]
	}
	if l.Clipped {
		for _, class := range l.Fitted {
			p[class] = max(p[class], 1e-6)
		}
		normalised(p)
	}
	return p
}

// loss sums, over a range of rows, what the model minimises: cross-entropy or squared error.
func (l link) loss(outputs simd.Matrix[float64], truth [][]float64, from, to int) (total float64) {
	columns := l.outputs(outputs.Rows)
	var out []float64
	for row := from; row < to; row++ {
		out = columnOf(outputs, row, out)
		if l.Classes == 0 || l.Clipped {
			for k, column := range columns {
				total += (out[k] - truth[row][column]) * (out[k] - truth[row][column])
			}
			continue
		}
		for class, p := range l.decode(out) {
			if share := truth[row][class]; share > 0 {
				// Measured from the truth's own entropy, so that a perfect fit has loss 0.
				total += share * math.Log(share/max(p, 1e-9))
			}
		}
	}
	return total
}

// selection is the outcome of choosing among inputs.
type selection struct {
	fits        []fit
	chosen      []int // an input for each fold, and then for all rows
	predictions [][]float64
}

// best is the input of the probe on all rows.
func (c selection) best() int { return c.chosen[len(c.chosen)-1] }

// choose fits every input, and lets each fold take the one that did best in its trials.
func (s *study) choose() (selection, error) {
	fits, err := s.fitAll(s.inputs, "layers")
	if err != nil {
		return selection{}, err
	}
	c := selection{fits: fits, chosen: make([]int, len(fits[0].Choices))}
	for who := range c.chosen {
		for i, f := range fits {
			best := fits[c.chosen[who]]
			better := f.Choices[who].Loss < best.Choices[who].Loss
			if s.leakyLayer && !s.finalOnly {
				better = list.Sum(merits(s.target, f.Predictions)) > list.Sum(merits(s.target, best.Predictions))
			}
			if better {
				c.chosen[who] = i
			}
		}
	}
	for row := 0; row < len(s.rows) && !s.finalOnly; row++ {
		c.predictions = append(c.predictions, fits[c.chosen[s.fold(row)]].Predictions[row])
	}
	return c, nil
}
