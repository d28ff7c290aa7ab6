package figures

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"beliefscope/data/schema"
	"beliefscope/internal/home"
)

// A MissingError says that nothing was recorded that a figure could use.
type MissingError struct {
	// Experiments lists those that would do.
	Experiments []string
	// Optional says that no paper is incomplete without them.
	Optional bool

	of *evaluation
}

func (e *MissingError) Error() string {
	text := fmt.Sprintf("there is no recording of %s that will do; make one with:", strings.Join(e.Experiments, " or "))
	for _, experiment := range e.Experiments {
		text += "\n  " + e.of.recordCommand(experiment)
	}
	return text
}

// recordCommand names the first model among the inputs, or else the one that can do the papers' tasks on a laptop.
func (e *evaluation) recordCommand(experiment string) string {
	model := "HuggingFaceTB/SmolLM3-3B --dtype int8"
	if i := slices.IndexFunc(e.sources, func(s source) bool {
		return modelFlag.MatchString(s.manifest.Command) && s.manifest.Kind() != schema.Untrained
	}); i >= 0 && len(e.inputs.Dirs)+len(e.inputs.Recordings) > 0 {
		model = modelFlag.FindStringSubmatch(e.sources[i].manifest.Command)[1]
	}
	return fmt.Sprintf("beliefscope record %s --model %s %s", experiment, model, e.inputs.outFlag(experiment))
}

// modelFlag matches the model in a recording's command, which is quoted for a shell, and its back end and number type.
var modelFlag = regexp.MustCompile(` --model ((?:'[^']*'|"'"|\\'|[^ '])+(?: --backend \w+)?(?: --dtype \w+)?)`)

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
