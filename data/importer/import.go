package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/data"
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

// Warnings lists what the import had to assume, and what may mislead an analysis.
func (r Report) Warnings() []string { return slices.Clone(r.warnings) }

// Import makes the recording that the options describe.
func Import(ctx context.Context, o Options) (Report, error) {
	if o.Table == "" || o.Out == "" {
		return Report{}, errors.New("an import needs a Table to read and a folder Out to write")
	}
	if o.Activations == "" && (o.ID != "" || o.IDs != "" || o.Layers != nil || o.BF16) {
		return Report{}, errors.New("--id, --ids, --layers and --bf16 describe activations, so they need --activations")
	}
	s, err := readSheet(o)
	if err != nil {
		return Report{}, err
	}
	m := data.Manifest{
		Experiment: cmp.Or(o.Experiment, "imported"), Source: data.SourceImported, Model: data.ModelInfo{Name: o.Model},
		Command: o.command(), StateType: data.F32,
		LayerMeaning: "Layers are numbered as the imported file, or --layers, numbers them.",
	}
	var states *activations
	if o.Activations != "" {
		if states, err = openActivations(o, s); err != nil {
			return Report{}, err
		}
		defer states.file.Close()
		states.describe(&m)
	}
	if err := s.arrange(o, &m); err != nil {
		return Report{}, fmt.Errorf("%s: %w", o.Table, err)
	}
	if err := build(o, m, s.rows(ctx, states)); err != nil {
		return Report{}, err
	}
	rec, err := data.Open(asPath(o.Out))
	if err != nil {
		return Report{}, err
	}
	norms, err := normWarnings(rec)
	return Report{rec, s.notes, append(s.Warnings, norms...)}, err
}

// asPath keeps data.Open from taking a folder for the name of another recording.
func asPath(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return "." + string(filepath.Separator) + dir
}

// build writes the recording. If an earlier import is in the way, the new one is
// made beside it and compared.
func build(o Options, m data.Manifest, rows iter.Seq2[data.Row, error]) error {
	old, err := data.Open(asPath(o.Out))
	if err != nil || old.Manifest.Source != data.SourceImported {
		return data.Build(o.Out, m, rows)
	}
	out, err := filepath.Abs(o.Out)
	if err != nil {
		return err
	}
	holder, err := os.MkdirTemp(filepath.Dir(out), ".import-*.tmp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(holder)
	fresh, aside := filepath.Join(holder, "new"), filepath.Join(holder, "old")
	if err := data.Build(fresh, m, rows); err != nil {
		return err
	}
	rec, err := data.Open(fresh)
	switch {
	case err != nil || !o.Replace && rec.Fingerprint() == old.Fingerprint():
		return err
	case !o.Replace:
		return fmt.Errorf("%s already holds a different import; choose another folder, or give --replace", o.Out)
	}
	if err := os.Rename(out, aside); err != nil {
		return err
	}
	if err := os.Rename(fresh, out); err != nil {
		return errors.Join(err, os.Rename(aside, out))
	}
	return nil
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
