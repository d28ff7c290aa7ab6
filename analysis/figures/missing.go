package figures

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"beliefscope/internal/home"
)

// A MissingError says that nothing was recorded that a figure could use.
type MissingError struct {
	// Experiments lists those that would do.
	Experiments []string

	inputs Inputs
}

func (e *MissingError) Error() string {
	text := fmt.Sprintf("there is no recording of %s that will do; make one with:", strings.Join(e.Experiments, " or "))
	for _, experiment := range e.Experiments {
		text += "\n  " + e.inputs.recordCommand(experiment)
	}
	return text
}

func (in Inputs) recordCommand(experiment string) string {
	return fmt.Sprintf("beliefscope record %s --model MODEL %s", experiment, in.outFlag(experiment))
}

// outFlag ends a command that a figure suggests, and points it at a folder in which these inputs look.
func (in Inputs) outFlag(name string) string {
	lab := os.Getenv(home.LabVariable)
	folder := filepath.Join(lab, "recordings")
	if dirs := in.dirs(); len(dirs) > 0 {
		i := slices.IndexFunc(dirs, func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, "manifest.json"))
			return err != nil
		})
		if i < 0 { // each is a recording, and so has no room for another
			return "--out " + shellescape.Quote("recordings/"+name) + "  # and add that folder to those that are drawn"
		}
		folder = dirs[i]
	}
	// A cell runs in its notebook's folder, and the command will be typed elsewhere.
	if absolute, err := filepath.Abs(folder); err == nil && lab != "" {
		folder = absolute
	}
	return "--out " + shellescape.Quote(filepath.Join(folder, name))
}
