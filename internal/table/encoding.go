package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/editorconfig-checker/editorconfig-checker/v3/pkg/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// notText tells, by their first bytes, of files that are mistaken for tables.
var notText = []struct{ magic, message string }{
	{"PK\x03\x04", "this is a zip archive, such as an Excel workbook or an .npz; save the table as CSV"},
	{"\xd0\xcf\x11\xe0", "this is an old Excel workbook; save the table as CSV"},
	{"PAR1\x15", "this is Parquet, which only the command `beliefscope import` reads"},
	{"ARROW1", "this is an Arrow file; save the table as Parquet or CSV"},
	{"\x93NUMPY", "this is a NumPy array; give it as the activations"},
	{"\x80\x02", pickled}, {"\x80\x03", pickled}, {"\x80\x04", pickled}, {"\x80\x05", pickled},
	{"\x28\xb5\x2f\xfd", compressed}, {"\xfd7zXZ", compressed}, {"BZh91AY", compressed},
	{"version https://git-lfs", "this is a Git LFS pointer, not the data; run `git lfs pull`"},
}

const (
	pickled    = "this is a Python pickle, which is never loaded because it can run code; save the table as CSV or Parquet"
	compressed = "the file is compressed with something other than gzip; decompress it first"
)

// garbled matches what text in a wrongly guessed encoding looks like: a run of
// accents, or an accented capital or a symbol inside a word.
var garbled = regexp.MustCompile(`[[:^ascii:]]{3}|\p{Ll}[^\P{Lu}A-Z]|\pL[^\PS[:ascii:]´]\pL|\pL[³¹]\pL|\x{fffd}`)

// decode returns the file's text as UTF-8, without a byte-order mark.
func (t *Table) decode(raw []byte) (string, error) {
	for _, kind := range notText {
		if bytes.HasPrefix(raw, []byte(kind.magic)) {
			return "", errors.New(kind.message)
		}
	}
	text, guess, err := toUTF8(raw, t.options.Encoding)
	if err != nil {
		return "", err
	}
	line := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", fmt.Errorf("line %d holds a NUL byte, so this is not a text table; save it as CSV in UTF-8", line(i))
	}
	switch damage := strings.IndexRune(text, utf8.RuneError); {
	case text == string(raw) && utf8.Valid(raw):
	case guess != "" && !strings.HasPrefix(guess, "UTF"):
		if at := garbled.FindStringIndex(text); at != nil {
			return "", fmt.Errorf("line %d is not UTF-8, and the encoding cannot be told; save the file as UTF-8, or name its encoding, as in Options.Encoding windows-1250", line(at[0]))
		}
		t.Assumef("the table is not UTF-8, and was read as %s; if its accents look wrong, import it with its encoding named", guess)
	case damage >= 0 && !utf8.Valid(raw):
		t.Warnf("line %d holds a character that could not be decoded; check the file's encoding and that it is whole", line(damage))
	}
	// Files that were joined end to end have a mark at the start of each part.
	return strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n"), nil
}

// toUTF8 decodes from the named encoding or, without a name, from the one that it guesses.
func toUTF8(raw []byte, name string) (text, guess string, err error) {
	if name == "" {
		text, guess, _ = encoding.Decode(raw) // what it cannot decode comes back as it is, and is refused by line
		return text, guess, nil
	}
	scheme, err := htmlindex.Get(name)
	if err != nil {
		return "", "", fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1251, shift_jis, gbk or euc-kr", name)
	}
	raw, err = scheme.NewDecoder().Bytes(raw)
	return string(raw), "", err
}
