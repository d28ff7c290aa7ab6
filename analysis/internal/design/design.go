// Package design tells which recordings are one study under several wordings and seeds.
package design

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
)

// Wording names a recording's wording.
func Wording(m data.Manifest) string {
	name, _ := m.Settings["wording"].(string)
	game, _ := m.Settings[schema.GameSetting].(string)
	if name == "" && m.Kind() == schema.LanguageModel && slices.Contains([]string{"matrix-type", "matrix-strategy", "kuhn", "chameleon"}, game) {
		return games.Terse // which is not such a model's default
	}
	return cmp.Or(name, "default")
}

// Settings gives those that are neither the wording nor a digest of the game's text.
func Settings(m data.Manifest) map[string]any {
	settings := maps.Clone(m.Settings)
	maps.DeleteFunc(settings, func(name string, _ any) bool { return name == "wording" || strings.HasSuffix(name, "_hash") })
	return settings
}

// Grids groups items whose recordings are of one subject and experiment, and differ in wording
// or seed. An import, and a second recording of one wording and seed, stand alone.
func Grids[T any](items []T, manifest func(T) data.Manifest) (grids [][]T) {
	for _, item := range items {
		i := slices.IndexFunc(grids, func(grid []T) bool {
			return !slices.ContainsFunc(grid, func(other T) bool { return !beside(manifest(item), manifest(other)) })
		})
		if i < 0 {
			i, grids = len(grids), append(grids, nil)
		}
		grids[i] = append(grids[i], item)
	}
	return grids
}

func beside(a, b data.Manifest) bool {
	if a.Source == data.SourceImported || a.Source != b.Source || a.Model != b.Model || a.Experiment != b.Experiment ||
		fmt.Sprint(Settings(a)) != fmt.Sprint(Settings(b)) {
		return false
	}
	// Under one wording, other digests mean another game.
	return Wording(a) != Wording(b) || a.Seed != b.Seed && fmt.Sprint(a.Settings) == fmt.Sprint(b.Settings)
}
