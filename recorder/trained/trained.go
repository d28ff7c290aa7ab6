// Package trained holds the shipped players: tiny transformers that package train
// made, each on one game. They are positive controls, and no language models.
//
//	trained:knows       holds the right belief, and acts at random
//	trained:plays       holds it and acts well, by whatever route it happened to learn
//	trained:wired       acts well through the state at the cue, where probes read
//	trained:misreports  holds the belief and acts well, but names the wrong value
//	trained:biased      leans on the ends of a history, and on the first-listed action
//	trained:follows     infers a partner's Hanabi convention, but acts only on a recommended move
//	trained:obeys       is that player with an adapter, tuned to act on a stated rule too
//	trained:reads       reads a payoff table, and has learnt no answer to one
//
// The weights are linked only into programs that import this package. In a cell:
//
//	player := live.Model{Model: show.Must(trained.Open("trained:wired", "matrix-type", nil))}
package trained

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// shipped has a Hugging Face folder for each game and player: the files of
// players/GAME/NAME, and those that the game's players share, in players/GAME.
//
//go:embed players
var shipped embed.FS

// Prefix starts the name of every shipped player.
const Prefix = "trained:"

// ErrNotShipped marks a name or a game for which there is no shipped player.
var ErrNotShipped = backend.Refusef("no player is shipped")

// successors are players that are another one with one of its adapters.
var successors = map[string]struct{ player, adapter string }{"obeys": {"follows", "rule"}}

// Open starts the shipped player of a name, such as "trained:wired", for the game
// of that name. Start opens its folder on a back end, with the adapter in another
// folder if it has one; nil means the native back end.
func Open(name, game string, start func(folder, adapter string) (model.Model, error)) (model.Model, error) {
	folder, adapter, err := Folder(name, game)
	if err != nil {
		return nil, err
	}
	if start == nil {
		start = func(folder, adapter string) (model.Model, error) {
			return native.Open(context.Background(), folder, native.Options{Adapter: adapter})
		}
	}
	m, err := start(folder, adapter)
	if err != nil {
		return nil, err
	}
	return opened{backend.Aliased(m, folder, Prefix+strings.TrimPrefix(name, Prefix), strings.TrimPrefix(m.Info().Adapter, adapter))}, nil
}

// opened is of this package, so that a cached recording of one depends on the engine's code too.
type opened struct{ model.Model }

func (o opened) Untrained(ctx context.Context) (model.Model, error) {
	return model.Untrained(ctx, o.Model)
}

// Folder gives a shipped player's Hugging Face folder, in the cache. A player that is
// another one tuned has a PEFT adapter's folder too.
func Folder(name, game string) (folder, adapter string, err error) {
	files, err := filesOf(name, game)
	if err == nil {
		folder, err = unpack(files)
	}
	successor, tuned := successors[strings.TrimPrefix(name, Prefix)]
	if err != nil || !tuned {
		return folder, "", err
	}
	set, err := adapters.Read(folder)
	if err == nil {
		adapter, err = unpack(set.Adapter(successor.adapter))
	}
	return folder, adapter, err
}

// Curve gives a shipped player's learning curve, measured on held-out episodes, with
// a row for each checkpoint. Besides step, stage and loss, its columns are shares:
//
//	belief     the accuracy of a probe on the state at the cue
//	report     the accuracy of the value that the player names
//	bayes      the most that either can be
//	last_hop   the accuracy on the last question of a chain, as a share of Bayes's
//	gain       the share taken of the payoff between random and best play
//	patched    the share of pairs in which it prefers the other history's best action, given that history's state at the cue
//	unpatched  the same with no patch, so that causal use is the difference
//	overlap    the share of the held-out prompts that had occurred in training
//
// A measure that the game does not allow is NaN.
func Curve(name, game string) (dataframe.DataFrame, error) {
	files, err := filesOf(name, game)
	if err != nil {
		return dataframe.DataFrame{}, err
	}
	curve := dataframe.ReadCSV(bytes.NewReader(files["curve.csv"]), dataframe.DetectTypes(false), dataframe.DefaultType(series.Float),
		dataframe.WithTypes(map[string]series.Type{"step": series.Int, "stage": series.String}))
	return curve, curve.Err
}

// filesOf gives a player's files by name.
func filesOf(name, game string) (files map[string][]byte, err error) {
	recipes, _ := fs.Glob(shipped, "players/*/*/recipe.json") // the pattern is well formed
	gamesOf := map[string][]string{}
	for _, recipe := range recipes {
		parts := strings.Split(recipe, "/")
		gamesOf[parts[2]] = append(gamesOf[parts[2]], parts[1])
	}
	for name, successor := range successors {
		gamesOf[name] = gamesOf[successor.player]
	}
	player := strings.TrimPrefix(name, Prefix)
	if gamesOf[player] == nil {
		return nil, fmt.Errorf("%w under the name %q: choose from %s%s", ErrNotShipped, name, Prefix, strings.Join(slices.Sorted(maps.Keys(gamesOf)), ", "+Prefix))
	} else if !slices.Contains(gamesOf[player], game) {
		return nil, fmt.Errorf("%w as %q for %s, only for %s: make one with `beliefscope train %[3]s --player %[2]s --out DIR` (for a game in a file, name the file), and give --model DIR",
			ErrNotShipped, player, game, strings.Join(gamesOf[player], ", "))
	}
	files = map[string][]byte{}
	for _, folder := range []string{path.Join("players", game), path.Join("players", game, cmp.Or(successors[player].player, player))} {
		entries, _ := shipped.ReadDir(folder) // it has a recipe under it
		for _, entry := range entries {
			if entry.IsDir() {
				continue
			}
			if files[entry.Name()], err = shipped.ReadFile(path.Join(folder, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// unpack copies a player into the cache, under a name that its content decides. Whatever
// else is there under that name is damage, and goes.
func unpack(files map[string][]byte) (folder string, err error) {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash.Write(files[name])
	}
	if folder, err = home.Dir("players", fmt.Sprintf("%x", hash.Sum(nil)[:8])); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(folder) // writing reports what remains in the way
	}
	for _, entry := range entries {
		// A hidden one is another process's, which is unpacking too.
		if name := entry.Name(); name[0] != '.' && (files[name] == nil || !entry.Type().IsRegular()) {
			_ = os.RemoveAll(filepath.Join(folder, name))
		}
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
