package show

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/data"
)

// A link is what a chart's point, or a button of the viewer, says to open.
type link struct {
	Recording string `json:"recording"` // an address
	Episode   int    `json:"episode"`
	Step      *int   `json:"step,omitempty"`
	ID        *int   `json:"id,omitempty"` // of the row

	// A button keeps to the view that it was given, and the beliefs that were asked for.
	Read   string   `json:"read,omitempty"`
	Rows   []byte   `json:"rows,omitempty"`
	Hidden []string `json:"hidden,omitempty"`
	// Replaces counts the outputs after the button's own that belong to its episode.
	Replaces int `json:"replaces,omitempty"`
}

// pager names the episodes around this one. Its buttons are hidden until the
// kernel's extension of JupyterLab, which makes them work, shows them.
func (e *episode) pager(hidden []string, outputs int) (p page) {
	to := link{Recording: e.rec.Address(), Read: e.rec.CurrentRead().Name, Rows: packRows(e.rec), Hidden: hidden, Replaces: outputs}
	button := func(label string, episodes []int) {
		state := "disabled"
		if len(episodes) > 0 {
			to.Episode = episodes[0]
			text, _ := json.Marshal(to) // numbers and strings cannot fail
			state = `value="` + escape(string(text)) + `"`
		}
		p.html += `<button name="beliefscope-episode" style="display:none" ` + state + ">" + label + "</button>"
	}
	_, before, after := e.around()
	button("‹ Previous", before[max(len(before)-1, 0):])
	button("Next ›", after)
	p.add(paragraph(e.rec.Name+": "+e.neighbours()+".", mutedStyle))
	return p
}

// packRows returns the differences between a view's ids, compressed, or nil for a whole recording.
func packRows(rec *data.Recording) []byte {
	ids, err := rec.Floats("id")
	if err != nil || rec.Len() == rec.Manifest.Rows {
		return nil
	}
	for i := len(ids) - 1; i > 0; i-- {
		ids[i] -= ids[i-1]
	}
	var b bytes.Buffer
	w, _ := flate.NewWriter(&b, flate.DefaultCompression) // neither it nor a buffer can fail
	_ = json.NewEncoder(w).Encode(ids)
	_ = w.Close()
	return b.Bytes()
}

func (l link) open() (*data.Recording, error) {
	rec, err := data.Open(l.Recording)
	if err == nil && l.Read != "" {
		rec, err = rec.Read(l.Read)
	}
	if err != nil || l.Rows == nil {
		return rec, err
	}
	var steps []float64
	if err := json.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(l.Rows)), 32*int64(rec.Len()))).Decode(&steps); err != nil {
		return nil, fmt.Errorf("the button's list of rows is damaged: run its cell again: %w", err)
	}
	ids, err := rec.Floats("id")
	if err != nil {
		return nil, err
	}
	var rows []int
	id := 0.0
	for _, step := range steps {
		id += step
		if row, found := slices.BinarySearch(ids, id); found {
			rows = append(rows, row)
		}
	}
	return rec.Subset(rows)
}

// Clicked returns what [Episode] would show, as Jupyter's display bundles. It is
// how the kernel answers a click on a point or a button, whose JSON it is given.
func Clicked(click []byte) (outputs []map[protocol.MIMEType]any, err error) {
	var l link
	if err := json.Unmarshal(click, &l); err != nil {
		return nil, fmt.Errorf("the point names no episode: its tips episode, step and id must be whole numbers: %w", err)
	}
	rec, err := l.open()
	if err != nil {
		return nil, err
	}
	e, err := readEpisode(rec, l.Episode, l.Hidden, map[string]reading{})
	if err != nil {
		return nil, err
	}
	e.ask(l)
	outputs = append(outputs, e.heading(e.pager(l.Hidden, 0)).bundle())
	for _, c := range e.charts() {
		spec, err := c.VegaLite()
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, bundle{vegaLiteType: spec})
	}
	return append(outputs, e.transcript().bundle()), nil
}

// Transcripts returns, as HTML for a page of your own, what [Episode] shows of
// each of some episodes but for the charts. A row's element has data-id and data-step.
func Transcripts(rec *data.Recording, episodes []int) (map[int]string, error) {
	pages, known := map[int]string{}, map[string]reading{}
	for _, n := range episodes {
		e, err := readEpisode(rec, n, nil, known)
		if err != nil {
			return nil, err
		}
		pages[n] = e.heading(page{}).html + e.transcript().html
	}
	return pages, nil
}
