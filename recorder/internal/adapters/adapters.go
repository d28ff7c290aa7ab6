// Package adapters keeps the LoRA adapters that come with a trained player, so that
// an experiment which tunes it needs no Python. They are one zip file in the player's
// folder: a folder in PEFT's format for each, and index.json.
package adapters

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"beliefscope/internal/output"
)

// FileName is the file's name in a player's folder.
const FileName = "adapters.zip"

// Files are those of one adapter.
var Files = []string{"adapter_config.json", "adapter_model.safetensors"}

const (
	indexName = "index.json"
	mostBytes = 1 << 30
)

// Set is the adapters that one experiment asks for.
type Set struct {
	Experiment string `json:"experiment"`
	// Settings are those of the experiment that they were tuned with.
	Settings map[string]string `json:"settings"`
	// Losses has, by adapter, the loss above the least possible in each quarter of its tuning.
	Losses map[string][]float64 `json:"excess_loss"`

	files map[string][]byte
}

// New starts an empty set.
func New(experiment string, settings map[string]string) *Set {
	return &Set{experiment, settings, map[string][]float64{}, map[string][]byte{}}
}

// Read reads the set in a player's folder. If it has none, the error is [fs.ErrNotExist].
func Read(folder string) (*Set, error) {
	path := filepath.Join(folder, FileName)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := New("", nil)
	if err := s.unzip(content); err != nil {
		return nil, fmt.Errorf("%s is damaged (%s): delete it, and run the player's train command to tune again", path, err.Error())
	}
	return s, nil
}

func (s *Set) unzip(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	size := uint64(0)
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, mostBytes); size >= mostBytes {
			return errors.New("it holds a gigabyte or more")
		}
	}
	index, err := fs.ReadFile(archive, indexName)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(index, s); err != nil {
		return err
	}
	if s.Losses == nil {
		return errors.New("it lists no adapters")
	}
	// An index without these settings is of a tuning that had no choice in them.
	settings := map[string]string{"depth": "1", "warm_up": "0"}
	if s.Experiment == "transfer" {
		settings["orders"] = "false"
	}
	maps.Copy(settings, s.Settings)
	s.Settings = settings
	for name := range s.Losses {
		for _, file := range Files {
			if s.files[name+"/"+file], err = fs.ReadFile(archive, name+"/"+file); err != nil {
				return err
			}
		}
	}
	return nil
}

// Conflict names a setting that would give other adapters than these, or is empty.
func (s *Set) Conflict(settings map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		// These two say how many adapters are scored, and on how many games.
		if own, ok := s.Settings[name]; ok && own != settings[name] && name != "seeds" && name != "instances" {
			return name
		}
	}
	return ""
}

// Has reports whether the set, which may be nil, holds an adapter.
func (s *Set) Has(name string) bool { return s != nil && s.Losses[name] != nil }

// Add takes in the adapter in dir.
func (s *Set) Add(name, dir string, losses []float64) (err error) {
	for _, file := range Files {
		if s.files[name+"/"+file], err = os.ReadFile(filepath.Join(dir, file)); err != nil {
			return err
		}
	}
	s.Losses[name] = losses
	return nil
}

// Adapter gives an adapter's files, by name.
func (s *Set) Adapter(name string) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range Files {
		files[file] = s.files[name+"/"+file]
	}
	return files
}

// Hash tells one set's adapters from another's.
func (s *Set) Hash() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		hash.Write(s.files[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

// Save writes the set in a player's folder. Equal sets give equal bytes.
func (s *Set) Save(folder string) (err error) {
	files := maps.Clone(s.files)
	if files[indexName], err = json.Marshal(s); err != nil {
		return err
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(files[name])
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return output.Save(filepath.Join(folder, FileName), content.Bytes())
}
