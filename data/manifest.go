package data

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"beliefscope/data/schema"
	"beliefscope/internal/suggest"
)

// format is the version of the recording format that this package writes, and
// the newest that it reads.
const format = 1

// The values of Manifest.Status.
const (
	StatusPartial  = "partial"
	StatusComplete = "complete"
)

// The values of Manifest.Source.
const (
	SourceModel    = "model"    // a real model played
	SourcePlanted  = "planted"  // a synthetic agent played
	SourceImported = "imported" // other code made the data
)

// The values of Manifest.StateType.
const (
	BF16 = "bf16"
	F32  = "f32"
	Int8 = "int8" // with a scale and offset per column; made by Pack only
)

// Type is the type of a column's values. Any value may be missing.
type Type string

// The column types.
const (
	Int     Type = "int"
	Float   Type = "float"
	Bool    Type = "bool"
	String  Type = "string"
	Floats  Type = "floats"  // a list of numbers
	Strings Type = "strings" // a list of strings
)

// Column describes one column of the rows.
type Column struct {
	Name        string `json:"name"`
	Type        Type   `json:"type"`
	Description string `json:"description"`
	// Levels are a categorical column's values, in the order that list columns
	// such as NAME_posterior use.
	Levels []string `json:"levels,omitempty"`
}

// Read describes a named family of hidden states.
type Read struct {
	Name string `json:"name"`
	// Site and Position say in words where in the model, and at which token,
	// the states were read.
	Site     string `json:"site"`
	Position string `json:"position"`
	Layers   []int  `json:"layers"`
	Width    int    `json:"width"`
}

// ModelInfo identifies the model that was recorded.
type ModelInfo struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	DType    string `json:"dtype,omitempty"`
	Backend  string `json:"backend,omitempty"`
	Adapter  string `json:"adapter,omitempty"`
	Blocks   int    `json:"blocks,omitempty"`
	// Untrained marks a control whose weights are random.
	Untrained bool `json:"untrained,omitempty"`
	// Player marks a trained player, which is no language model, or with Untrained its control.
	Player bool `json:"player,omitempty"`
	// Probabilities says where a server's option probabilities came from:
	// log-probabilities, or a stated number of samples.
	Probabilities string `json:"probabilities,omitempty"`
}

// Shard says which part of a run a recording holds. The zero value is all of it.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Manifest says what a recording holds and how it was made.
type Manifest struct {
	Format     int            `json:"format"`
	Status     string         `json:"status"`
	Experiment string         `json:"experiment"`
	Settings   map[string]any `json:"settings,omitempty"`
	Seed       uint64         `json:"seed"`
	Source     string         `json:"source"`
	Model      ModelInfo      `json:"model"`
	// Wording is a digest of the questions that the program asked, where that is known.
	Wording string `json:"wording,omitempty"`
	// Episodes is the number planned, over all shards.
	Episodes int   `json:"episodes"`
	Shard    Shard `json:"shard,omitzero"`
	// Command, run in the recording's folder, makes the recording again.
	Command string `json:"command,omitempty"`
	// Inputs names the kept copy of each file that the run read, by the setting or flag that gave it.
	Inputs  map[string]string `json:"inputs,omitempty"`
	Columns []Column          `json:"columns"`
	// Reads are the families of states; the first is the default.
	Reads     []Read `json:"reads,omitempty"`
	StateType string `json:"state_type"`
	// LayerMeaning says what a layer index means. It has a default.
	LayerMeaning string `json:"layer_meaning"`
	// Assumptions are what an import had to guess, such as where episodes start.
	// They are among the recording's warnings.
	Assumptions []string `json:"assumptions,omitempty"`

	// The remaining fields, like Format and Status, are filled in by this package.

	// Version is that of the program which began the recording. It is no part of a run's identity.
	Version string `json:"version,omitempty"`
	// Recorded and Rows count the episodes and rows that the folder holds.
	Recorded int `json:"recorded_episodes"`
	Rows     int `json:"rows"`
	// Packed has an entry for each time the recording went through Pack.
	Packed []packing `json:"packed,omitempty"`
}

// Kind says what sort of subject was recorded.
func (m Manifest) Kind() schema.Kind {
	switch {
	case m.Source == SourcePlanted:
		return schema.Planted
	case m.Model.Untrained:
		return schema.Untrained
	case m.Model.Player:
		return schema.Trained
	}
	return schema.LanguageModel
}

// Qualifier is what must follow the subject's name or source wherever it is shown, so
// that it is not taken for a language model: nothing, or words in brackets after a space.
func (m Manifest) Qualifier() string {
	switch {
	case m.Source == SourcePlanted:
		return " (synthetic)"
	case m.Model.Player && m.Model.Untrained:
		return " (untrained player)"
	case m.Model.Player:
		return " (trained player)"
	case m.Settings[schema.ReasonSetting] != nil:
		return ", after reasoning"
	}
	return ""
}

// Hidden returns the name of the main hidden variable, by the rule of [schema.Main].
func (r *Recording) Hidden() (string, error) {
	name, err := schema.Main(r.Manifest.Settings, columnNames(r.Columns()))
	if err != nil {
		return "", fmt.Errorf("%s: %w: give its name", r.Name, err)
	}
	return name, nil
}

// untrainedName matches the name that marks random weights in manifests without "untrained".
var untrainedName = regexp.MustCompile(` \(random weights, seed \d+\)$`)

const defaultLayerMeaning = "Layer 0 is the embedding output. Layer k is read at block k; " +
	"for the residual stream, after the block and before any final norm."

const manifestName = "manifest.json"

// catalog is the whole of manifest.json: the manifest and the list of files.
type catalog struct {
	Checksum string `json:"checksum,omitempty"`
	Manifest
	Pieces      []piece         `json:"pieces"`
	Attachments map[string]file `json:"attachments,omitempty"`
}

// unversioned is the catalog as any program would have written it.
func (c catalog) unversioned() catalog {
	if c.Version != "" {
		c.Version, c.Checksum = "", ""
	}
	return c
}

// piece is a set of files that were written together and hold the same rows.
type piece struct {
	Number  int             `json:"number"`
	Rows    file            `json:"rows"`
	Prompts file            `json:"prompts,omitzero"`
	States  map[string]file `json:"states,omitempty"`
	// Empty lists episodes that were played and gave no row.
	Empty []int `json:"empty_episodes,omitempty"`
}

func (p piece) files() []file {
	files := []file{p.Rows}
	if p.Prompts.Name != "" {
		files = append(files, p.Prompts)
	}
	for _, read := range sortedKeys(p.States) {
		files = append(files, p.States[read])
	}
	return files
}

func (c *catalog) files() []file {
	var files []file
	for _, p := range c.Pieces {
		files = append(files, p.files()...)
	}
	for _, name := range sortedKeys(c.Attachments) {
		files = append(files, c.Attachments[name])
	}
	return files
}

// blankChecksum stands in for the manifest's checksum while that is computed.
var blankChecksum = fmt.Sprintf("%064d", 0)

// save replaces manifest.json atomically. This is what commits a piece.
func (c catalog) save(dir string) error {
	if err := c.checkSize(); err != nil { // what cannot be opened is not written
		return err
	}
	c.Checksum = blankChecksum
	c.Pieces = append([]piece{}, c.Pieces...)
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(c); err != nil {
		return fmt.Errorf("%s: %w", manifestName, err)
	}
	sum := fmt.Appendf(nil, "%x", sha256.Sum256(buf.Bytes()))
	syncDir(dir) // the files that the manifest names reach the disk before it does
	_, err := writeFile(dir, manifestName, content(bytes.Replace(buf.Bytes(), []byte(blankChecksum), sum, 1)))
	syncDir(dir)
	return err
}

func loadCatalog(dir string) (catalog, error) {
	path := filepath.Join(dir, manifestName)
	text, err := readManifest(dir)
	if err != nil {
		return catalog{}, err
	}
	c, err := parseCatalog(text)
	if err != nil {
		return catalog{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parseCatalog(text []byte) (c catalog, err error) {
	var head struct {
		Checksum string
		Format   int
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return c, fmt.Errorf("damaged, or not a recording's manifest (%w); restore it from a copy", err)
	}
	if head.Format > format {
		return c, fmt.Errorf("the recording has format %d, and this Beliefscope reads up to format %d; upgrade Beliefscope", head.Format, format)
	}
	if head.Format < 1 {
		return c, errors.New("no format version: damaged, or not a recording's manifest")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if head.Checksum == "" {
		decoder.DisallowUnknownFields() // nothing else would catch a damaged key
	} else if sum := sha256.Sum256(bytes.Replace(text, []byte(head.Checksum), []byte(blankChecksum), 1)); fmt.Sprintf("%x", sum) != head.Checksum {
		return c, errors.New(`damaged: it does not match its own checksum; restore it from a copy or, if you edited it on purpose, delete its "checksum" line`)
	}
	if err := decoder.Decode(&c); err != nil {
		return c, fmt.Errorf("damaged (%w); restore it from a copy", err)
	}
	c.Model.Untrained = c.Model.Untrained || untrainedName.MatchString(c.Model.Name)
	for _, f := range c.files() {
		if !safeName.MatchString(f.Name) {
			return c, fmt.Errorf("%q is not the name of a file inside the recording", f.Name)
		}
	}
	if err := cmp.Or(c.validate(), c.checkSize()); err != nil {
		return c, err
	}
	for _, p := range c.Pieces {
		for name := range p.States {
			if _, err := c.read(name); err != nil {
				return c, fmt.Errorf("piece %d: %w", p.Number, err)
			}
		}
	}
	return c, nil
}

// safeName matches what may become part of a file name.
var safeName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+=@-]{0,199}$`)

const maxWidth = 1 << 24

func (m Manifest) validate() error {
	for _, field := range []struct {
		name, value string
		allowed     []string
	}{
		{"status", m.Status, []string{StatusPartial, StatusComplete}},
		{"source", m.Source, []string{SourceModel, SourcePlanted, SourceImported}},
		{"state type", m.StateType, []string{BF16, F32, Int8}},
	} {
		if !slices.Contains(field.allowed, field.value) {
			return fmt.Errorf("the %s is %q; it must be one of %s", field.name, field.value, suggest.Quoted(field.allowed))
		}
	}
	columns := map[string]Type{}
	for _, c := range m.Columns {
		if c.Name == "" || columns[c.Name] != "" {
			return fmt.Errorf("column name %q is empty or repeated", c.Name)
		}
		if !slices.Contains([]Type{Int, Float, Bool, String, Floats, Strings}, c.Type) {
			return fmt.Errorf("column %q has unknown type %q", c.Name, c.Type)
		}
		columns[c.Name] = c.Type
	}
	for _, c := range standardColumns {
		if columns[c.Name] != Int {
			return fmt.Errorf("column %q must be there with type int", c.Name)
		}
	}
	reads := map[string]bool{}
	for _, r := range m.Reads {
		if !safeName.MatchString(r.Name) || reads[r.Name] {
			return fmt.Errorf("read name %q is repeated, or is not made of letters, digits and _ . -", r.Name)
		}
		reads[r.Name] = true
		distinct := slices.Compact(slices.Sorted(slices.Values(r.Layers)))
		if r.Width < 1 || r.Width > maxWidth || len(distinct) == 0 || len(distinct) != len(r.Layers) {
			return fmt.Errorf("read %q needs a width from 1 to %d and distinct layers; it has width %d and layers %v", r.Name, maxWidth, r.Width, r.Layers)
		}
	}
	return nil
}
