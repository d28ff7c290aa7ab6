package table

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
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

// decode returns the file's text as UTF-8, without a byte-order mark.
func (t *Table) decode(raw []byte, name string) (string, error) {
	for _, kind := range notText {
		if bytes.HasPrefix(raw, []byte(kind.magic)) {
			return "", errors.New(kind.message)
		}
	}
	scheme, err := t.chooseEncoding(raw, name)
	if err != nil {
		return "", err
	}
	if scheme != nil {
		if raw, err = scheme.NewDecoder().Bytes(raw); err != nil {
			return "", err
		}
		if i := bytes.IndexRune(raw, utf8.RuneError); i >= 0 {
			t.warnf("line %d holds a character that could not be decoded; check the file's encoding and that it is whole", lineOf(raw, i))
		}
	}
	if i := bytes.IndexByte(raw, 0); i >= 0 {
		return "", fmt.Errorf("line %d holds a NUL byte, so this is not a text table; save it as CSV in UTF-8", lineOf(raw, i))
	}
	// Files that were joined end to end have a mark at the start of each part.
	return strings.ReplaceAll(strings.TrimLeft(string(raw), "\ufeff"), "\n\ufeff", "\n"), nil
}

func lineOf(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// chooseEncoding returns nil for UTF-8.
func (t *Table) chooseEncoding(raw []byte, name string) (encoding.Encoding, error) {
	starts := func(mark string) bool { return bytes.HasPrefix(raw, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	case starts("\xff\xfe"), starts("\xfe\xff"), len(raw) >= 4 && raw[0] != 0 && raw[1] == 0 && raw[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case len(raw) >= 4 && raw[0] == 0 && raw[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	case name != "" && !starts("\ufeff"):
		scheme, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q; use a name such as windows-1251, shift_jis, gbk or euc-kr", name)
		}
		return scheme, nil
	case utf8.Valid(raw):
		return nil, nil
	}
	// Western text has lone accented letters among ASCII ones. Other scripts
	// give runs of high bytes, and which script it is cannot be told.
	first, run, longest, whole, broken := -1, 0, 0, 0, 0
	for i, r := range string(raw) {
		if r < utf8.RuneSelf {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
		if r != utf8.RuneError {
			whole++
		} else if broken++; first < 0 {
			first = i
		}
	}
	if longest > 2 || whole >= broken || starts("\ufeff") {
		return nil, fmt.Errorf("line %d is not UTF-8, and the encoding cannot be told; save the file as UTF-8, or name its encoding, as in --encoding windows-1251", lineOf(raw, first))
	}
	t.warnf("line %d is not UTF-8, so the file was read as Windows-1252; if accents look wrong, give --encoding", lineOf(raw, first))
	return charmap.Windows1252, nil
}
