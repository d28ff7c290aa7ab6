package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"beliefscope/internal/textfile"
)

// notText tells, by their first bytes, of files that are mistaken for tables.
var notText = []struct{ magic, message string }{
	{"PK\x03\x04", "this is a zip archive, such as an Excel workbook or an .npz; save the table as CSV"},
	{"\xd0\xcf\x11\xe0", "this is an old Excel workbook; save the table as CSV"},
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
func decode(raw []byte, encoding string) (string, error) {
	for _, kind := range notText {
		if bytes.HasPrefix(raw, []byte(kind.magic)) {
			return "", errors.New(kind.message)
		}
	}
	scheme, err := htmlindex.Get(cmp.Or(encoding, "utf-8"))
	if err != nil {
		return "", fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1251, shift_jis, gbk or euc-kr", encoding)
	}
	text, damaged := textfile.Text(raw, scheme.NewDecoder())
	if damaged > 0 {
		return "", fmt.Errorf("line %d is not %s text, or holds a NUL byte; save the file as UTF-8, or name its encoding, as in Options.Encoding windows-1252, which Excel uses in Western Europe and the Americas",
			damaged, cmp.Or(encoding, "UTF-8"))
	}
	// Files that were joined end to end have a mark at the start of each part.
	return strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n"), nil
}
