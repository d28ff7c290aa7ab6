package importer

import (
	"path/filepath"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"beliefscope/internal/list"
)

// Options says what to import. Only Table and Out are required. Column names
// are matched exactly or, failing that, ignoring case.
type Options struct {
	// Table is the path of the table, with a row per decision. The rows of
	// MoreTables follow its own, and the column source_table says which is whose.
	Table      string
	MoreTables []string
	// Where keeps the rows that pass each condition, such as "player=0" or "step>=3".
	Where []string
	// Unfold is a column of lists of objects. Each object becomes a row. For lists
	// within those, it is several columns with commas, the outermost first.
	Unfold string
	// Activations is FILE or FILE:MEMBER. MEMBER may hold a *, as in layer_*,
	// to take a member per layer. With a file per layer or per batch, FILE is a
	// folder or a pattern, or MoreActivations names the files after the first.
	Activations     string
	MoreActivations []string
	// Out is the folder to make. Importing the same data into it again changes
	// nothing, so a cell can be run twice.
	Out string
	// Replace lets the import overwrite a different imported recording in Out.
	Replace bool

	// Episode is the column, or comma-separated columns, whose values identify
	// an episode. The default is a column that plainly does, such as episode or
	// game_id. "none" says that no column does.
	Episode string
	// Round is a column that counts steps. Without an episode column, an episode
	// starts wherever it restarts. The default is one named round, step or turn.
	Round string
	// ID is the column by which rows are joined to activations, and IDs the array
	// that gives each activation's id: a member of the activations file, or
	// FILE[:MEMBER]. The defaults are a column id and a member ids. Without ids,
	// rows and activations are paired in order.
	ID, IDs string
	// Layers numbers the layers, in the order that the files have them. A
	// negative number counts from the end.
	Layers []int
	// BF16 says that a NumPy array of 2-byte voids holds bf16.
	BF16 bool

	// Hidden is the column with the true value of the hidden variable, and
	// Levels are its values in the order that list columns use.
	Hidden string
	Levels []string
	// Posterior and Belief are the exact and the model's verbal belief about
	// Hidden. Each is one column of lists or of objects keyed by level, or an entry
	// LEVEL=COLUMN per level; if one entry is left out, it gets the remaining probability.
	Posterior, Belief []string
	// Action, BestAction and Prompt are the columns with what the model did, what
	// it should have done, and the text that it saw.
	Action, BestAction, Prompt string

	// Model and Experiment label the recording.
	Model, Experiment string
	// Untrained says that the model had random weights, as a control.
	Untrained bool

	// Separator (a character or "tab") and Decimal ("." or ",") override what is detected.
	// Encoding, such as "windows-1252", is for a table that is not in UTF-8.
	Separator, Decimal, Encoding string
	// Text lists columns to keep exactly as written.
	Text []string
}

func (o Options) tables() []string { return append([]string{o.Table}, o.MoreTables...) }

func (o Options) activations() []string {
	if o.Activations == "" {
		return o.MoreActivations
	}
	return append([]string{o.Activations}, o.MoreActivations...)
}

// command spells the import as a command line, with files by their base names.
func (o Options) command() string {
	words := []string{"beliefscope", "import"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+flag, value)
			}
		}
	}
	add("table", list.Map(o.tables(), filepath.Base)...)
	add("unfold", o.Unfold)
	add("where", o.Where...)
	add("activations", list.Map(o.activations(), baseName)...)
	add("episode", o.Episode)
	add("round", o.Round)
	add("id", o.ID)
	add("ids", baseName(o.IDs))
	add("layers", strings.Join(list.Map(o.Layers, strconv.Itoa), ","))
	if o.BF16 {
		words = append(words, "--bf16")
	}
	add("hidden", o.Hidden)
	add("levels", strings.Join(o.Levels, ","))
	add("posterior", strings.Join(o.Posterior, ","))
	add("belief", strings.Join(o.Belief, ","))
	add("action", o.Action)
	add("best-action", o.BestAction)
	add("prompt", o.Prompt)
	add("model", o.Model)
	if o.Untrained {
		words = append(words, "--untrained")
	}
	add("experiment", o.Experiment)
	add("separator", o.Separator)
	add("decimal", o.Decimal)
	add("encoding", o.Encoding)
	add("text", strings.Join(o.Text, ","))
	add("out", baseName(o.Out))
	return shellescape.QuoteCommand(words)
}

// baseName drops the folders of a FILE or FILE:MEMBER.
func baseName(spec string) string {
	path, member := splitMember(spec)
	if path == "" {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path)+":"+member, ":")
}
