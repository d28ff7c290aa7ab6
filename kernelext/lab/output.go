package lab

import (
	"encoding/json"
	"regexp"
	"strings"

	"beliefscope/kernelext/internal/jupyter"
)

// Output is one thing that a cell printed or displayed.
type Output struct {
	// Kind is "stdout", "stderr", "display" or "error".
	Kind string
	// Text is the content of every kind but "display".
	Text string
	// Data is the content of a display by MIME type: JSON for the JSON types,
	// base64 for binary images, and otherwise the text itself.
	Data map[string]string

	metadata  object
	displayID string
}

// Text returns all that the cell printed, its error, and its displays in
// Markdown, plain text or HTML, whichever each has first.
func (c Cell) Text() string {
	var b strings.Builder
	for _, output := range c.Outputs {
		b.WriteString(output.Text)
		for _, mime := range []string{"text/markdown", "text/plain", "text/html"} {
			if text, found := output.Data[mime]; found {
				b.WriteString(text + "\n")
				break
			}
		}
	}
	return b.String()
}

// storedOutput is an output as both a notebook and a kernel's message hold it.
type storedOutput struct {
	Type      string `json:"output_type"`
	Name      string
	Text      multiline
	Data      map[string]json.RawMessage
	Metadata  object
	Evalue    string
	Traceback []string
	Transient struct {
		DisplayID string `json:"display_id"`
	}
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func (s storedOutput) output() Output {
	switch s.Type {
	case "stream":
		return Output{Kind: s.Name, Text: string(s.Text)}
	case "error":
		text := strings.TrimSpace(strings.Join(s.Traceback, "\n"))
		if text == "" {
			text = s.Evalue
		}
		return Output{Kind: "error", Text: colours.ReplaceAllString(text, "")}
	}
	data := map[string]string{}
	for mime, raw := range s.Data {
		var text multiline
		if isJSON(mime) || json.Unmarshal(raw, &text) != nil {
			text = multiline(raw)
		}
		data[mime] = string(text)
	}
	return Output{Kind: "display", Data: data, metadata: s.Metadata, displayID: s.Transient.DisplayID}
}

func isJSON(mime string) bool { return mime == "application/json" || strings.HasSuffix(mime, "+json") }

func (o Output) stored() object {
	switch o.Kind {
	case "stdout", "stderr":
		return object{"output_type": "stream", "name": o.Kind, "text": splitLines(o.Text)}
	case "error":
		lines := strings.Split(o.Text, "\n")
		return object{"output_type": "error", "ename": "ERROR", "evalue": lines[len(lines)-1], "traceback": lines}
	}
	data := object{}
	for mime, text := range o.Data {
		switch {
		case isJSON(mime):
			data[mime] = json.RawMessage(text)
		case strings.HasPrefix(mime, "text/"):
			data[mime] = splitLines(text)
		default:
			data[mime] = text
		}
	}
	return object{"output_type": "display_data", "data": data, "metadata": o.metadata}
}

// collect applies a kernel's broadcast to the cell that is running, or to the display that it updates.
func (nb *Notebook) collect(cell *Cell, m jupyter.Message) {
	stored := storedOutput{Type: m.Header.Type}
	m.Decode(&stored)
	output := stored.output()
	switch m.Header.Type {
	case "stream":
		// How a stream is cut into messages, and how two interleave, is chance.
		for i := len(cell.Outputs) - 1; i >= 0 && cell.Outputs[i].Kind != "display"; i-- {
			if cell.Outputs[i].Kind == output.Kind {
				cell.Outputs[i].Text += output.Text
				return
			}
		}
		cell.Outputs = append(cell.Outputs, output)
	case "display_data", "execute_result", "error":
		cell.Outputs = append(cell.Outputs, output)
	case "update_display_data":
		for _, other := range nb.Cells {
			for i := range other.Outputs {
				if output.displayID != "" && other.Outputs[i].displayID == output.displayID {
					other.Outputs[i] = output
				}
			}
		}
	case "clear_output":
		cell.Outputs = nil
	}
}

// rewrite passes all the text of the cell's outputs through f.
func (c *Cell) rewrite(f func(string) string) {
	for i := range c.Outputs {
		output := &c.Outputs[i]
		output.Text = f(output.Text)
		for mime, text := range output.Data {
			if mime != "image/png" && mime != "image/jpeg" {
				output.Data[mime] = f(text)
			}
		}
	}
}
