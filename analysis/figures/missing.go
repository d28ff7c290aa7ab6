package figures

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beliefscope/internal/home"
)

// A MissingError says that nothing was recorded that a figure could use.
type MissingError struct {
	// Experiments lists those that would do.
	Experiments []string

	inputs Inputs
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("there is no recording of %s that will do; make one with:\n  %s",
		strings.Join(e.Experiments, " or "), strings.Join(e.Commands(), "\n  "))
}

// Commands gives the command that records each experiment.
func (e *MissingError) Commands() []string {
	commands := make([]string, len(e.Experiments))
	for i, experiment := range e.Experiments {
		commands[i] = e.inputs.place(recordCommand(experiment))
	}
	return commands
}

// defaultOut starts the --out flag of every command that a figure suggests.
const defaultOut = "--out recordings/"

func recordCommand(experiment string) string {
	return fmt.Sprintf("beliefscope record %s --model MODEL %s%[1]s", experiment, defaultOut)
}

// place points the commands in a message at a folder in which these inputs look.
func (in Inputs) place(message string) string {
	if !strings.Contains(message, defaultOut) {
		return message
	}
	lab := os.Getenv(home.LabVariable)
	folder := filepath.Join(lab, "recordings")
	if dirs := in.dirs(); len(dirs) > 0 {
		i := slices.IndexFunc(dirs, func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, "manifest.json"))
			return err != nil
		})
		if i < 0 { // each is a recording, and so has no room for another
			return outFlag.ReplaceAllString(message, "$0  # and add that folder to those that are drawn")
		}
		folder = dirs[i]
	}
	// A cell runs in its notebook's folder, and the command will be typed elsewhere.
	if absolute, err := filepath.Abs(folder); err == nil && lab != "" {
		folder = absolute
	}
	if folder = filepath.Clean(folder); !plainPath.MatchString(folder) {
		folder = "'" + strings.ReplaceAll(folder, "'", `'\''`) + "'"
	}
	return strings.ReplaceAll(message, defaultOut, "--out "+folder+"/")
}

var (
	outFlag   = regexp.MustCompile(defaultOut + `\S+`)
	plainPath = regexp.MustCompile(`^[\w./-]+$`)
)

// placeCommands comes after the cache, whose key does not say where a command is to write.
func (in Inputs) placeCommands(f Figure) Figure {
	for i := range f.warnings {
		f.warnings[i] = in.place(f.warnings[i])
	}
	for i := range f.Claims {
		f.Claims[i].Doubt = in.place(f.Claims[i].Doubt)
	}
	return f
}
