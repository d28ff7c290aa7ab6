package table

import (
	"fmt"
	"regexp"
	"strings"
)

// record is one row of a delimited file that is not blank.
type record struct {
	line   int
	fields []string
}

// filled counts the fields that hold something, and gives the width up to the
// last of them.
func (r record) filled() (count, width int) {
	for i, field := range r.fields {
		if strings.TrimSpace(field) != "" {
			count, width = count+1, i+1
		}
	}
	return count, width
}

// scanner cuts delimited text into records. Unlike encoding/csv it takes all
// three kinds of line end, and spaces around quotes whatever the separator.
type scanner struct {
	text      string
	separator byte
	line      int
}

// records returns up to limit records, and those before an error too.
func (s scanner) records(limit int) ([]record, error) {
	var records []record
	cells := 0
	for s.text != "" && len(records) < limit {
		r := record{line: s.line}
		for more := true; more; {
			field, err := s.field()
			if err != nil {
				return records, err
			}
			r.fields = append(r.fields, field)
			if err := checkSize(1, len(r.fields)); err != nil {
				return records, fmt.Errorf("line %d: %w", r.line, err)
			}
			more = s.skipDelimiter()
		}
		if count, _ := r.filled(); count > 0 {
			records = append(records, r)
			if cells += len(r.fields); cells > MaxCells {
				return records, ErrTooLarge
			}
		}
	}
	return records, nil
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

func (s *scanner) field() (string, error) {
	rest := s.text
	if s.separator != ' ' {
		rest = strings.TrimLeft(rest, " ")
	}
	rest, quoted := strings.CutPrefix(rest, `"`)
	if !quoted {
		return s.untilDelimiter(), nil
	}
	end := 0
	for {
		i := strings.IndexByte(rest[end:], '"')
		if i < 0 {
			return "", fmt.Errorf("line %d: a quote opens and never closes; the file may be truncated", s.line)
		}
		if end += i; !strings.HasPrefix(rest[end:], `""`) {
			break
		}
		end += 2
	}
	s.text = rest[end+1:]
	if after := s.untilDelimiter(); strings.TrimSpace(after) != "" {
		return "", fmt.Errorf(`line %d: %.40q follows a closing quote; write a quote inside a quoted field as ""`, s.line, after)
	}
	s.line += strings.Count(rest[:end], "\n")
	return quotedText.Replace(rest[:end]), nil
}

var separatorLine = regexp.MustCompile(`^"?sep=([[:punct:]\t])"?[,;]*(\r\n|\r|\n)`)

func newScanner(text, separator string) (scanner, error) {
	s := scanner{text: text, line: 1}
	if m := separatorLine.FindStringSubmatch(text[:min(len(text), 200)]); m != nil {
		s = scanner{text[len(m[0]):], m[1][0], 2}
	}
	switch {
	case separator == "tab" || separator == `\t`:
		s.separator = '\t'
	case len(separator) == 1 && !strings.Contains("\"\r\n", separator):
		s.separator = separator[0]
	case separator != "":
		return s, fmt.Errorf(`the separator must be one character or "tab", not %q`, separator)
	case s.separator == 0:
		s.separator = s.detectSeparator()
	}
	return s, nil
}

// detectSeparator picks the separator that most evenly cuts the first records.
func (s scanner) detectSeparator() byte {
	best, bestShare, bestWidth := byte(','), 0.0, 0
	for _, s.separator = range []byte("\t;,|") {
		records, err := s.records(200)
		width, count := commonWidth(records)
		share := float64(count) / float64(max(len(records), 1))
		if err != nil {
			share /= 2
		}
		if width > 1 && (share > bestShare || share == bestShare && width > bestWidth) {
			best, bestShare, bestWidth = s.separator, share, width
		}
	}
	return best
}

// commonWidth returns the most frequent number of fields, and how frequent it is.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.fields)
		if counts[n]++; counts[n] > count || counts[n] == count && n > width {
			width, count = n, counts[n]
		}
	}
	return width, count
}
