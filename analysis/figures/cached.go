package figures

import (
	"encoding/json"
	"os"
	"path/filepath"

	"beliefscope/analysis/chart"
	"beliefscope/data"
	"beliefscope/internal/cache"
)

// stored is what drawing adds to a figure, in fields that the cache can keep.
type stored struct {
	Claims          []Claim
	Comparisons     []Comparison
	Chart           chart.Chart
	Further, Lead   []chart.Chart
	Second          int
	Warnings, Notes []string
}

// cached draws a figure, unless the same code has drawn it from the same inputs. It
// tells that without opening a recording, which would take longer than all the rest.
func (e *evaluation) cached(d declaration) (Figure, error) {
	key := []any{"figure", e.figure.ID, e.inputs.outFlag(""), e.inputs.Method, len(e.inputs.Recordings) > 0, len(e.inputs.Dirs), e.figure.warnings}
	for _, source := range e.sources {
		key = append(key, source.name, source.key())
	}
	s, err := cache.Do(cache.NewKey(key...), func() (stored, error) {
		err := d.evaluate(e)
		f := e.figure
		return stored{f.Claims, f.Comparisons, f.chart, f.further, f.lead, f.second, f.warnings, f.notes}, err
	})
	f := e.figure
	f.Claims, f.Comparisons, f.chart, f.further = s.Claims, s.Comparisons, s.Chart, s.Further
	f.lead, f.second, f.warnings, f.notes = s.Lead, s.Second, s.Warnings, s.Notes
	return f, err
}

func keyOfOpened(rec *data.Recording) cache.Key {
	manifest, _ := json.Marshal(rec.Manifest) // it was read from JSON, though its holder may have changed it since
	return cache.NewKey(rec.Fingerprint(), rec.Address(), string(manifest), rec.Warnings())
}

// keyOfFolder rests on the manifest, which has a checksum of every other file. Their
// sizes and times count too, so that one which is damaged later is read, and reported.
func keyOfFolder(e data.Entry, hiddenBy string) cache.Key {
	manifest, _ := os.ReadFile(filepath.Join(e.Dir, "manifest.json")) // if it is gone, opening will fail
	place, _ := filepath.Abs(e.Dir)                                   // which a point that opens its episode holds
	parts := []any{string(manifest), e.Dir, place, hiddenBy, e.Warnings()}
	files, _ := os.ReadDir(e.Dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			parts = append(parts, file.Name(), []int{int(info.Size()), int(info.ModTime().UnixNano())})
		}
	}
	return cache.NewKey(parts...)
}
