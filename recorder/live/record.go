package live

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/prompts"
	"beliefscope/recorder/model"
)

// Record turns a frame's column prompt into a recording in the folder out, with the
// other columns beside it. Read is "last" for the last token, "span" for the mean over
// the words that each prompt marks [[like this]], or "mean" for that over the whole prompt.
// Rows with equal values in a column episode are one episode. It takes [Layers] and
// [Site]. The same call again only opens the recording.
func (m Model) Record(rows dataframe.DataFrame, read, out string, options ...Option) (*data.Recording, error) {
	o, err := m.settle(model.Residual, options, "Layers", "Site")
	if err != nil {
		return nil, err
	}
	if rows.Err != nil {
		return nil, rows.Err
	}
	t := &table.Table{Lines: list.UpTo(rows.Nrow())}
	for _, name := range rows.Names() {
		from := rows.Col(name)
		c := table.Column{Name: name, Type: table.Type(from.Type()), Values: make([]any, from.Len())}
		for i := range c.Values {
			c.Values[i] = from.Elem(i).Val()
		}
		t.Columns = append(t.Columns, c)
	}
	e, err := prompts.Experiment(t, "the frame, row", prompts.Settings{Read: read, Site: o.site})
	if err != nil {
		return nil, err
	}
	if err := recorder.Record(context.Background(), e, m, recorder.Options{Out: out, Layers: o.layers, Progress: os.Stderr}); err != nil {
		return nil, err
	}
	if out, err = filepath.Abs(out); err != nil { // or a shipped recording of that name could be opened
		return nil, err
	}
	return data.Open(out)
}
