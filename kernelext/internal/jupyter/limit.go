package jupyter

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// What one cell may show. Much more stalls a browser.
const (
	maxLines        = 5000
	maxText         = 1 << 20 // bytes
	maxDisplays     = 1000
	maxDisplayBytes = 100 << 20
	tailBytes       = 2000
)

// A Limiter passes on the broadcasts of one cell, and leaves out those past its
// limits. It joins printed text into few messages, and holds it until Flush.
type Limiter struct {
	// Request is the cell's, and Send receives what is to be shown.
	Request Message
	Send    func(Message)

	lines, text, displays, displayBytes int
	// pieces counts the messages since a line last ended. JupyterLab lays a growing line out again for each, so they count as lines.
	pieces int
	// name is the stream that pending was printed on.
	name    string
	pending strings.Builder
	// tails holds the end of what was left out, by stream. It is nil until something is.
	tails map[string]string
}

// Pass takes a broadcast.
func (l *Limiter) Pass(m Message) {
	if m.Header.Type == "stream" {
		var stream struct{ Name, Text string }
		m.Decode(&stream)
		l.print(stream.Name, stream.Text)
		return
	}
	if m.Header.Type == "display_data" {
		full := func() bool { return l.displays > maxDisplays || l.displayBytes > maxDisplayBytes }
		if full() {
			return
		}
		if l.displays, l.displayBytes = l.displays+1, l.displayBytes+len(m.Content); full() {
			l.note(fmt.Sprintf("%d displays or %d MB", maxDisplays, maxDisplayBytes>>20))
			return
		}
	}
	l.Flush()
	l.Send(m)
}

func (l *Limiter) print(name, text string) {
	if l.tails == nil {
		end := 0
		if l.pieces++; strings.ContainsAny(text, "\r\n") {
			l.pieces = 0
		}
		for line := range strings.Lines(text[:runeStart(text, maxText-l.text)]) {
			if l.lines+l.pieces >= maxLines {
				break
			}
			end, l.lines = end+len(line), l.lines+strings.Count(line, "\n")
		}
		l.write(name, text[:end])
		if l.text, text = l.text+end, text[end:]; text == "" {
			return
		}
		l.tails = map[string]string{}
		l.note(fmt.Sprintf("%d lines or %d MB of text", maxLines, maxText>>20))
	}
	text = l.tails[name] + text
	l.tails[name] = text[runeStart(text, len(text)-tailBytes):]
}

// runeStart returns the last place, no later than i, at which text can be cut.
func runeStart(text string, i int) int {
	i = min(max(i, 0), len(text))
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

func (l *Limiter) note(limit string) {
	l.write("stderr", "\n[A cell shows at most "+limit+", and the rest is left out. It runs on until it ends or is interrupted.]\n")
	l.Flush()
}

func (l *Limiter) write(name, text string) {
	if name != l.name {
		l.Flush()
	}
	l.name = name
	l.pending.WriteString(text)
}

// Flush sends the text that is held.
func (l *Limiter) Flush() {
	if l.pending.Len() > 0 {
		l.Send(l.Request.Answer("stream", Object{"name": l.name, "text": l.pending.String()}))
		l.pending.Reset()
	}
}

// Finish sends the text that is held, and the end of what was left out, which may say why the cell failed.
func (l *Limiter) Finish() {
	for _, name := range []string{"stdout", "stderr"} {
		if tail := l.tails[name]; tail != "" {
			l.write(name, "[The end of "+name+":]\n"+tail)
		}
	}
	clear(l.tails)
	l.Flush()
}
