package figures

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/list"
)

// A builder hands recordings to a figure, and collects its claims and warnings.
type builder struct {
	inputs  Inputs
	sources []source
	// unreadable holds why manifests could not be read: any may be the one that is needed.
	unreadable []error
	figure     Figure
	used       []*data.Recording
	names      map[*data.Recording]string
	// departures lists how the method differs from the one fixed in advance.
	departures []string

	err       error // the first that a measure returned
	undefined error // the first measure that the rows did not determine
}

// A source is a recording among the inputs, which is opened if a figure wants it.
type source struct {
	name     string
	manifest data.Manifest
	open     func() (*data.Recording, error)
	found    bool // in a folder, and not handed over
	// key changes with all that a figure can learn from the recording.
	key func() cache.Key
}

func newBuilder(in Inputs, f Figure) (*builder, error) {
	b := &builder{inputs: in, figure: f, names: map[*data.Recording]string{}}
	for _, rec := range in.Recordings {
		if rec != nil {
			m := rec.Manifest
			m.Columns = rec.Columns() // a view may have more
			open := func() (*data.Recording, error) { return rec, nil }
			b.sources = append(b.sources, source{rec.Name, m, open, false, func() cache.Key { return keyOfOpened(rec) }})
		}
	}
	if len(in.Dirs) == 0 && len(in.Recordings) > 0 {
		return b, nil
	}
	entries, err := data.List(in.dirs()...)
	for _, first := range entries {
		// Unless it is asked for, a planted agent or a trained player neither shows nor hides a model.
		all := append([]data.Entry{first}, first.Hides...)
		i := slices.IndexFunc(all, func(e data.Entry) bool { return len(in.Dirs) > 0 || e.Manifest.Qualifier() == "" })
		if i < 0 {
			continue
		}
		e := all[i]
		if e.Err != nil {
			b.warn("%s is left out: %v", e.Name, e.Err)
			b.unreadable = append(b.unreadable, e.Err)
			continue
		}
		open := sync.OnceValues(func() (*data.Recording, error) {
			if b.pass(e.Warnings()); i > 0 {
				b.warn("%s is a planted agent's or a trained player's, so the figure shows the %s that it hides; name its folder to draw it", first.Dir, e.Name)
			}
			return data.Open(e.Dir)
		})
		b.sources = append(b.sources, source{e.Name, e.Manifest, open, true, func() cache.Key { return keyOfFolder(e, first.Dir) }})
	}
	return b, err
}

// dirs gives Dirs with a leading ~ expanded, which no shell does in a cell.
func (in Inputs) dirs() []string {
	dirs := slices.Clone(in.Dirs)
	for i, dir := range dirs {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dirs[i] = filepath.Join(home, dir[2:])
		}
	}
	return dirs
}

// recordings opens every recording of the experiments, in their order and then
// by model. An experiment with none is a warning, and none at all a *MissingError.
func (b *builder) recordings(experiments ...string) ([]*data.Recording, error) {
	var all []*data.Recording
	for _, experiment := range experiments {
		found, err := b.optional(experiment)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			b.warnUnrecorded(experiment)
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, errors.Join(append([]error{&MissingError{experiments, b.inputs}}, b.unreadable...)...)
	}
	return all, nil
}

func (b *builder) warnUnrecorded(experiment string) {
	if len(b.inputs.Recordings) == 0 && !slices.ContainsFunc(b.sources, func(s source) bool { return s.manifest.Experiment == experiment }) {
		b.warn("%s was not recorded; add it with: %s", experiment, recordCommand(experiment))
	}
}

// optional opens every recording of an experiment that the figure can do without.
func (b *builder) optional(experiment string) ([]*data.Recording, error) {
	var found []*data.Recording
	for _, source := range b.sources {
		if source.manifest.Experiment == experiment {
			rec, err := source.open()
			if err != nil {
				return nil, err
			}
			found = append(found, rec)
		}
	}
	return b.use(found), nil
}

// use puts recordings of one experiment in order of size and then of name, with untrained
// networks last, so that a model keeps its colour from chart to chart. It also names them.
func (b *builder) use(found []*data.Recording) []*data.Recording {
	slices.SortStableFunc(found, func(a, b *data.Recording) int {
		first, _ := sizeOf(a)
		second, _ := sizeOf(b)
		return cmp.Or(cmp.Compare(list.Indicator(isUntrained(a)), list.Indicator(isUntrained(b))), cmp.Compare(first, second), cmp.Compare(modelName(a), modelName(b)))
	})
	for _, rec := range found {
		b.names[rec] = modelName(rec)
		// Two recordings of one model must not merge into one series.
		twins := slices.DeleteFunc(slices.Clone(found), func(other *data.Recording) bool {
			return modelName(other) != modelName(rec) || study(other) != study(rec)
		})
		if len(twins) > 1 {
			b.names[rec] += fmt.Sprintf(" [%d: %s]", slices.Index(twins, rec)+1, rec.Name)
		}
	}
	b.used = append(b.used, found...)
	return found
}

// model names a recording's model for a legend, a panel or a claim.
func (b *builder) model(rec *data.Recording) string { return cmp.Or(b.names[rec], modelName(rec)) }

func modelName(rec *data.Recording) string {
	if hasModelOpponents(rec) {
		return rec.Label() + modelOpponents
	}
	return rec.Label()
}

const modelOpponents = ", model opponents"

func hasModelOpponents(rec *data.Recording) bool {
	return rec.Manifest.Settings["model_opponents"] == true
}

// decide makes the one claim that stands for the finding on rec. It is
// uninformative for the first of the doubts that is not empty.
func (b *builder) decide(rec *data.Recording, measure, published string, ours stats.Estimate, expected Range, doubts ...string) {
	b.claim(rec, measure, published, ours, expected, doubts...)
	b.figure.Claims[len(b.figure.Claims)-1].Deciding = true
}

// claim is decide for a detail, which is not counted.
func (b *builder) claim(rec *data.Recording, measure, published string, ours stats.Estimate, expected Range, doubts ...string) {
	b.figure.Claims = append(b.figure.Claims, Claim{
		Measure: measure, Published: published, Experiment: rec.Manifest.Experiment, Model: b.model(rec),
		Subject: rec.Manifest.Kind(), Study: study(rec), Variant: isOurVariant(rec.Manifest),
		Ours: ours, Expected: expected, Doubt: doubtOfNull(rec, doubts),
	})
}

// A judge is decide or claim.
type judge func(rec *data.Recording, measure, published string, ours stats.Estimate, expected Range, doubts ...string)

// unknown stands for a measure that the rows do not determine. It is a gap in a
// chart, and meets no premise.
var unknown = stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}

// value gives a measure's result or, with what ok does about the error, unknown.
func (b *builder) value(e stats.Estimate, err error) stats.Estimate {
	if !b.ok(err) {
		return unknown
	}
	return e
}

// also adds a further chart to the figure.
func (b *builder) also(c chart.Chart) { b.figure.further = append(b.figure.further, c) }

// ok reports whether a measure succeeded. One that is undefined becomes a
// warning and a gap; any other error fails the figure when draw returns.
func (b *builder) ok(err error) bool {
	switch {
	case errors.Is(err, stats.ErrUndefined):
		b.warn("%v", err)
		b.undefined = cmp.Or(b.undefined, err)
	case err != nil:
		b.err = cmp.Or(b.err, err)
	}
	return err == nil
}

// failure says why the figure is not worth showing, if it is not.
func (b *builder) failure() error {
	if b.err == nil && len(b.figure.Claims) == 0 {
		return b.undefined
	}
	return b.err
}

func (b *builder) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.figure.warnings, warning) {
		b.figure.warnings = append(b.figure.warnings, warning)
	}
}

// pass hands warnings on to the figure's reader.
func (b *builder) pass(warnings []string) {
	for _, warning := range warnings {
		b.warn("%s", warning)
	}
}

func episodeCount(rec *data.Recording) int {
	return len(slices.Compact(slices.Sorted(slices.Values(rec.Episodes()))))
}

// Estimated puts an estimate, its interval and its n into a point.
func Estimated(e stats.Estimate, p chart.Point) chart.Point {
	p.Y, p.Low, p.High = e.Value, e.Low, e.High
	tip := map[string]string{episodesTip: fmt.Sprint(e.Episodes)}
	maps.Copy(tip, p.Tip)
	p.Tip = tip
	return p
}
