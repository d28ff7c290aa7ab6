package frame

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
	"beliefscope/internal/output"
	"beliefscope/internal/sheet"
)

// WriteCSV writes a frame with its numbers in full and missing values empty.
// Text that a spreadsheet would run as a formula gets an apostrophe in front.
func WriteCSV(w io.Writer, df dataframe.DataFrame) error {
	columns, err := get(df, df.Names())
	if err != nil {
		return err
	}
	out := csv.NewWriter(w)
	cells := make([]string, len(columns))
	for i, s := range columns {
		cells[i] = sheet.Text(s.Name)
	}
	_ = out.Write(cells) // the writer keeps its first error for the end
	for row := range df.Nrow() {
		for i, s := range columns {
			if cells[i] = column.Text(s.Elem(row)); s.Type() == series.String {
				cells[i] = sheet.Text(cells[i])
			}
		}
		if len(cells) == 1 && cells[0] == "" { // readers skip a blank line, and would lose the row
			out.Flush()
			if _, err := io.WriteString(w, "\"\"\n"); err != nil {
				return err
			}
			continue
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

// SaveCSV is [WriteCSV] to a file, whose name ends in .csv or .txt or has no
// ending. It makes the folder if need be. A file of that name which Beliefscope
// did not save is kept as NAME.kept-1.csv.
func SaveCSV(path string, df dataframe.DataFrame) error {
	if ending := filepath.Ext(path); !slices.Contains([]string{".csv", ".txt", ""}, strings.ToLower(ending)) {
		return fmt.Errorf("%s: SaveCSV writes comma-separated text, which a name ending in %s would hide: end the name with .csv", path, ending)
	}
	var b bytes.Buffer
	if err := WriteCSV(&b, df); err != nil {
		return err
	}
	return output.Save(path, b.Bytes())
}
