package words

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"beliefscope/games"
)

// Named holds a game's wordings by the names that the setting "wording" takes.
type Named map[string]games.Wording

// Loader gives the function that sets w from a file or, if there is none, from one of the names.
func (n Named) Loader(w *games.Wording) func(string) error {
	return func(name string) error {
		named, known := n[name]
		if info, absent := os.Stat(name); known && (absent != nil || info.IsDir()) {
			*w = named
			return nil
		}
		err := w.Load(name)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; give a file, or one of the wordings %s", err, strings.Join(slices.Sorted(maps.Keys(n)), ", "))
		}
		return err
	}
}
