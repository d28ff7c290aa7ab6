// Package delimited cuts CSV and its kin into records. Unlike encoding/csv it finds
// the separator, and takes all three kinds of line end, spaces around quotes, and a
// quote inside a bare field, while it still refuses a quote that never closes.
package delimited

import (
	"fmt"
	"regexp"
	"strings"
)

// Limits on a table.
const (
	MaxRows    = 10_000_000
	MaxColumns = 10_000
)

// The errors for a table past a limit.
var (
	ErrTooLong = fmt.Errorf("the table is past the limit of %d million rows; split it", MaxRows/1_000_000)
	ErrTooWide = fmt.Errorf("the table is past the limit of %d columns; move vectors to an activations file", MaxColumns)
)

// Record is one row that is not blank.
type Record struct {
	Line   int
	Fields []string
}

// Filled counts the fields that hold something, and gives the width up to the
// last of them.
func (r Record) Filled() (count, width int) {
	for i, field := range r.Fields {
		if strings.TrimSpace(field) != "" {
			count, width = count+1, i+1
		}
	}
	return count, width
}

// File is a text, cut up.
type File struct {
	Records   []Record
	Separator byte
	// QuotesText says that the first record has even plain words in quotes, as R
	// writes them. A bare NA is then no text, and is given as an empty field.
	QuotesText bool
}

var separatorLine = regexp.MustCompile(`^"?sep=([[:punct:]\t])"?[,;]*(\r\n|\r|\n)`)

// Read cuts text at a separator: one character, "tab", or "" to detect it.
func Read(text, separator string) (File, error) {
	s := scanner{text: text, line: 1}
	if m := separatorLine.FindStringSubmatch(text[:min(len(text), 200)]); m != nil {
		s = scanner{text: text[len(m[0]):], separator: m[1][0], line: 2}
	}
	switch {
	case separator == "tab" || separator == `\t`:
		s.separator = '\t'
	case len(separator) == 1 && !strings.Contains("\"\r\n", separator):
		s.separator = separator[0]
	case separator != "":
		return File{}, fmt.Errorf(`the separator must be one character or "tab", not %q`, separator)
	case s.separator == 0:
		s.separator = s.detectSeparator()
	}
	lines, padding := strings.SplitN(s.text, "\n", 3), string(s.separator)+" "
	s.padded = len(lines) > 1 && strings.Contains(lines[0], padding) && strings.Contains(lines[1], padding) &&
		strings.Count(lines[0], padding) == strings.Count(lines[0], string(s.separator))
	// Rows are counted before they are kept, so a refusal takes no memory.
	rows := 0
	if _, err := s.scan(func(Record) bool { rows++; return rows <= MaxRows+1 }); err != nil {
		return File{}, err
	} else if rows > MaxRows+1 {
		return File{}, ErrTooLong
	}
	return s.first(rows)
}

type scanner struct {
	text      string
	separator byte
	line      int
	padded    bool // a space follows each separator, and is no part of a field
}

// first returns up to n records, and those before an error too.
func (s scanner) first(n int) (f File, err error) {
	f = File{Records: make([]Record, 0, n), Separator: s.separator}
	f.QuotesText, err = s.scan(func(r Record) bool {
		f.Records = append(f.Records, Record{r.Line, append([]string(nil), r.Fields...)})
		return len(f.Records) < n
	})
	return f, err
}

// scan passes records to use until it returns false. Their fields do not outlast the call.
func (s scanner) scan(use func(Record) bool) (quotesText bool, err error) {
	var r Record
	for started := false; s.text != ""; {
		r = Record{s.line, r.Fields[:0]}
		blank, allQuoted := true, true
		for more := true; more; more = s.skipDelimiter() {
			field, quoted, err := s.field()
			if err != nil {
				return quotesText, err
			}
			blank, allQuoted = blank && strings.TrimSpace(field) == "", allQuoted && quoted
			if quotesText && !quoted && field == "NA" {
				field = ""
			}
			if r.Fields = append(r.Fields, field); len(r.Fields) > MaxColumns {
				return quotesText, fmt.Errorf("line %d: %w", r.Line, ErrTooWide)
			}
		}
		if blank {
			continue
		}
		if !started {
			started, quotesText = true, allQuoted && (len(r.Fields) > 1 || !strings.ContainsAny(r.Fields[0], " ,;"))
		}
		if !use(r) {
			break
		}
	}
	return quotesText, nil
}

// skipDelimiter passes a separator or a line end, and reports whether the
// record goes on.
func (s *scanner) skipDelimiter() bool {
	if s.text == "" {
		return false
	}
	c := s.text[0]
	s.text = s.text[1:]
	if c == s.separator {
		if s.padded {
			s.text = strings.TrimPrefix(s.text, " ")
		}
		return true
	}
	if c == '\r' {
		s.text = strings.TrimPrefix(s.text, "\n")
	}
	s.line++
	return false
}

func (s *scanner) untilDelimiter() string {
	end := 0
	for end < len(s.text) && s.text[end] != s.separator && s.text[end] != '\n' && s.text[end] != '\r' {
		end++
	}
	field := s.text[:end]
	s.text = s.text[end:]
	return field
}

var quotedText = strings.NewReplacer(`""`, `"`, "\r\n", "\n")

func (s *scanner) field() (text string, quoted bool, err error) {
	rest := s.text
	if s.separator != ' ' {
		rest = strings.TrimLeft(rest, " ")
	}
	rest, quoted = strings.CutPrefix(rest, `"`)
	if !quoted {
		return s.untilDelimiter(), false, nil
	}
	end := 0
	for {
		i := strings.IndexByte(rest[end:], '"')
		if i < 0 {
			return "", true, fmt.Errorf("line %d: a quote opens and never closes; the file may be truncated", s.line)
		}
		if end += i; !strings.HasPrefix(rest[end:], `""`) {
			break
		}
		end += 2
	}
	s.text = rest[end+1:]
	if after := s.untilDelimiter(); strings.TrimSpace(after) != "" {
		return "", true, fmt.Errorf(`line %d: %.40q follows a closing quote; write a quote inside a quoted field as ""`, s.line, after)
	}
	s.line += strings.Count(rest[:end], "\n")
	return quotedText.Replace(rest[:end]), true, nil
}

// detectSeparator picks the separator that most evenly cuts the first records.
func (s scanner) detectSeparator() byte {
	best, bestShare, bestWidth := byte(','), 0.0, 0
	for _, s.separator = range []byte("\t;,|") {
		f, err := s.first(200)
		width, count := CommonWidth(f.Records)
		share := float64(count) / float64(max(len(f.Records), 1))
		if err != nil {
			share /= 2
		}
		if width > 1 && (share > bestShare || share == bestShare && width > bestWidth) {
			best, bestShare, bestWidth = s.separator, share, width
		}
	}
	return best
}

// CommonWidth returns the most frequent number of fields, and how frequent it is.
func CommonWidth(records []Record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.Fields)
		if counts[n]++; counts[n] > count || counts[n] == count && n > width {
			width, count = n, counts[n]
		}
	}
	return width, count
}
