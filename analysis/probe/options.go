package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// An Option changes how a probe is fitted. Each [Kind] is one.
type Option interface{ apply(*config) }

type option func(*config)

func (o option) apply(c *config) { o(c) }

// Kind is a family of probes. The default is Logistic for classes and
// distributions, and Ridge for numbers.
type Kind string

// The kinds of probe.
const (
	Ridge    Kind = "ridge"    // least squares with an L2 penalty
	Logistic Kind = "logistic" // binary or multinomial, with an L2 penalty
	// MeanDifference reads along differences of class means in raw units, or for
	// a number along its covariance with the states. It has no penalty.
	MeanDifference Kind = "mean-difference"
	MLP            Kind = "mlp" // one hidden ReLU layer, to see what a linear probe misses
)

var kinds = []Kind{Ridge, Logistic, MeanDifference, MLP}

func (k Kind) apply(c *config) { c.kind = k }

type config struct {
	method
	layers      []int
	concatenate bool
	otherRead   string
	features    []string
	asClasses   bool
	folds       int
	foldColumn  string
	noControls  bool
	controlTask string
	leakyFolds  bool
	leakyLayer  bool

	ctx      context.Context
	progress io.Writer
}

// method is the part of the options that shapes a fit at one layer.
type method struct {
	kind          Kind
	penalties     []float64 // nil for the default grid
	hidden        int
	iterations    int
	top           int
	seed          uint64
	leakyFeatures bool
	leakyPenalty  bool
	finalOnly     bool // only the probe on all rows is wanted
}

// Layers limits the probe to the given layers. The default is all of them.
func Layers(layers ...int) Option {
	return option(func(c *config) { c.layers = slices.Compact(slices.Sorted(slices.Values(layers))) })
}

// OrRead also offers the same layers of another read, which every row must have. The read
// is chosen with the layer, inside the training folds. A result's Layers stay those of the recording's own.
func OrRead(name string) Option { return option(func(c *config) { c.otherRead = name }) }

// Concatenate fits one probe on the layers side by side, in place of choosing one.
func Concatenate() Option { return option(func(c *config) { c.concatenate = true }) }

// Features fits the probe on columns in place of states. Numbers and lists of
// numbers are used as they are, and text becomes one indicator per value.
func Features(columns ...string) Option { return option(func(c *config) { c.features = columns }) }

// L2 fixes the penalty, or with several values gives those to choose from. It is
// scikit-learn's alpha for ridge and 1/C for logistic, on standardised features.
func L2(penalties ...float64) Option {
	return option(func(c *config) {
		c.penalties = slices.Compact(slices.Sorted(slices.Values(penalties)))
		slices.Reverse(c.penalties)
	})
}

// AsClasses takes each value of the target for a class, even if it is a number.
// With [Ridge] it gives a ridge classifier, whose "probabilities" are its
// outputs clipped at 0 and scaled to sum to 1.
func AsClasses() Option { return option(func(c *config) { c.asClasses = true }) }

// Folds sets the number of folds, 2 to 20. The default is 5.
func Folds(count int) Option { return option(func(c *config) { c.folds = count }) }

// FoldsFrom holds out each value of a column in turn. An episode must lie in one fold.
func FoldsFrom(column string) Option { return option(func(c *config) { c.foldColumn = column }) }

// Seed picks the folds, shuffles and resamples. The default is 0.
func Seed(seed uint64) Option { return option(func(c *config) { c.seed = seed }) }

// NoControls skips the controls that need fits of their own. Chance, majority
// and the Bayes ceiling remain.
func NoControls() Option { return option(func(c *config) { c.noControls = true }) }

// ControlTask names the column whose values are the input types of the control
// task. By default the types are the distinct rows of the column "surface".
func ControlTask(column string) Option { return option(func(c *config) { c.controlTask = column }) }

// TopFeatures keeps the features most correlated with the target, chosen within
// each training set.
func TopFeatures(count int) Option { return option(func(c *config) { c.top = count }) }

// Hidden sets the width of an [MLP]'s hidden layer. The default is 32.
func Hidden(units int) Option { return option(func(c *config) { c.hidden = units }) }

// MaxIterations bounds the solver's passes over the data for each penalty. The default is 1,000.
func MaxIterations(count int) Option { return option(func(c *config) { c.iterations = count }) }

// Context stops the work when ctx is done. Finished layers stay in the cache.
func Context(ctx context.Context) Option { return option(func(c *config) { c.ctx = ctx }) }

// Progress receives a line for each layer fitted. By default these go to
// standard error for large data only; io.Discard silences them.
func Progress(w io.Writer) Option { return option(func(c *config) { c.progress = w }) }

// LeakyRowFolds splits by row and forgets the episodes. It inflates the score,
// and is here to show that.
func LeakyRowFolds() Option { return option(func(c *config) { c.leakyFolds = true }) }

// LeakyBestLayer reports the layer with the best held-out score. It inflates
// the score, and is here to show that.
func LeakyBestLayer() Option { return option(func(c *config) { c.leakyLayer = true }) }

// LeakyTopFeatures is [TopFeatures] chosen before the split. It inflates the
// score, and is here to show that.
func LeakyTopFeatures(count int) Option {
	return option(func(c *config) { c.top, c.leakyFeatures = count, true })
}

// LeakyBestPenalty reports the penalty that does best on the held-out rows, as
// scikit-learn's GridSearchCV.best_score_ does. It inflates the score a little.
func LeakyBestPenalty() Option { return option(func(c *config) { c.leakyPenalty = true }) }

const (
	maxFolds   = 20
	maxClasses = 100
	maxHidden  = 4096
)

func configure(options []Option) (config, error) {
	c := config{method: method{hidden: 32, iterations: 1000}, folds: 5, ctx: context.Background()}
	for _, o := range options {
		if o != nil {
			o.apply(&c)
		}
	}
	for _, l2 := range c.penalties {
		if !(l2 >= 1e-12 && l2 <= 1e12) {
			return c, fmt.Errorf("l2 is %v: give a penalty from 1e-12 to 1e12, or leave it out to have it tuned", l2)
		}
	}
	switch {
	case c.kind != "" && !slices.Contains(kinds, c.kind):
		return c, fmt.Errorf("no probe of kind %q: use ridge, logistic, mean-difference or mlp", c.kind)
	case c.folds < 2 || c.folds > maxFolds:
		return c, fmt.Errorf("%d folds: ask for 2 to %d", c.folds, maxFolds)
	case c.hidden < 1 || c.hidden > maxHidden:
		return c, fmt.Errorf("%d hidden units: ask for 1 to %d", c.hidden, maxHidden)
	case c.iterations < 1 || c.iterations > math.MaxInt32:
		return c, fmt.Errorf("%d iterations: ask for at least 1", c.iterations)
	case c.top < 0:
		return c, fmt.Errorf("cannot keep %d features", c.top)
	case c.kind == MeanDifference && c.penalties != nil:
		return c, errors.New("a mean-difference probe has no penalty: leave out l2")
	case c.features != nil && (c.layers != nil || c.concatenate):
		return c, errors.New("feature columns take the place of states, so layers cannot be chosen too")
	}
	return c, nil
}
