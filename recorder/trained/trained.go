// Package trained holds the shipped players: tiny transformers that package train
// made, each on one game. They are positive controls, and no language models.
//
//	trained:knows  holds the right belief, and acts at random
//	trained:plays  holds it and acts well, by whatever route it happened to learn
//	trained:wired  acts well through the state at the cue, where probes read
//
// The weights are linked only into programs that import this package. In a cell:
//
//	player := live.Model{Model: show.Must(trained.Open("trained:wired", "matrix-type", nil))}
package trained

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// shipped has a Hugging Face folder for each game and player, as players/GAME/NAME.
//
//go:embed players
var shipped embed.FS

// Prefix starts the name of every shipped player.
const Prefix = "trained:"

// ErrNotShipped marks a name or a game for which there is no shipped player.
var ErrNotShipped = errors.New("no player is shipped")

var names = []string{"knows", "plays", "wired"}

// Open starts the shipped player of a name, such as "trained:wired", for the game
// of that name. Start opens its folder on a back end; nil means the native one.
func Open(name, game string, start func(folder string) (model.Model, error)) (model.Model, error) {
	player := strings.TrimPrefix(name, Prefix)
	if !slices.Contains(names, player) {
		return nil, fmt.Errorf("%w under the name %q: choose from %s%s", ErrNotShipped, name, Prefix, strings.Join(names, ", "+Prefix))
	}
	source := path.Join("players", game, player)
	entries, err := fs.ReadDir(shipped, source)
	if err != nil {
		return nil, fmt.Errorf("%w for %s: make one with `beliefscope train %[2]s --player %s --out DIR`, and give --model DIR", ErrNotShipped, game, player)
	}
	folder, err := unpack(source, entries)
	if err != nil {
		return nil, err
	}
	if start == nil {
		start = func(folder string) (model.Model, error) {
			return native.Open(context.Background(), folder, native.Options{})
		}
	}
	m, err := start(folder)
	if err != nil {
		return nil, err
	}
	return named{m, folder, Prefix + player}, nil
}

// unpack copies a player into the cache, under a name that its content decides.
func unpack(source string, entries []fs.DirEntry) (folder string, err error) {
	files, hash := map[string][]byte{}, sha256.New()
	for _, entry := range entries {
		if files[entry.Name()], err = shipped.ReadFile(path.Join(source, entry.Name())); err != nil {
			return "", err
		}
		hash.Write(files[entry.Name()])
	}
	if folder, err = home.Dir("players", fmt.Sprintf("%x", hash.Sum(nil)[:8])); err != nil {
		return "", err
	}
	for name, content := range files {
		file := filepath.Join(folder, name)
		if held, _ := os.ReadFile(file); !bytes.Equal(held, content) { // what cannot be read is written again
			if err := output.WriteFile(file, content, 0o666); err != nil {
				return "", err
			}
		}
	}
	return folder, nil
}

// named gives a player the same name on every machine, in place of its folder's.
type named struct {
	model.Model
	folder, name string
}

func (m named) Info() model.Info {
	info := m.Model.Info()
	info.Name = strings.Replace(info.Name, m.folder, m.name, 1)
	return info
}
