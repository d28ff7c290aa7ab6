package matrix

import (
	"fmt"
	"strings"
	"unicode"
)

// The kinds of token besides '{', '}' and '"'.
const (
	endOfFile = 0
	word      = 'w'
)

// nfgScanner splits a .nfg file into tokens. It keeps the first error, and from
// then on reports the end of the file, so that every loop over it stops.
type nfgScanner struct {
	name, rest     string
	line, lastLine int // of the current token and the one before
	kind           byte
	text           string
	newlines       int // inside the current token
	err            error
}

func separates(r rune) bool { return unicode.IsSpace(r) || r == ',' }

func (s *nfgScanner) advance() {
	s.lastLine, s.line, s.newlines = s.line, s.line+s.newlines, 0
	for {
		trimmed := strings.TrimLeftFunc(s.rest, separates)
		s.line += strings.Count(s.rest[:len(s.rest)-len(trimmed)], "\n")
		if s.rest = trimmed; !strings.HasPrefix(trimmed, "#") {
			break
		}
		_, s.rest, _ = strings.Cut(trimmed, "\n")
		s.line++
	}
	switch {
	case s.rest == "" || s.err != nil:
		s.kind, s.text, s.line = endOfFile, "", s.lastLine
	case s.rest[0] == '{' || s.rest[0] == '}':
		s.kind, s.text, s.rest = s.rest[0], s.rest[:1], s.rest[1:]
	case s.rest[0] == '"':
		s.quoted()
	default:
		end := strings.IndexFunc(s.rest, func(r rune) bool { return separates(r) || strings.ContainsRune(`{}"#`, r) })
		if end < 0 {
			end = len(s.rest)
		}
		s.kind, s.text, s.rest = word, s.rest[:end], s.rest[end:]
	}
}

func (s *nfgScanner) quoted() {
	var text strings.Builder
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] == '"' {
			s.newlines = strings.Count(s.rest[:i], "\n")
			s.kind, s.text, s.rest = '"', text.String(), s.rest[i+1:]
			return
		}
		if strings.HasPrefix(s.rest[i:], `\"`) || strings.HasPrefix(s.rest[i:], `\\`) {
			i++
		}
		text.WriteByte(s.rest[i])
	}
	s.fail(`a quoted text is never closed; add the missing "`)
}

// take returns the current token's text, which must be of the given kind.
func (s *nfgScanner) take(kind byte, what string) string {
	if s.kind != kind {
		s.fail("found %s; write %s", s.found(), what)
	}
	text := s.text
	s.advance()
	return text
}

func (s *nfgScanner) found() string {
	if s.kind == endOfFile {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", s.text)
}

func (s *nfgScanner) fail(format string, args ...any) { s.failAt(s.line, format, args...) }

func (s *nfgScanner) failAt(line int, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s:%d: %s", s.name, line, fmt.Sprintf(format, args...))
	}
	s.kind = endOfFile
}
