package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"beliefscope/games/gamefile"
	"beliefscope/recorder/experiments"
)

func isGameFile(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return ending == ".yaml" || ending == ".yml"
}

// registerFile makes the game in a file known, and gives its name. The path becomes
// a setting, so that a recording keeps the file and its command names it.
func registerFile(path string, set map[string]string) (name string, err error) {
	if other, given := set[gamefile.Setting]; given && other != path {
		return "", usagef("%s and --set %s=%s both name the game's file: give one", path, gamefile.Setting, other)
	}
	game, err := gamefile.Load(path)
	if err != nil {
		return "", err
	}
	set[gamefile.Setting] = path
	switch game.Name() {
	case gamefile.Bargain().Name(): // its experiments are known, and the setting changes their file
	case ownPrompts:
		err = fmt.Errorf("%q is a built-in experiment: give yours another name", ownPrompts)
	default:
		err = experiments.Register(experiments.ForGame(game)...)
	}
	if err != nil {
		return "", fmt.Errorf("%s: name: %w", path, err)
	}
	return game.Name(), nil
}
