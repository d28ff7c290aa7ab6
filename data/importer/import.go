package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/output"
)

// Report is the outcome of an import.
type Report struct {
	// Recording is the new recording, opened.
	Recording *data.Recording

	notes, warnings []string
}

// Summary says what was imported, and how episodes and activations were found.
func (r Report) Summary() string {
	if r.Recording == nil {
		return "nothing was imported"
	}
	return strings.Join(append([]string{r.Recording.Summary()}, r.notes...), ". ") + "."
}

// Warnings lists what the import had to assume, which stays with the recording,
// and what else may mislead an analysis.
func (r Report) Warnings() []string { return slices.Clone(r.warnings) }

// Import makes the recording that the options describe.
func Import(ctx context.Context, o Options) (Report, error) {
	if o.Table == "" || o.Out == "" {
		return Report{}, errors.New("an import needs a Table to read and a folder Out to write")
	}
	if o.activations() == nil && (o.ID != "" || o.IDs != "" || o.Layers != nil || o.BF16) {
		return Report{}, errors.New("Options.ID, Options.IDs, Options.Layers and Options.BF16 describe activations, so they need Options.Activations")
	}
	for _, path := range slices.Concat(o.tables(), o.activations()) {
		if path, _ = splitMember(path); output.IsPartOf(path, o.Out) {
			return Report{}, fmt.Errorf("%s is a file of the recording in %s, which the import would replace; choose another folder", path, o.Out)
		}
	}
	s, err := readSheet(o)
	if err != nil {
		return Report{}, err
	}
	m := data.Manifest{
		Experiment: cmp.Or(o.Experiment, "imported"), Source: data.SourceImported, Model: data.ModelInfo{Name: o.Model, Untrained: o.Untrained},
		Command: o.command(), StateType: data.F32,
		LayerMeaning: "Layers are numbered as the imported file, or --layers, numbers them.",
	}
	var states *activations
	if o.activations() != nil {
		states = &activations{}
		defer states.close()
		if err := states.open(o, s); err != nil {
			return Report{}, err
		}
		states.describe(&m)
	}
	if err := s.arrange(o, &m); err != nil {
		return Report{}, fmt.Errorf("%s: %w", s.name, err)
	}
	m.Assumptions = slices.Compact(s.Assumptions)
	if err := data.Rebuild(o.Out, m, s.rows(ctx, states), o.Replace); errors.Is(err, fs.ErrExist) {
		return Report{}, fmt.Errorf("%s already holds a different import; choose another folder, or give Options.Replace", o.Out)
	} else if err != nil {
		return Report{}, err
	}
	rec, err := data.Open(asPath(o.Out))
	if err != nil {
		return Report{}, err
	}
	norms, err := normWarnings(rec)
	return Report{rec, s.notes, slices.Concat(m.Assumptions, s.Warnings, norms)}, err
}

// asPath keeps data.Open from taking a folder for the name of another recording.
func asPath(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return "." + string(filepath.Separator) + dir
}

// normWarnings spells out the first layer whose norms split, and lists the rest.
func normWarnings(rec *data.Recording) ([]string, error) {
	var warnings []string
	var others []int
	for _, layer := range rec.Layers() {
		warning, err := rec.NormWarning(layer)
		switch {
		case err != nil:
			return nil, err
		case warning != "" && warnings == nil:
			warnings = append(warnings, warning)
		case warning != "":
			others = append(others, layer)
		}
	}
	if others != nil {
		warnings = append(warnings, fmt.Sprintf("norms also split into clusters at layers %v", others))
	}
	return warnings, nil
}
